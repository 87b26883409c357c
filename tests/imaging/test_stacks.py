import numpy as np
import pytest

import cellgraph as cg
from cellgraph import InputError, imaging
from cellgraph.imaging import segment_image
from cellgraph.settings.segmentation import SegmentSettings
from tests.imaging.phantoms import balls, fluorescence, matched_share, places, scattered

EXTENT, RADIUS = np.array([44, 44, 58]), 4
CENTRES = scattered(EXTENT, 14)


def stack(spacing, centres=CENTRES, extent=EXTENT):
    shape = tuple((extent / spacing).astype(int))
    pixels = fluorescence(balls(shape, centres, RADIUS, np.array(spacing)))
    return cg.Image.from_array(pixels, axes="ZYX", pixel_size=dict(zip("zyx", spacing, strict=True)))


@pytest.mark.parametrize(
    ("spacing", "options"),
    [
        ((2, 0.2, 0.2), {}),
        ((0.8, 0.8, 0.8), {}),
        ((2, 0.5, 0.5), {"method": "hessian"}),
        ((1, 0.5, 0.5), {"method": "watershed", "slab_depth": 6}),
        ((1, 0.5, 0.5), {"method": "watershed", "slab_depth": 4, "slab_overlap": 0.5}),
    ],
)
def test_nuclei_above_each_other_are_found_once_in_microns(spacing, options):
    tissue = cg.find_cells(stack(spacing), **options)
    assert tissue.cells.unit == "um"
    assert matched_share(places(tissue), CENTRES, 1) == 1
    assert tissue.cells.table["diameter"].median() == pytest.approx(2 * RADIUS, rel=0.15)


def test_nuclei_that_touch_along_z_are_parted():
    centres = np.array([[8, 10, 10], [15.6, 11, 10], [12, 28, 30], [9, 10, 30]])
    tissue = cg.find_cells(stack((1, 0.5, 0.5), centres, np.array([24, 40, 40])), nucleus_diameter=8)
    assert matched_share(places(tissue), centres, 1.5) == 1


def test_a_stack_in_tiles_gives_the_nuclei_of_the_whole():
    extent, shares = np.array([30, 170, 170]), []
    image = stack((2, 1, 1), scattered(extent, 11), extent)
    whole = segment_image(image, SegmentSettings())
    tiled = segment_image(image, SegmentSettings(), tile_pixels=15 * 120**2, advance=shares.append)
    assert len(shares) > 3
    assert matched_share(places(tiled), places(whole), 0.2) == 1


def test_a_hazy_spheroid_is_not_taken_for_one_nucleus():
    shape = (80, 80, 80)
    centres = scattered(shape, 9)
    centres = centres[np.linalg.norm(centres - 40, axis=1) < 30]
    pixels = fluorescence(balls(shape, centres, 3)) + 2 * imaging.smooth(balls(shape, [(40, 40, 40)], 34), 4)
    assert matched_share(places(cg.find_cells(pixels, axes="ZYX")), centres, 2) > 0.8


def test_a_stack_of_noise_holds_no_cells():
    noise = np.random.default_rng(0).normal(100, 5, (12, 80, 80))
    assert len(cg.find_cells(noise, axes="ZYX", nucleus_diameter=10).cells) == 0


def test_a_z_step_is_never_assumed():
    with pytest.raises(InputError, match="no z step"):
        cg.find_cells(np.zeros((5, 20, 20)), axes="ZYX", pixel_size=0.5)
