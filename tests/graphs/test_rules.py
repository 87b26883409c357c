"""Each deterministic rule against a brute-force version."""

import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import cellgraph as cg
from cellgraph.graphs import choose_radius


def linked(graph):
    """The dense adjacency, after checking the form that every graph promises."""
    matrix = graph.adjacency
    assert all((np.diff(row) > 0).all() for row in np.split(matrix.indices, matrix.indptr[1:-1]))
    assert matrix.indices.dtype == np.int32 and matrix.data.all()
    dense = matrix.toarray() != 0
    assert (dense == dense.T).all() and not dense.diagonal().any()
    return dense


def distances(points, p=2):
    """All distances, with a cell infinitely far from itself."""
    return cdist(points, points, "minkowski", p=p) + np.diag(np.full(len(points), np.inf))


@pytest.mark.parametrize(
    ("metric", "p"), [("euclidean", 2), ("manhattan", 1), ("chebyshev", np.inf), (3.5, 3.5)]
)
@pytest.mark.parametrize("radius", [3, 5, 30])
def test_radius(points, metric, p, radius):
    graph = cg.radius_graph(cg.Cells(points), radius, metric=metric)
    assert (linked(graph) == (distances(points, p) <= radius * (1 + 1e-9))).all()


def test_rounding_does_not_break_a_link_of_exactly_the_radius():
    row = cg.Cells(np.arange(200)[:, None] * [0.1, 0])
    assert cg.radius_graph(row, 0.1).edge_count == 199


def test_an_outlier_beyond_any_grid_changes_nothing():
    points = np.random.default_rng(0).random((300, 3)) * 20
    graph = cg.radius_graph(cg.Cells(np.vstack([points, [[1e15, 1e15, 1e15]]])), 4)
    assert (linked(graph)[:-1, :-1] == (distances(points) <= 4)).all()


@pytest.mark.parametrize("mutual", [False, True])
@pytest.mark.parametrize("k", [1, 6, 500])
def test_knn(points, k, mutual):
    cells = cg.Cells(points)
    places = np.argsort(distances(cells.points[cells.order]), axis=1, kind="stable").argsort(axis=1)
    near = (places < k) & ~np.eye(len(cells), dtype=bool)
    found = linked(cg.knn_graph(cells, k, mutual=mutual))[np.ix_(cells.order, cells.order)]
    assert (found == (near & near.T if mutual else near | near.T)).all()


def gabriel(points):
    points = np.asarray(points, float)
    squares = cdist(points, points, "sqeuclidean")
    a_to_c, b_to_c, a_to_b = squares[:, None], squares[None], squares[..., None]
    blocks = (a_to_c + b_to_c <= a_to_b * (1 + 1e-10)) & (a_to_c > 0) & (b_to_c > 0)
    return ~blocks.any(axis=2) & ~np.eye(len(points), dtype=bool)


def test_gabriel(points):
    assert (linked(cg.gabriel_graph(cg.Cells(points))) == gabriel(points)).all()


def test_mst(points):
    graph, complete = cg.mst_graph(cg.Cells(points)), distances(points)
    everything = nx.Graph((a, b, {"weight": complete[a, b]}) for a, b in np.argwhere(np.isfinite(complete)))
    assert graph.lengths.sum() == pytest.approx(nx.minimum_spanning_tree(everything).size("weight"))
    assert not len(points) or nx.is_tree(nx.from_numpy_array(linked(graph)))


@pytest.mark.parametrize("ndim", [2, 3])
def test_delaunay_is_the_edges_of_empty_spheres(ndim):
    points = np.random.default_rng(ndim).random((20, ndim))
    expected = np.zeros((20, 20), bool)
    for corners in map(list, itertools.combinations(range(20), ndim + 1)):
        spans = points[corners[1:]] - points[corners[0]]
        offset = np.linalg.solve(2 * spans, (spans**2).sum(axis=1))
        if np.linalg.norm(points - points[corners[0]] - offset, axis=1).min() > np.linalg.norm(offset) - 1e-9:
            expected[np.ix_(corners, corners)] = True
    np.fill_diagonal(expected, False)
    assert (linked(cg.delaunay_graph(cg.Cells(points), "none")) == expected).all()


