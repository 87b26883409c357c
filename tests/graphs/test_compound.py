"""Rules that build on another rule, and the way from settings to graphs."""

import json

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import cellgraph as cg
from cellgraph.graphs import (
    build_graphs,
    ecm_graphs,
    hierarchical_graphs,
    marker_graphs,
    shared_graph_values,
    stain_graph,
)
from cellgraph.graphs.thresholds import positive_threshold
from cellgraph.settings.graphs import GraphSettings

PINK, BLUE, NUCLEUS = (230, 140, 180), (90, 110, 200), (40, 20, 70)


def two_matrices(ndim=2, seed=0):
    """A lattice of dark nuclei, on blue matrix to the left of x = 60 and pink to its right."""
    shape = (3, 60, 120)[-ndim:]
    pixels = np.where(np.indices(shape)[-1][..., None] < 60, BLUE, PINK).astype(np.uint8)
    points = np.indices((12, 6)).reshape(2, -1).T * 10 + 5
    labels = np.zeros(shape, np.int32)
    for number, (x, y) in enumerate(points, 1):
        labels[..., y - 2 : y + 3, x - 2 : x + 3] = number
    pixels[labels > 0] = NUCLEUS
    points = np.column_stack([points, np.ones(len(points))])[:, :ndim]
    level = np.random.default_rng(seed).normal(10, 1, len(points)) + 40 * (points[:, 1] < 30)
    cells = cg.Cells(points).assign(diameter=5.0, area=20.0, mean_CD3=level)
    return cg.Tissue(cells, cg.Image.from_array(pixels, axes="ZYXS"[3 - ndim :]), labels)


@pytest.mark.parametrize("ndim", [2, 3])
def test_glands_are_found_and_linked(ndim):
    turns = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    ring = 10 * np.column_stack([np.cos(turns), np.sin(turns), np.zeros(12)])
    centres = np.array([[0, 0, 0], [60, 0, 5], [130, 0, 0]])
    points = np.vstack([*(ring + centre for centre in centres), [[30, 40, 0]]])[:, :ndim]
    cells = cg.Cells(points, cell_type=["a"] * 17 + ["b"] * 20)
    levels = hierarchical_graphs(cg.radius_graph(cells, 6))
    glands = levels["glands"]
    assert levels["cells"].cells.table.gland.tolist() == [0] * 12 + [1] * 12 + [2] * 12 + [-1]
    assert glands.cells.points == pytest.approx(centres[:, :ndim])
    assert glands.edges.tolist() == [[0, 1], [1, 2]]
    assert list(glands.cells.cell_type) == ["a", "b", "b"]
    assert cg.measure(glands, families="glands").dropna().to_dict() == pytest.approx(
        {"gland_cells_mean": 12, "gland_cells_std": 0, "gland_radius_mean": 10, "gland_radius_std": 0}
    )
    assert cg.measure(levels["cells"], families="glands")["gland_membership"] == 36 / 37
    settings = GraphSettings.of(rule="hierarchical", gland_rule="radius", gland_length=65)
    assert build_graphs(cells, settings)["glands"].edges.tolist() == [[0, 1]]


@pytest.mark.parametrize("ndim", [2, 3])
def test_ecm_edges_need_the_same_matrix(ndim):
    tissue = two_matrices(ndim)
    graphs = ecm_graphs(cg.radius_graph(tissue.cells, 10), tissue.image, 2)
    for graph, on_left in zip(graphs.values(), (True, False), strict=True):
        rows = np.flatnonzero((tissue.cells.points[:, 0] < 60) == on_left)
        assert graph.cells.table.input_row.tolist() == rows.tolist()
        assert graph.edge_count == 2 * 6 * 5


def test_matrix_classes_are_the_studys_not_each_samples():
    tissue = two_matrices()
    pink_only = cg.Tissue(tissue.cells.take(tissue.cells.points[:, 0] > 60), tissue.image)
    given = {"rule": "ecm", "matrix_classes": 2}
    shared = shared_graph_values([tissue, pink_only, tissue.cells], GraphSettings.of(**given))
    graphs = build_graphs(pink_only, GraphSettings.of(**given | shared))
    assert {name: len(graph) for name, graph in graphs.items()} == {"matrix_1": 0, "matrix_2": 36}


def test_stain_weights_are_means_along_the_edge():
    """On a ramp, the mean along a segment is the value at its middle."""
    z, y, x = np.indices((9, 600, 700))
    sizes = {"x": 0.5, "y": 0.25, "z": 2}
    pixels = np.stack([0 * x, x + 2 * y + z]).astype(np.uint16)
    image = cg.Image.from_array(pixels, axes="CZYX", pixel_size=sizes, channels=["DAPI", "Collagen"])
    cells = cg.Cells(np.random.default_rng(0).random((60, 3)) * [349, 149, 16])
    near = cg.radius_graph(cells, 60)
    expected = cells.points[near.edges].mean(axis=1) / [0.5, 0.25, 2] @ [1, 2, 1]
    assert stain_graph(near, image, "collagen", "none").weights == pytest.approx(expected, abs=1)
    assert np.array_equal(stain_graph(near, image, 1, 900).edges, near.edges[expected > 900])


