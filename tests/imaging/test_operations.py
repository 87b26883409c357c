"""The fast filters and measurements, against scipy, scikit-image and geometry."""

import numpy as np
import pytest
import shapely
from scipy import ndimage, special
from skimage import filters, measure

from cellgraph import imaging
from cellgraph.imaging.curvature import curvatures
from cellgraph.imaging.zones import rasterise
from tests.imaging.phantoms import balls

shapes = pytest.mark.parametrize("shape", [(37, 50), (9, 20, 31)])


def blobs(shape):
    return ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), 2).astype(np.float32)


@shapes
def test_smoothing_is_scipys(shape):
    sigma = (2.0, 0.7, 1.5)[-len(shape) :]
    expected = ndimage.gaussian_filter(blobs(shape), sigma, mode="nearest", truncate=3)
    assert np.allclose(imaging.smooth(blobs(shape), sigma), expected, atol=1e-6)


@shapes
def test_distances_are_scipys_up_to_the_limit(shape):
    mask, spacing = blobs(shape) > -0.03, (2, 0.3, 0.5)[-len(shape) :]
    expected = np.minimum(ndimage.distance_transform_edt(mask, spacing), 2.5)
    assert np.allclose(imaging.distance_inside(mask, spacing, limit=2.5), expected, atol=1e-5)


def test_a_slope_survives_shrinking_and_enlarging():
    slope = np.add.outer(np.arange(12), 2.0 * np.arange(20))
    restored = imaging.enlarge(imaging.shrink(slope, (3, 4)), (3, 4), slope.shape)
    assert np.allclose(restored[1:-1, 2:-2], slope[1:-1, 2:-2])


def test_otsus_threshold_is_scikit_images():
    random = np.random.default_rng(0)
    values = np.concatenate([random.normal(30, 10, 9000), random.normal(90, 20, 3000)])
    assert imaging.otsu(values) == pytest.approx(filters.threshold_otsu(values), abs=1)


def test_noise_is_measured_beneath_shading_and_edges():
    scene = np.linspace(0, 500, 300) + 200 * balls((300, 300), [(150, 150)], 60)
    noisy = scene + np.random.default_rng(0).normal(0, 7, scene.shape)
    assert imaging.noise_level(noisy) == pytest.approx(7, rel=0.05)


@pytest.mark.parametrize("ndim", [2, 3])
def test_curvatures_are_the_eigenvalues_of_a_quadratic_form(ndim):
    form = np.array([[3, 1, 0.5], [1, 2, -1], [0.5, -1, 5]])[:ndim, :ndim]
    offsets = np.indices((5,) * ndim) - 2
    dome = -0.5 * np.einsum("i...,ij,j...", offsets, form, offsets).astype(np.float32)
    found = [values[(2,) * ndim] for values in curvatures(dome, [1.0] * ndim)]
    assert found == pytest.approx(np.linalg.eigvalsh(form)[[0, -1]], rel=1e-5)


def test_measurements_are_scikit_images():
    labels = ndimage.label(blobs((90, 120)) > 0.08)[0]
    pixels = np.random.default_rng(1).random((1, *labels.shape))
    centres, columns = imaging.measure_objects(labels, (0.5, 0.5), pixels, ["dna"])
    regions = [r for r in measure.regionprops(labels, pixels[0]) if r.area > 60]
    assert len(regions) > 5
    for region in regions:
        row = {name: values[region.label - 1] for name, values in columns.items()}
        assert centres[region.label - 1] == pytest.approx(region.centroid)
        assert row["area"] == region.area / 4
        assert row["mean_dna"] == pytest.approx(region.intensity_mean)
        assert row["major_axis"] == pytest.approx(region.axis_major_length / 2, rel=0.01)
        hull = shapely.MultiPoint(region.coords).convex_hull
        assert row["solidity"] == region.area / shapely.intersects_xy(hull, *np.indices(labels.shape)).sum()


@pytest.mark.parametrize(("long", "short", "degrees"), [(20, 20, 0), (40, 15, 30), (60, 25, -45)])
def test_an_ellipse_has_its_area_within_1_and_its_perimeter_within_2_percent(long, short, degrees):
    y, x = np.indices((140, 140)) - 70.3
    turned = (x + 1j * y) * np.exp(-1j * np.radians(degrees))
    inside = np.hypot(turned.real / long, turned.imag / short) < 1
    columns = imaging.measure_objects(inside.astype(np.int32), (1, 1))[1]
    assert columns["area"][0] == pytest.approx(np.pi * long * short, rel=0.01)
    assert columns["perimeter"][0] == pytest.approx(
        4 * long * special.ellipe(1 - (short / long) ** 2), rel=0.02
    )
    assert long == short or columns["orientation"][0] == pytest.approx(degrees, abs=0.5)


@pytest.mark.parametrize("degrees", [0, 20, 45])
def test_a_square_has_its_perimeter_at_any_angle(degrees):
    square = shapely.affinity.rotate(shapely.box(40.4, 40.4, 140.4, 140.4), degrees)
    columns = imaging.measure_objects(rasterise(square, (180, 180), (180, 180)).astype(np.int32), (1, 1))[1]
    assert columns["perimeter"][0] == pytest.approx(400, rel=0.025)


@pytest.mark.parametrize(("spacing", "tolerance"), [((0.5, 0.5, 0.5), 0.02), ((2, 0.2, 0.2), 0.04)])
def test_a_ball_is_round_in_voxels_of_any_shape(spacing, tolerance):
    shape = tuple(int(24 / step) for step in spacing)
    columns = imaging.measure_objects(balls(shape, [(11.4, 12, 12)], 10, np.array(spacing)), spacing)[1]
    assert columns["volume"][0] == pytest.approx(4000 * np.pi / 3, rel=0.01)
    assert columns["surface_area"][0] == pytest.approx(400 * np.pi, rel=tolerance)
    assert [columns["major_axis"][0], columns["minor_axis"][0]] == pytest.approx([20, 20], rel=0.02)


def test_polygons_with_holes_are_filled_as_shapely_says():
    ring = shapely.Point(20.2, 15.1).buffer(18).difference(shapely.Point(22, 14).buffer(6.3))
    area = shapely.union(ring, shapely.box(44.5, -3, 70, 8.5))
    y, x = np.indices((30, 60))
    assert (rasterise(area, (30, 60), (30, 60)) == shapely.contains_xy(area, x, y)).all()