def test_delaunay_leaves_no_cell_out(points):
    found = linked(cg.delaunay_graph(cg.Cells(points), np.inf))
    assert (found >= gabriel(points)).all()
    assert len(points) < 2 or found.any(axis=1).all()


def test_delaunay_links_points_that_qhull_cannot_tell_apart():
    points = np.random.default_rng(0).random((50, 2)) * 100
    graph = cg.delaunay_graph(cg.Cells(np.vstack([points, np.nextafter(points, 200)])))
    assert linked(graph)[np.arange(50), np.arange(50, 100)].all()


def test_delaunay_does_not_cross_a_lumen_or_a_gap_by_default():
    angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    ring = 50 * np.column_stack([np.cos(angles), np.sin(angles)])
    cells = cg.Cells(np.vstack([ring, ring + np.array([200, 0])]))
    graph = cg.delaunay_graph(cells)
    assert graph.lengths.max() < 35 < 99 < cg.delaunay_graph(cells, "none").lengths.max()
    assert nx.number_connected_components(nx.from_numpy_array(linked(graph))) == 2


def test_similar(points):
    rng = np.random.default_rng(1)
    area, kind = rng.uniform(20, 60, len(points)), rng.choice(["a", "b"], len(points))
    area[:1] = np.nan
    cells = cg.Cells(points, cell_type=kind).assign(Area=area)
    alike = np.minimum.outer(area, area) >= 0.8 * np.maximum.outer(area, area)
    expected = (distances(points) <= 7.5) & alike
    assert (linked(cg.similar_graph(cells, radius=7.5, tolerance=0.2)) == expected).all()
    both = cg.similar_graph(cells, ["area", "cell_type"], radius=7.5, tolerance=0.2)
    assert (linked(both) == expected & np.equal.outer(kind, kind)).all()


def test_custom(points):
    cells = cg.Cells(points).assign(level=np.arange(len(points)) % 3)
    weights = np.multiply.outer(cells.table.level.to_numpy(), cells.table.level.to_numpy())
    for radius in (7.5, np.inf):
        graph = cg.custom_graph(cells, lambda a, b: a.level * b.level, radius)
        assert (graph.adjacency.toarray() == weights * (distances(points) < radius)).all()


@pytest.mark.parametrize("spacing", [(1, 1), (0.5, 0.8), (2, 0.5, 0.5)])
@pytest.mark.parametrize("gap", [0, 1.1, 2.6])
def test_contact(spacing, gap):
    rng = np.random.default_rng(0)
    shape = (26, 30) if len(spacing) == 2 else (5, 12, 14)
    pixels, seeds = np.indices(shape).reshape(len(shape), -1).T, rng.random((14, len(shape))) * shape
    to_seeds = cdist(pixels, seeds)
    labels = np.where(to_seeds.min(axis=1) < 3.2, to_seeds.argmin(axis=1) + 1, 0)
    in_steps = cdist(pixels, pixels)
    space = cdist(pixels * spacing, pixels * spacing) * (1 - 1 / np.maximum(in_steps, 1))
    members = labels == np.arange(1, 15)[:, None]
    expected = (members @ (space <= gap).astype(float) @ members.T > 0) & ~np.eye(14, dtype=bool)
    sizes = dict(zip("zyx"[-len(shape) :], spacing, strict=True))
    image = cg.Image.from_array(np.zeros(shape), axes="ZYX"[-len(shape) :], pixel_size=sizes)
    tissue = cg.Tissue(cg.Cells((seeds * spacing)[:, ::-1]), image, labels.reshape(shape))
    assert expected.any() and (linked(cg.contact_graph(tissue, gap)) == expected).all()


