"""Shortest paths against igraph and networkx, and their estimates against the exact values."""

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cellgraph as cg
from cellgraph.core import Rule
from cellgraph.core.graph import symmetric_adjacency
from cellgraph.features import describe, estimates
from tests.features.tissues import SMALL, lattice, ring, scattered


def peer_of(graph):
    return igraph.Graph(len(graph), graph.edges)


def within_90(hops):
    return np.quantile(hops, 0.9, method="inverted_cdf") if len(hops) else 0


@pytest.mark.parametrize("kind", SMALL)
def test_path_values_of_each_cell(kind):
    graph = SMALL[kind]()
    peer, values = peer_of(graph), cg.cell_values(graph)
    reachable = [row[np.isfinite(row) & (row > 0)] for row in np.array(peer.distances())]
    np.testing.assert_allclose(values["betweenness"], peer.betweenness(), rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(values["closeness"], 1 / np.array(peer.closeness()))
    assert values["eccentricity"].tolist() == peer.eccentricity()
    assert values["eccentricity_90"].tolist() == [within_90(hops) for hops in reachable]


@pytest.mark.parametrize("kind", SMALL)
def test_global_features(kind):
    graph = SMALL[kind]()
    peer, degrees = peer_of(graph), graph.degrees
    pieces, hops = peer.connected_components(), np.array(peer.distances())
    sizes, eccentricity = np.array(pieces.sizes()), np.array(peer.eccentricity())
    giant = eccentricity[sizes[pieces.membership] == sizes.max()]
    steps = np.arange(1, eccentricity.max() + 1)
    pairs = [(hops <= step).sum() for step in steps]
    expected = {
        "average_degree": np.mean(peer.degree()),
        "clustering_c": nx.average_clustering(peer.to_networkx()),
        "average_eccentricity": eccentricity.mean(),
        "diameter": peer.diameter(),
        "radius": giant.min(),
        "central_points": (giant == giant.min()).sum(),
        "average_path_length": np.nanmean(1 / np.array(peer.closeness())),
        "giant_component_ratio": pieces.giant().vcount() / len(graph),
        "components": len(pieces),
        "average_component_size": sizes.mean(),
        "percent_isolated": 100 * np.mean(degrees == 0),
        "percent_end_points": 100 * np.mean(degrees == 1),
        "edges": peer.ecount(),
        "effective_hop_diameter": within_90(hops[np.isfinite(hops) & (hops > 0)]),
        "hop_plot_exponent": np.polyfit(np.log(steps), np.log(pairs), 1)[0] if len(steps) > 1 else np.nan,
    }
    assert cg.measure(graph)[list(expected)].to_dict() == pytest.approx(expected, nan_ok=True)


def test_more_shortest_paths_than_a_float_can_count():
    """Layers of four cells, each linked to all of the next: 4 ** 998 paths join the two ends."""
    layers, width = 1000, 4
    firsts = np.arange(layers - 1)[:, None, None] * width
    edges = firsts + np.array(list(np.ndindex(width, width))) + [0, width]
    graph = cg.CellGraph(symmetric_adjacency(layers * width, edges), Rule("layers"))
    layer = np.arange(2, layers - 2)
    # Paths from one side to the other, and those of two hops within each adjacent layer.
    expected = layer * (layers - 1 - layer) * width + 2 * 6 / (2 * width)
    np.testing.assert_allclose(cg.cell_values(graph)["betweenness"][layer * width], expected)


@pytest.fixture(scope="module")
def tissue():
    return scattered(5000, 1.5)


def test_estimates_are_marked_and_close_and_the_rest_is_exact(tissue):
    families = "global,local,further"
    exact, estimate = (cg.measure(tissue, families=families, estimate_above=size) for size in (5000, 1000))
    marked = estimate.attrs["estimated"]
    assert exact.attrs["estimated"] == []
    assert {"average_path_length", "rep2_betweenness"} <= set(marked)
    assert not {"diameter", "radius", "central_points"} & set(marked)
    pd.testing.assert_series_equal(estimate.drop(marked), exact.drop(marked))
    for name in marked:
        whole_hops = name in ("diameter_90", "radius_90", "effective_hop_diameter")
        allowed = 0.05 if describe(name).family == "local" else 0.01
        assert estimate[name] == pytest.approx(exact[name], rel=allowed, abs=whole_hops), name


@pytest.mark.parametrize("graph", [ring(1200), lattice(60, 20), lattice(11, 11, 11)], ids=repr)
def test_bounds_give_the_extremes_where_many_cells_tie(graph):
    eccentricity = np.array(peer_of(graph).eccentricity())
    values = cg.measure(graph, families="global", estimate_above=1000)
    assert values[["diameter", "radius", "central_points"]].tolist() == [
        eccentricity.max(),
        eccentricity.min(),
        (eccentricity == eccentricity.min()).sum(),
    ]


def test_one_large_sample_makes_a_whole_study_use_estimates():
    sizes = {"small": 1500, "large": 15_500}
    cells = pd.concat(
        scattered(count, 1).cells.to_frame()[["x", "y"]].assign(sample=name) for name, count in sizes.items()
    )
    together = cg.feature_table(cells, radius=1.8, families="global")
    alone = cg.feature_table(cells[cells["sample"] == "small"], radius=1.8, families="global")
    assert together["estimated"].str.contains("average_path_length").tolist() == [True, True]
    assert not alone["estimated"].fillna("").any()


def test_exact_refuses_a_piece_that_would_take_hours(tissue, monkeypatch):
    monkeypatch.setattr(estimates, "LARGEST_EXACT", 2000)
    with pytest.raises(cg.InputError, match="Leave --exact out"):
        cg.measure(tissue, exact=True)
