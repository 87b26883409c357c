import pickle

import numpy as np
import pytest

from cellgraph import Image
from cellgraph.imaging.stitching import blending, stitch_tiles
from cellgraph.imaging.stitching.blending import Blender


def pair_of(whole, axes="YX"):
    tiles = [Image.from_array(part, axes=axes) for part in (whole[..., :400], whole[..., 300:])]
    return stitch_tiles(tiles, grid=[(0, 0), (0, 1)], overlap=0.25).image


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.uint32])
def test_tiles_cut_from_one_picture_give_it_back(dtype, monkeypatch):
    monkeypatch.setattr(blending, "BLOCK_VALUES", 1000)
    whole = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (2, 90, 700), dtype, endpoint=True)
    image = pickle.loads(pickle.dumps(pair_of(whole, "CYX")))
    assert image.read().dtype == dtype
    assert np.array_equal(image.read(), whole)
    assert np.array_equal(image.read((slice(5, 50), slice(280, 600)), channels=[1]), whole[1:, 5:50, 280:600])


def test_weights_grow_with_the_distance_from_a_tiles_edge():
    tiles = tuple(Image.from_array(np.full((3, 20), value)) for value in (0.0, 90.0))
    blender = Blender(tiles, np.array([[0, 0], [0, 16]]), np.ones(2), np.zeros(1))
    seam = blender((slice(1, 2), slice(16, 20)), 0, [0]).ravel()
    # In the first shared column the tiles are 4 and 1 pixels from their edges, and 4 ** 1.5 is 8.
    assert seam[[0, 3]] == pytest.approx([90 / 9, 90 * 8 / 9])
    assert (np.diff(seam) > 0).all()


def test_a_blank_tile_does_not_dim_its_neighbour():
    whole = np.random.default_rng(0).integers(100, 200, (80, 220), np.uint8)
    tiles = [
        Image.from_array(part) for part in (whole[:, :120], whole[:, 100:], np.zeros((80, 120), np.uint8))
    ]
    pixels = stitch_tiles(tiles, grid=[(0, 0), (0, 1), (0, 2)]).image.read()[0]
    assert np.abs(pixels[:, :220].astype(int) - whole).max() <= 2


@pytest.mark.parametrize(("background", "objects"), [(1000, 4000), (240, 60)])
def test_a_gap_takes_the_backgrounds_value(background, objects):
    whole = np.where(np.random.default_rng(0).random((180, 180)) < 0.1, objects, background).astype(np.uint16)
    tiles = [Image.from_array(part) for part in (whole[:100, :100], whole[:100, 80:], whole[80:, :100])]
    pixels = stitch_tiles(tiles, grid=[(0, 0), (0, 1), (1, 0)]).image.read()[0]
    assert set(pixels[100:, 100:].ravel()) == {background}


def test_nan_pixels_do_not_stop_matching():
    whole = np.random.default_rng(0).random((90, 700))
    whole[40, 350] = np.nan
    assert np.allclose(pair_of(whole).read()[0], whole, equal_nan=True)