def test_contact_across_bands_and_beyond_65535_labels(monkeypatch):
    monkeypatch.setattr("cellgraph.graphs.contact._PIXELS_AT_ONCE", 3000)
    graph = cg.contact_graph(np.arange(1, 260 * 260 + 1).reshape(260, 260))
    assert graph.edge_count == 2 * 260 * 259 and (graph.lengths == 1).all()


RULES = [
    cg.radius_graph,
    cg.knn_graph,
    cg.delaunay_graph,
    cg.gabriel_graph,
    cg.mst_graph,
    cg.waxman_graph,
    cg.power_law_graph,
    lambda cells: cg.custom_graph(cells, lambda a, b: a.y < b.y),
]


@pytest.mark.parametrize("rule", RULES)
def test_row_order_changes_nothing(rule):
    rng = np.random.default_rng(0)
    points = np.unique(rng.integers(0, 25, (300, 2)), axis=0)
    shuffle = rng.permutation(len(points))
    expected = linked(rule(cg.Cells(points)))[np.ix_(shuffle, shuffle)]
    assert expected.any() and (linked(rule(cg.Cells(points[shuffle]))) == expected).all()


def test_the_radius_is_20_microns_unless_that_links_too_little():
    lattice = np.indices((30, 30)).reshape(2, -1).T
    assert choose_radius([cg.Cells(lattice * 12, unit="um")]) == 20
    # The sixth nearest cell of a square lattice lies on a diagonal.
    assert choose_radius([cg.Cells(lattice * 21, unit="um")]) == 30
    assert choose_radius([cg.Cells(lattice * 0.07), cg.Cells([])]) == 0.1
    with pytest.raises(cg.InputError, match="Some samples have a scale"):
        choose_radius([cg.Cells(lattice, unit="um"), cg.Cells(lattice)])


@pytest.mark.parametrize("size", [{"diameter": 8}, {"area": 16 * np.pi}, {"volume": 256 * np.pi / 3}])
def test_radius_nuclei_is_five_nuclear_radii(size):
    cells = cg.Cells([[0, 0], [1, 1]], table=pd.DataFrame(size, index=[0, 1]))
    assert cg.radius_graph(cells, "nuclei").rule.radius == 20


MANY = cg.Cells(np.random.default_rng(0).random((30_000, 2)) * 100)
FEW = cg.Cells([[0, 0], [1, 1]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cg.radius_graph(MANY, 1000), "about 449,985,000 edges"),
        (lambda: cg.knn_graph(MANY, 5000), "smaller k"),
        (lambda: cg.waxman_graph(MANY, beta=1), "edges"),
        (lambda: cg.delaunay_graph(cg.Cells(np.zeros((5000, 2)))), "5,000 cells at one position"),
        (lambda: cg.radius_graph(FEW, -1), "above 0"),
        (lambda: cg.radius_graph(FEW, np.nan), "above 0"),
        (lambda: cg.radius_graph(FEW, "nuclei"), "diameter, area or volume"),
        (lambda: cg.radius_graph(FEW, 2, metric=0.5), "from 1 up"),
        (lambda: cg.radius_graph(FEW.points, 2), r"cg.Cells\(points\)"),
        (lambda: cg.knn_graph(FEW, 0), "whole number"),
        (lambda: cg.waxman_graph(FEW, alpha=2), "at most 1"),
        (lambda: cg.contact_graph(cg.Tissue(FEW)), "outlines"),
        (lambda: cg.similar_graph(FEW), "--alike"),
        (lambda: cg.similar_graph(FEW.assign(area=1), "aera"), "Did you mean 'area'"),
        (lambda: cg.custom_graph(FEW, lambda a, b: True, 5), "for each"),
    ],
)
def test_refusals_name_the_cause(call, message):
    with pytest.raises(cg.InputError, match=message):
        call()
