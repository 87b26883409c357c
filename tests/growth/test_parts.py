"""The level set, the candidates' features and the springs, each against another source."""

import networkx as nx
import numpy as np
import pytest
import shapely

import cellgraph as cg
from cellgraph.geometry.rings import resampled, ring_area
from cellgraph.growth.division import divide, local_features
from cellgraph.growth.level_set import LevelSet
from cellgraph.growth.springs import relaxed
from tests.growth.shapes import disc_of_cells, polar, rose


def test_depth_is_the_signed_distance():
    ring = rose(4, 0.4, radius=12, points=90)[0]
    points = np.random.default_rng(0).uniform(-15, 15, (500, 2))
    shape = shapely.polygons(ring)
    distance = shapely.distance(shape.exterior, shapely.points(points)).clip(0, 4)
    expected = np.where(shapely.contains_xy(shape, points), distance, -distance)
    assert LevelSet.of(ring).at(points) == pytest.approx(expected, abs=0.17)


def test_a_circle_shrinks_at_the_speed_of_its_curvature():
    ring = polar(np.full(400, 10.0))
    assert ring_area(ring) - ring_area(LevelSet.of(ring).flowed(0.5).ring()) == pytest.approx(np.pi, rel=0.1)


def test_local_features_agree_with_networkx():
    points = disc_of_cells(80, scattered=True).points
    graph = nx.random_geometric_graph(80, 20, pos=dict(enumerate(points)))
    for cell in [cell for cell in range(12) if graph.degree[cell]]:
        lengths = np.linalg.norm(points[list(graph[cell])] - points[cell], axis=1)
        expected = [
            graph.degree[cell],
            nx.clustering(graph, cell),
            nx.closeness_centrality(nx.ego_graph(graph, cell, 2), cell),
            nx.betweenness_centrality(nx.ego_graph(graph, cell), normalized=False)[cell],
            lengths.mean(),
            lengths.std(),
        ]
        as_member = local_features(points, 20, points[[cell]], np.array([cell]))
        as_newcomer = local_features(np.delete(points, cell, axis=0), 20, points[[cell]], np.array([-1]))
        assert [*as_member[0], *as_newcomer[0]] == pytest.approx(expected * 2, abs=1e-6)


def test_more_candidates_give_daughters_more_like_their_parents():
    points = (disc_of_cells(600).points - 500) / 10
    ring = resampled(polar(np.full(200, 13.4)), 1 / 3)

    def gap(candidates):
        options = {"rate": 1, "lengths": (1, 2), "candidates": candidates}
        born = divide(np.random.default_rng(0), points, ring, LevelSet.of(ring), **options)
        daughters = local_features(points, 2, born.places, np.full(len(born.places), -1))
        gaps = np.abs(daughters - local_features(points, 2, points[born.parents], born.parents))
        return gaps[born.peripheral, 0].mean()

    assert gap(10) < 0.75 * gap(1)


def test_springs_in_a_row_stretch_inversely_to_their_stiffness():
    cells = cg.Cells([[0, 0], [1, 0], [2, 0]])
    springs = cg.CellGraph.from_edges(cells, np.array([[0, 1], [1, 2]]), None, np.array([1.0, 4.0])).adjacency
    assert np.diff(relaxed(cells.points, springs, 0.1)[:, 0]) == pytest.approx([0.16, 0.04], rel=1e-3)
