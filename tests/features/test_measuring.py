"""Per-cell values, representatives, compartments and labels, on cases worked by hand or by brute force."""

import networkx as nx
import numpy as np
import pytest
from scipy import stats
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

import cellgraph as cg
from cellgraph.features import measure_tissue
from tests.features.tissues import lattice, scattered

NAN = np.nan


@pytest.fixture
def kite():
    """A triangle A A B, whose B has a tail B, and a lone A."""
    points = [[0, 0], [0, 6], [4, 3], [9, 3], [50, 50]]
    return cg.radius_graph(cg.Cells(points, cell_type=list("AABBA")), radius=6)


def test_cell_values_by_hand(kite):
    values = cg.cell_values(kite)
    expected = {
        "degree": [2, 2, 3, 1, 0],
        "clustering_c": [1, 1, 1 / 3, 0, 0],
        "clustering_d": [1, 1, 2 / 3, 1, 0],
        "clustering_e": [1, 1, 1 / 3, 0, NAN],
        "closeness": [4 / 3, 4 / 3, 1, 5 / 3, NAN],
        "betweenness": [0, 0, 2, 0, 0],
        "knn_mean": [90**0.5, 90**0.5, NAN, 90**0.5, NAN],
        "edge_length_std": [0.5, 0.5, 0, 0, NAN],
        "edge_length_kurtosis": [1, 1, NAN, NAN, NAN],
        "hybrid_edges": [1, 1, 2, 0, 0],
    }
    assert values.shape == (5, 21)
    for name, column in expected.items():
        np.testing.assert_allclose(values[name], column, atol=1e-12, err_msg=name)


def test_labels_and_link_lengths_by_hand(kite):
    values = cg.measure(kite)
    assert values["label_entropy"] == pytest.approx(stats.entropy([3, 2]))
    assert values[["link_impurity", "neighbourhood_impurity"]].tolist() == pytest.approx([1 / 2, 4 / 3])
    assert values["edge_length_mean":"edge_length_kurtosis"].tolist() == pytest.approx(moments([6, 5, 5, 5]))


def test_thirds_share_cells_of_equal_degree(kite):
    # The degrees in order are 0 1 2 2 3, and a third holds 5/3 of a cell.
    values = cg.measure(kite)
    assert values["rep1_degree":"rep3_degree"].tolist() == pytest.approx([0.4, 1.8, 2.6])
    assert values["rep1_closeness"] == pytest.approx(5 / 3)


def test_k_means_finds_three_planted_kinds_of_cell():
    cliques = nx.disjoint_union_all(nx.complete_graph(size) for size in [9, 9, 2, 2, 2, 2, 2, 2, 4])
    values = cg.measure(cliques, representatives="k-means")
    assert values["rep1_degree":"rep3_degree"].tolist() == pytest.approx([1, 3, 8])


def test_k_means_leaves_nan_where_there_are_too_few_kinds():
    values = cg.measure(lattice(2, 1), representatives="k-means")
    np.testing.assert_array_equal(values["rep1_degree":"rep3_degree"], [1, NAN, NAN])


def moments(values):
    if len(values) < 2:
        return [values[0], 0, NAN, NAN] if len(values) else [NAN] * 4
    values = np.array(values)
    scores = (values - values.mean()) / values.std()
    return [values.mean(), values.std(), np.mean(scores**3), np.mean(scores**4)]


@pytest.mark.parametrize(("ndim", "hops"), [(2, 1), (2, 2), (3, 2), (2, 3)])
def test_distance_moments_by_brute_force(ndim, hops):
    graph = scattered(150, 1.2, ndim)
    values, apart = cg.cell_values(graph, hops=hops), cdist(graph.cells.points, graph.cells.points)
    steps = shortest_path(graph.adjacency, unweighted=True)
    chosen = {
        "knn": steps == hops,
        "physical_knn": (apart > 0) & (apart <= hops * 1.2),
        "edge_length": steps == 1,
    }
    for name, others in chosen.items():
        expected = [moments(row[own]) for row, own in zip(apart, others, strict=True)]
        np.testing.assert_allclose(values.filter(regex=f"^{name}"), expected, atol=1e-9, err_msg=name)


def test_a_rule_without_a_radius_looks_as_far_as_its_long_links():
    graph = cg.mst_graph(cg.Cells([[0, 0], [1, 0], [2, 0], [3, 0]]))
    assert cg.cell_values(graph)["physical_knn_mean"].tolist() == pytest.approx([1.5, 4 / 3, 4 / 3, 1.5])


def test_a_compartment_is_its_own_graph_but_keeps_its_hybrid_edges():
    graph = scattered(300, 1.8)
    rows = np.flatnonzero(graph.cells.cell_type == "B")
    alone = cg.measure(cg.radius_graph(graph.cells.take(rows), radius=1.8))
    alone = alone[~alone.index.str.contains("hybrid|impurity")]
    within = measure_tissue(graph).table.set_index("compartment").loc["B", alone.index]
    np.testing.assert_allclose(within.astype(float), alone, atol=1e-9)
    own = cg.cell_values(graph, compartment="B")
    assert own.index.tolist() == rows.tolist()
    assert own["hybrid_edges"].equals(cg.cell_values(graph)["hybrid_edges"][rows])


def test_no_cells_give_zero_counts_and_nothing_else():
    empty = cg.radius_graph(cg.Cells([]), radius=1)
    values = cg.measure(empty)
    assert values.dropna().to_dict() == {"nodes": 0, "edges": 0}
    assert values.index.equals(cg.measure(lattice(2, 2)).index)
    assert cg.cell_values(empty).shape == (0, 21)


def test_one_cell():
    values = cg.measure(lattice(1, 1))
    assert values[["components", "diameter", "central_points", "laplacian_trace"]].tolist() == [1, 0, 1, 0]
    assert values[["average_path_length", "adjacency_eigenvalue_2", "edge_length_mean"]].isna().all()


def test_a_graph_without_coordinates_has_no_lengths():
    values = cg.measure(nx.petersen_graph())
    assert values[["diameter", "adjacency_eigenvalue_2", "rep2_betweenness"]].tolist() == pytest.approx(
        [2, 1, 3]
    )
    assert values.filter(regex="knn|edge_length|shape").isna().all()


def test_a_type_called_all_does_not_replace_the_whole():
    table = measure_tissue(scattered(30, 1.5, types=["all", "B"])).table.set_index("compartment")
    assert table["nodes"]["all"] == 30 == table["nodes"]["B"] + table["nodes"]["all (cell type)"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda graph: cg.measure(graph.cells), "Link the cells first"),
        (lambda graph: cg.measure(graph, families="spectrl"), "spectral"),
        (lambda graph: cg.measure(graph, hops=0), "hops"),
        (lambda graph: cg.cell_values(graph, compartment="C"), "no compartment 'C'"),
        (lambda graph: cg.cell_values(graph, names=["degre"]), "degree"),
    ],
)
def test_mistakes_are_named(kite, call, message):
    with pytest.raises(cg.InputError, match=message):
        call(kite)


def test_one_name_needs_no_list(kite):
    assert cg.cell_values(kite, names="degree").to_dict("list") == {"degree": [2, 2, 3, 1, 0]}
