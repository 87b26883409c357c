"""The spectral features against dense LAPACK."""

import networkx as nx
import numpy as np
import pytest

import cellgraph as cg
from cellgraph.features import eigenvalues, inertia
from tests.features.tissues import LARGE, SMALL, scattered

SLOPES = ["laplacian_lower_slope", "laplacian_upper_slope"]


def slope(x, y):
    return np.polyfit(x, y, 1)[0] if len(x) > 1 else np.nan


def dense_features(peer):
    adjacency = np.linalg.eigvalsh(nx.to_numpy_array(peer))[::-1]
    laplacian = np.linalg.eigvalsh(nx.normalized_laplacian_matrix(peer).toarray())
    rounded, leaders = laplacian.round(8), adjacency[:20][adjacency[:20] > 1e-8]
    lower, upper = (laplacian[(rounded > low) & (rounded < low + 1)] for low in (0, 1))
    return {
        "adjacency_eigenvalue_1": adjacency[0],
        "adjacency_eigenvalue_2": adjacency[1],
        "adjacency_trace": adjacency.sum(),
        "adjacency_energy": adjacency @ adjacency,
        "laplacian_zeros": (rounded == 0).sum(),
        "laplacian_ones": (rounded == 1).sum(),
        "laplacian_twos": (rounded == 2).sum(),
        "laplacian_trace": laplacian.sum(),
        "laplacian_energy": laplacian @ laplacian,
        "laplacian_lower_slope": slope(range(len(lower)), lower),
        "laplacian_upper_slope": slope(range(len(upper)), upper),
        "eigen_exponent": slope(np.log(np.arange(len(leaders)) + 1), np.log(leaders)),
    }


def check(graph, **options):
    """Compare, and return the names of the estimates."""
    values = cg.measure(graph, families="spectral,further", **options)
    peer = graph if isinstance(graph, nx.Graph) else nx.from_scipy_sparse_array(graph.adjacency)
    for name, expected in dense_features(peer).items():
        allowed = {"rel": 0.005} if name in values.attrs["estimated"] else {"rel": 1e-7, "abs": 1e-7}
        assert values[name] == pytest.approx(expected, nan_ok=True, **allowed), name
    return values.attrs["estimated"]


@pytest.mark.parametrize("kind", SMALL)
def test_small_graphs_are_exact(kind):
    assert check(SMALL[kind]()) == []


@pytest.mark.parametrize("kind", LARGE)
def test_large_graphs_estimate_only_the_slopes(kind):
    assert set(check(LARGE[kind]())) <= set(SLOPES)


@pytest.mark.parametrize(
    "graph",
    [
        nx.star_graph(1050),
        nx.balanced_tree(2, 9),
        nx.random_regular_graph(3, 1020, seed=0),
        nx.complete_bipartite_graph(3, 1010),
    ],
    ids=["star", "tree", "regular", "bipartite"],
)
def test_graphs_unlike_tissue(graph):
    assert set(check(graph)) <= set(SLOPES)


def test_exact_turns_the_estimate_off_through_the_banded_solver(monkeypatch):
    monkeypatch.setattr(eigenvalues, "SMALLEST_BANDED", 1000)
    graph = LARGE["sparse"]()
    assert cg.measure(graph, families="spectral").attrs["estimated"] == SLOPES
    assert check(graph, exact=True) == []


def test_a_count_of_ones_made_in_blocks_is_marked(monkeypatch):
    graph = scattered(6000, 1.4)
    whole = cg.measure(graph, families="spectral")
    monkeypatch.setattr(inertia, "WIDEST_FRONT", 100)
    split = cg.measure(graph, families="spectral")
    assert "laplacian_ones" not in whole.attrs["estimated"]
    assert "laplacian_ones" in split.attrs["estimated"]
    assert split["laplacian_ones"] == pytest.approx(whole["laplacian_ones"], abs=0.01 * len(graph))
