"""The methods that need no learned weights, on planted nuclei."""

import numpy as np
import pytest
from scipy import ndimage

import cellgraph as cg
from cellgraph import InputError, imaging
from cellgraph.settings.segmentation import SegmentSettings
from tests.imaging.phantoms import balls, fluorescence, matched_share, places, scattered, stained

SHAPE = (200, 300)
CENTRES = scattered(SHAPE, 26)
LABELS = balls(SHAPE, CENTRES, 7)
WATERSHED = {"method": "watershed"}
methods = pytest.mark.parametrize("method", ["watershed", "hessian"])


@methods
@pytest.mark.parametrize(
    "pixels",
    [fluorescence(LABELS), stained(LABELS), stained(LABELS)[..., 0], stained(LABELS)[..., [0, 0, 0]]],
    ids=["fluorescence", "H&E", "grey brightfield", "grey saved as colour"],
)
def test_the_stain_is_recognised_and_each_nucleus_found_once(method, pixels):
    assert matched_share(places(cg.find_cells(pixels, method=method)), CENTRES, 1.5) == 1


@methods
def test_uneven_light_loses_no_nucleus(method):
    slope = np.linspace(0, 1, SHAPE[1])
    pixels = fluorescence(LABELS) * (1 - 0.6 * slope) + 0.9 * slope**2
    assert matched_share(places(cg.find_cells(pixels, method=method)), CENTRES, 1.5) == 1


@pytest.mark.parametrize("options", [WATERSHED, {"method": "hessian", "nucleus_diameter": 14}])
def test_touching_nuclei_are_parted(options):
    lone = scattered(SHAPE, 48)
    centres = np.vstack([lone, lone[::2] + np.array([5, 11])])
    tissue = cg.find_cells(fluorescence(balls(SHAPE, centres, 7)), **options)
    assert matched_share(places(tissue), centres, 2.5) == 1


def test_bit_depth_and_offset_change_nothing():
    scene = fluorescence(LABELS).clip(0, 1.25) / 1.25
    copies = [
        (255 * scene).astype(np.uint8),
        (4095 * scene).astype(np.uint16),
        (2000 * scene + 32768).astype(np.uint16),
        (2000 * scene - 1000).astype(np.int16),
        1e-6 * scene.astype(np.float64),
    ]
    expected = places(cg.find_cells(scene, **WATERSHED))
    for pixels in copies:
        assert matched_share(places(cg.find_cells(pixels, **WATERSHED)), expected, 0.3) == 1


def test_two_magnifications_give_the_same_graph():
    def edges(pixel_size):
        shape = tuple(round(size * 0.5 / pixel_size) for size in SHAPE)
        pixels = fluorescence(balls(shape, CENTRES * 0.5, 3.5, pixel_size))
        cells = cg.find_cells(pixels, pixel_size=pixel_size, **WATERSHED).cells
        assert matched_share(cells.points[:, ::-1], CENTRES * 0.5, 0.3) == 1
        assert cells.table["area"].median() == pytest.approx(np.pi * 3.5**2, rel=0.15)
        return cg.radius_graph(cells, radius=20).edge_count

    assert edges(0.25) == pytest.approx(edges(0.5), rel=0.02)


@pytest.mark.parametrize("radius", [3, 7, 20])
def test_the_diameter_is_estimated(radius):
    shape = (24 * radius,) * 2
    image = cg.Image.from_array(fluorescence(balls(shape, scattered(shape, 3.5 * radius), radius)))
    survey = imaging.survey_image(image, SegmentSettings(**WATERSHED))
    assert survey.diameter == pytest.approx(2 * radius, rel=0.2)


def test_a_sparse_nucleus_is_at_its_column_and_row_and_so_is_its_label():
    tissue = cg.find_cells(fluorescence(balls((120, 400), [(10, 200)], 6)), **WATERSHED)
    assert tissue.cells.points == pytest.approx(np.array([[200, 10]]), abs=0.5)
    assert tissue.labels[10, 200] == 1


def test_row_i_has_the_label_i_plus_one():
    tissue = cg.find_cells(fluorescence(LABELS), **WATERSHED)
    centres = ndimage.center_of_mass(tissue.labels > 0, tissue.labels, range(1, len(tissue.cells) + 1))
    assert np.allclose(centres, places(tissue))