def test_a_found_threshold_keeps_the_stained_edges():
    tissue = two_matrices()
    graph = stain_graph(cg.radius_graph(tissue.cells, 10), tissue.image, "red")
    ends = tissue.cells.points[graph.edges][..., 0]
    assert (ends.min(axis=1) > 60).sum() == 60 and (ends.max(axis=1) > 60).all()
    eosin = stain_graph(cg.radius_graph(tissue.cells, 10), tissue.image, "Eosin", "none")
    assert eosin.weights[-1] > eosin.weights[0]


def test_marker_graphs_link_the_positive_cells(points):
    level = np.arange(len(points)) % 4
    cells = cg.Cells(points).assign(CD3=level, CD8=np.where(level == 0, "CD8+", "CD8-"), Ki67=level == 1)
    graphs = marker_graphs(
        cells, {"CD3": 1, "CD8": None, "Ki67": None}, lambda some: cg.radius_graph(some, 7.5)
    )
    for graph, positive in zip(graphs.values(), (level > 1, level == 0, level == 1), strict=True):
        assert graph.cells.table.input_row.tolist() == np.flatnonzero(positive).tolist()
        assert np.array_equal(graph.edges, np.argwhere(np.triu(cdist(*[points[positive]] * 2) <= 7.5, 1)))


@pytest.mark.parametrize("share", [0.01, 0.1, 0.5, 0.9])
@pytest.mark.parametrize("negatives", ["normal", "lognormal", "counts", "mostly zero", "offset"])
def test_thresholds_part_planted_positives(share, negatives):
    rng = np.random.default_rng(0)
    low = {
        "normal": rng.normal(10, 3, 5000),
        "lognormal": rng.lognormal(1, 0.7, 5000),
        "counts": rng.poisson(1.5, 5000),
        "mostly zero": rng.exponential(2, 5000) * (rng.random(5000) < 0.3),
        "offset": rng.normal(3, 1, 5000),
    }[negatives]
    positive = rng.random(5000) < share
    values = np.where(positive, rng.lognormal(4.5, 0.35, 5000), low) + 1000 * (negatives == "offset")
    wrong = (values > positive_threshold(values)) != positive
    assert wrong.sum() <= 0.1 * min(positive.sum(), (~positive).sum())


OPTIONS = [
    ({}, [""]),
    ({"radius": "10,15,nuclei", "metric": "1"}, ["radius_10", "radius_15", "radius_13"]),
    *(
        ({"rule": rule}, [""])
        for rule in ("waxman", "power-law", "knn", "delaunay", "mst", "gabriel", "similar")
    ),
    ({"rule": "waxman", "link_beta": 0.1, "link_alpha": 0.5, "radius": 10}, [""]),
    ({"rule": "contact", "contact_gap": 5}, [""]),
    *(
        ({"rule": "hierarchical", "gland_rule": rule}, ["cells", "glands"])
        for rule in ("radius", "waxman", "delaunay", "knn")
    ),
    ({"rule": "ecm", "matrix_classes": 2, "cell_rule": "delaunay"}, ["matrix_1", "matrix_2"]),
    ({"rule": "stain", "edge_stain": "red"}, [""]),
    ({"rule": "markers"}, ["CD3"]),
    ({"rule": "markers", "markers": "cd3=30", "cell_rule": "contact", "contact_gap": 5}, ["cd3"]),
]


@pytest.mark.parametrize("ndim", [2, 3])
@pytest.mark.parametrize(("options", "names"), OPTIONS)
def test_shared_values_are_plain_options_that_leave_nothing_open(options, names, ndim):
    tissue = two_matrices(ndim)
    empty = cg.Tissue(tissue.cells.take(np.arange(0)), tissue.image, 0 * tissue.labels)
    shared = shared_graph_values([tissue, empty], GraphSettings.of(**options))
    fixed = GraphSettings.of(**options | json.loads(json.dumps(shared)))
    graphs = build_graphs(tissue, fixed)
    assert list(graphs) == names == list(build_graphs(empty, fixed))
    assert graphs[names[0]].edge_count > 0
    later = shared_graph_values([two_matrices(ndim, seed=1)], fixed)
    assert all(getattr(fixed, name) == value for name, value in later.items())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 3}, "--k applies only with --rule knn"),
        ({"rule": "knn", "radius": 3}, "--radius applies only"),
        ({"rule": "markers", "k": 3}, "--cell-rule knn"),
        ({"rule": "stain"}, "--edge-stain"),
        ({"rule": "ecm"}, "table of cells"),
        ({"rule": "contact"}, "outlines"),
        ({"rule": "markers", "markers": "CD4"}, "no column 'CD4'"),
        ({"rule": "markers", "markers": "CD3=high"}, "cannot read 'high'"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(cg.InputError, match=message):
        build_graphs(two_matrices().cells, GraphSettings.of(**options))
