import numpy as np
import pytest
import shapely
from pytest import approx

from cellgraph.geometry import drawn_shape, mask_shape, occupied_size

Y, X = np.indices((300, 300)) - 149.6
RANDOM = np.random.default_rng(0).random((200, 2)) * 100
LATTICE = np.indices((6, 5)).reshape(2, -1).T * 1.0


def turned(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return X * cos + Y * sin, Y * cos - X * sin


@pytest.mark.parametrize("radius", [12, 40, 140])
def test_disc(radius):
    shape = mask_shape(np.hypot(X, Y) <= radius, (0.5, 0.5))
    assert shape["area"] == approx(np.pi * (radius / 2) ** 2, rel=0.01)
    assert shape["perimeter"] == approx(np.pi * radius, rel=0.02)
    assert shape["feret_diameter"] == approx(radius, rel=0.02)
    assert [shape[name] for name in ("circularity", "solidity", "elongation")] == approx([1] * 3, rel=0.02)


@pytest.mark.parametrize("degrees", [0, 10, 22.5, 45, -60])
def test_rectangle(degrees):
    along, across = turned(degrees)
    shape = mask_shape((np.abs(along) < 90) & (np.abs(across) < 45))
    assert shape["area"] == approx(180 * 90, rel=0.01)
    assert shape["perimeter"] == approx(540, rel=0.02)
    assert shape["orientation"] == approx(degrees, abs=0.2)
    assert shape["elongation"] == approx(2, rel=0.01)
    assert shape["eccentricity"] == approx(0.75**0.5, rel=0.01)


def test_a_hole_counts_towards_the_perimeter_but_not_the_area():
    shape = mask_shape((np.hypot(X, Y) <= 100) & (np.hypot(X, Y) > 50))
    assert shape["perimeter"] == approx(2 * np.pi * 150, rel=0.02)
    assert shape["solidity"] == approx(0.75, rel=0.01)


def test_an_anisotropic_stack_is_measured_on_its_largest_section():
    z, y, x = np.indices((21, 101, 201)) * np.reshape([2, 1, 0.5], (3, 1, 1, 1))
    shape = mask_shape(((x - 50) / 40) ** 2 + ((y - 50) / 40) ** 2 + ((z - 20) / 15) ** 2 <= 1, (2, 1, 0.5))
    assert shape["area"] == approx(np.pi * 1600, rel=0.01)
    assert shape["perimeter"] == approx(np.pi * 80, rel=0.02)
    assert shape["thickness"] == 30


def test_fractal_dimensions():
    rows, columns = np.indices((256, 256))
    assert mask_shape(rows >= 0)["fractal_dimension"] == approx(2, abs=0.01)
    assert mask_shape(rows == 9)["fractal_dimension"] == approx(1, abs=0.01)
    assert mask_shape((rows & columns) == 0)["fractal_dimension"] == approx(np.log2(3), abs=0.01)


def test_an_empty_mask_has_no_shape():
    assert mask_shape(np.zeros((3, 5, 5), bool)) == {}


@pytest.mark.parametrize(
    ("points", "radius"),
    [
        *(
            (RANDOM[:count], radius)
            for count, radius in [(1, 5), (2, 60), (30, 12), (200, 4), (200, 7), (200, 30)]
        ),
        *((LATTICE, radius) for radius in (0.5, 0.6, 0.5**0.5, 1)),
        (LATTICE[:5], 0.8),
        (np.vstack([RANDOM[:40], RANDOM[:40]]), 9),
        (np.vstack([RANDOM[:40], [[1e5, 1e5]]]), 9),
    ],
)
def test_the_drawn_shape_is_shapelys(points, radius):
    discs = shapely.union_all(shapely.buffer(shapely.points(points), radius * 1.0002, quad_segs=48))
    expected, shape = discs.buffer(-radius / 2, quad_segs=48), drawn_shape(points + 1e9, radius)
    assert shape["area"] == approx(expected.area, rel=0.005)
    assert shape["perimeter"] == approx(expected.length, rel=0.005)
    assert shape["solidity"] == approx(expected.area / expected.convex_hull.area, rel=0.005)


def test_a_drawn_shape_agrees_with_its_mask():
    along, across = turned(30)
    mask = (along / 120) ** 2 + (across / 60) ** 2 <= 1
    drawn, expected = drawn_shape(np.argwhere(mask)[:, ::-1] * 1.0, 1.0), mask_shape(mask)
    for name in ("area", "elongation", "orientation", "feret_diameter"):
        assert drawn[name] == approx(expected[name], rel=0.01), name
    assert drawn["fractal_dimension"] == approx(expected["fractal_dimension"], abs=0.03)


def test_a_drawn_ball():
    points = np.indices((21, 21, 21)).reshape(3, -1).T - 10.0
    shape = drawn_shape(points[np.linalg.norm(points, axis=1) <= 10], 1.0)
    assert shape["area"] == approx(np.pi * 100, rel=0.05)
    assert shape["thickness"] == 21


@pytest.mark.parametrize(
    ("count", "ndim", "spacing"), [(300, 2, 9), (4000, 2, 9), (1000, 2, 13), (3000, 3, 11)]
)
def test_the_occupied_size_follows_neither_count_nor_density(count, ndim, spacing):
    side = spacing * count ** (1 / ndim)
    points = np.random.default_rng(0).random((count, ndim)) * side
    assert occupied_size(points, 15) == approx(side**ndim, rel=0.03)
    two_pieces = np.vstack([points, points + np.eye(ndim)[0] * 3 * side])
    assert occupied_size(two_pieces, 15) == approx(2 * side**ndim, rel=0.03)


@pytest.mark.parametrize("count", [250, 4000])
def test_a_small_dense_specimen_does_not_seem_sparser(count):
    side, random = 6 * count**0.5, np.random.default_rng(0)
    sizes = [occupied_size(random.random((count, 2)) * side, 20) for _ in range(10)]
    assert np.mean(sizes) == approx(side**2, rel=0.02)