def blank_pictures():
    random = np.random.default_rng(0)
    shading = np.linspace(0.8, 1, 256)
    return {
        "noise": random.normal(100, 10, (256, 256)),
        "uniform noise": random.integers(0, 256, (256, 256), np.uint8),
        "rare photons": random.poisson(0.05, (256, 256)).astype(np.uint16),
        "black": np.zeros((256, 256), np.uint8),
        "white": np.full((256, 256, 3), 255, np.uint8),
        "glass": (240 * shading[:, None] + random.normal(0, 2, (256, 256, 3))).astype(np.uint8),
        "one pixel": np.ones((1, 1)),
        "one row": random.normal(100, 10, (1, 50)),
        "not a number": np.full((40, 40), np.nan),
    }


@pytest.mark.parametrize("method", ["watershed", "hessian", "grid"])
@pytest.mark.parametrize("diameter", [None, 12])
@pytest.mark.parametrize("name", blank_pictures())
def test_noise_and_glass_hold_no_cells(name, method, diameter):
    tissue = cg.find_cells(blank_pictures()[name], method=method, nucleus_diameter=diameter)
    assert len(tissue.cells) == 0
    assert not tissue.labels.any()


def test_hot_pixels_and_gaps_are_no_nuclei():
    pixels = fluorescence(LABELS)
    pixels[[3, 100, 196], [4, 2, 150]] = 6
    pixels[:, -3:] = np.nan
    assert matched_share(places(cg.find_cells(pixels, **WATERSHED)), CENTRES, 1.5) == 1


def test_the_hessian_method_takes_no_fibre_for_a_nucleus():
    labels = LABELS.copy()
    labels[85:140], labels[108:116] = 0, 1
    found = places(cg.find_cells(fluorescence(labels), method="hessian", nucleus_diameter=14))
    assert not (abs(found[:, 0] - 112) < 10).any()
    assert (found[:, 0] < 80).sum() == (CENTRES[:, 0] < 80).sum()


def two_channels(names=None):
    other = fluorescence(balls(SHAPE, [(100, 150)], 60), seed=1)
    return cg.Image.from_array([other, fluorescence(LABELS)], axes="CYX", channels=names, name="well")


@pytest.mark.parametrize(
    ("names", "options"),
    [(("GFP", "Hoechst 33342"), {}), (None, {"channels": "nuclei=1"}), ("ab", {"channels": "nuclei=B"})],
)
def test_the_nuclear_channel_goes_by_its_dye_or_is_given(names, options):
    assert (
        matched_share(places(cg.find_cells(two_channels(names), **WATERSHED, **options)), CENTRES, 1.5) == 1
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "well has several channels.*--channels nuclei="),
        ({"channels": "nuclei=actine"}, "well has no channel 'actine'.*actin"),
        ({"channels": "nuclei=0,marker=actin"}, "same channel"),
        ({"channels": "nuclei=1", "nucleus_diameter": 0.5}, "--nucleus-diameter and --pixel-size"),
        ({"channels": "nuclei=1", "slab_depth": 4}, "needs a stack"),
    ],
)
def test_a_bad_call_names_the_fix(options, message):
    with pytest.raises(InputError, match=message):
        cg.find_cells(two_channels(("actin", "red")), **WATERSHED, **options)


def test_a_study_shares_one_diameter_for_each_magnification():
    sizes = [(0.25, 7.8), (0.26, 8), (0.25, 12), (1.0, 10), (1.0, None)]
    surveys = [imaging.Survey("a", diameter, pixel, False) for pixel, diameter in sizes]
    settings = SegmentSettings(**imaging.shared_values(surveys))
    assert [settings.diameter_at(0.26), settings.diameter_at(1)] == pytest.approx([8, 10], rel=0.06)


def test_unscaled_images_of_different_magnifications_are_pointed_out():
    surveys = [
        imaging.Survey(name, size, None, False) for name, size in zip("abc", (10, 11, 24), strict=True)
    ]
    assert "24 in c" in imaging.size_warning(surveys)
    assert imaging.size_warning(surveys[:2]) is None
