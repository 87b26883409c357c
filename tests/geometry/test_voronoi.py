import numpy as np
import pytest
from pytest import approx
from scipy.spatial import ConvexHull, Delaunay, KDTree, Voronoi
from scipy.spatial.distance import pdist

from cellgraph.geometry import PointTree, triangulate
from cellgraph.geometry.voronoi import tessellate


@pytest.mark.parametrize("ndim", [2, 3])
def test_regions_are_scipys(ndim):
    points = np.unique(np.random.default_rng(0).random((400, ndim)), axis=0)
    voronoi, hull = Voronoi(points), Delaunay(points)
    closed = [voronoi.regions[region] for region in voronoi.point_region if -1 not in voronoi.regions[region]]
    inside = [at for region in closed if (hull.find_simplex(at := voronoi.vertices[region]) >= 0).all()]
    found = tessellate(triangulate(points))
    assert found.region_areas == approx([ConvexHull(corners).volume for corners in inside])
    assert found.region_perimeters == approx([ConvexHull(corners).area for corners in inside])
    assert found.region_diameters == approx([pdist(corners).max() for corners in inside])


@pytest.mark.parametrize("ndim", [2, 3])
def test_a_lattice_has_cubes(ndim):
    found = tessellate(triangulate(np.indices((6,) * ndim).reshape(ndim, -1).T * 2.0))
    assert found.region_areas == approx([2**ndim] * 4**ndim)
    assert found.region_perimeters == approx([2 * ndim * 2 ** (ndim - 1)] * 4**ndim)
    assert found.simplex_areas.sum() == approx(10**ndim)


@pytest.mark.parametrize("limit", [np.inf, 0.03])
def test_nearest_points_are_scipys(limit):
    rng = np.random.default_rng(0)
    points, queries = rng.random((3000, 2)) ** 4, rng.random((200, 2))
    distances, rows = PointTree(points).query(queries, 5, limit=limit)
    expected, expected_rows = KDTree(points).query(queries, 5, distance_upper_bound=limit)
    assert distances == approx(np.minimum(expected, limit))
    assert (rows == np.where(np.isinf(expected), -1, expected_rows)).all()


def test_many_queries_with_ties_follow_the_coordinates_then_the_kinds():
    rng = np.random.default_rng(0)
    points, kinds = rng.integers(0, 12, (300, 2)), rng.integers(0, 3, 300)
    points[:60] = 5
    order, queries = np.lexsort([kinds, *points.T[::-1]]), rng.integers(0, 30, (9000, 2)) / 2
    nearest = np.argsort(((queries[:, None] - points[order]) ** 2).sum(axis=2), axis=1, kind="stable")
    assert np.array_equal(PointTree(points, kinds).query(queries, 7)[1], order[nearest[:, :7]])
