import numpy as np
import pandas as pd
import pytest
import tifffile
from scipy import ndimage

from cellgraph import Image, InputError
from cellgraph.imaging.stitching import stitch_tiles
from cellgraph.imaging.stitching.matching import Match
from cellgraph.imaging.stitching.placement import consistent_seams, place
from cellgraph.synthetic import cut_tiles


def texture(*shape, seed=0):
    smooth = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1.5)
    return (1000 + 60 * smooth / smooth.std()).astype(np.float32)


def images(tiles, **options):
    axes = options.pop("axes", "YX")
    return [
        Image.from_array(tile.pixels, axes=axes, name=f"r{tile.row}c{tile.col}", **options) for tile in tiles
    ]


def grid(tiles):
    return np.array([(tile.row, tile.col) for tile in tiles])


def errors(mosaic, tiles):
    shifts = mosaic.positions[["x", "y"]].to_numpy() - [(tile.x, tile.y) for tile in tiles]
    return np.abs(shifts - np.median(shifts, axis=0)).max(axis=1)


@pytest.mark.parametrize(
    ("rows", "columns", "overlap"), [(2, 2, 0.1), (1, 4, 0.2), (3, 1, 0.3), (3, 4, 0.15), (3, 3, 0.65)]
)
def test_jittered_noisy_vignetted_tiles_land_on_their_pixel(rows, columns, overlap):
    tiles = cut_tiles(texture(420, 520), rows, columns, overlap=overlap, skew=2, noise=20, vignetting=0.4)
    mosaic = stitch_tiles(images(tiles), grid=grid(tiles))
    assert errors(mosaic, tiles).max() == 0
    assert not mosaic.notes


@pytest.mark.parametrize("turn", [[[1, 0], [0, -1]], [[-1, 0], [0, 1]], [[-1, 0], [0, -1]], [[0, 1], [1, 0]]])
@pytest.mark.parametrize("by_stage", [False, True])
def test_reversed_and_swapped_axes_are_found(turn, by_stage):
    tiles = cut_tiles(texture(330, 330), 3, 3, overlap=0.2)
    places = grid(tiles) @ turn
    layout = {"stage": 96 * places[:, ::-1]} if by_stage else {"grid": places}
    assert errors(stitch_tiles(images(tiles), **layout), tiles).max() == 0


@pytest.mark.parametrize(
    ("pixel_size", "unit"), [(0.3, 0.3), (0.3, 1), (0.3, 0.0003), (None, 0.3), (None, 7)]
)
def test_stage_positions_serve_in_any_unit(pixel_size, unit):
    tiles = cut_tiles(texture(300, 420), 2, 3, overlap=0.2)
    stage = (np.array([(tile.x, tile.y) for tile in tiles]) // 6 * 6 + 5000) * unit
    assert errors(stitch_tiles(images(tiles, pixel_size=pixel_size), stage=stage), tiles).max() == 0


def test_tiles_of_unequal_size_off_any_grid():
    whole = texture(400, 400)
    boxes = np.array([[0, 0, 200, 180], [150, 40, 190, 200], [30, 150, 170, 220], [170, 200, 220, 190]])
    tiles = [Image.from_array(whole[y : y + height, x : x + width]) for x, y, width, height in boxes]
    stage = boxes[:, :2] + np.array([[0, 0], [7, -5], [-6, 4], [3, 9]])
    assert stitch_tiles(tiles, stage=stage).positions[["x", "y"]].to_numpy().tolist() == boxes[:, :2].tolist()


def test_fractions_of_a_pixel_do_not_add_up_along_a_strip():
    whole, starts = texture(120, 900), 80.4 * np.arange(10)
    tiles = [Image.from_array(ndimage.shift(whole, (0, -x), order=1)[:, :110]) for x in starts]
    mosaic = stitch_tiles(tiles, grid=[(0, column) for column in range(10)])
    assert np.abs(mosaic.positions["x"] - starts).max() < 1


def test_hot_pixels_and_dust_do_not_pull_tiles_together():
    tiles = cut_tiles(texture(300, 300), 2, 2, overlap=0.2)
    dirt = np.random.default_rng(1).random(tiles[0].pixels.shape) < 0.001
    for tile in tiles:
        tile.pixels[dirt] = 2000
        tile.pixels[60:70, 80:90] = 300
    assert errors(stitch_tiles(images(tiles), grid=grid(tiles)), tiles).max() == 0


def test_a_tile_that_slipped_far_is_found():
    whole = texture(220, 640)
    corners = [(0, 50), (110, 50), (220, 50), (330, 8), (440, 50)]
    tiles = [Image.from_array(whole[y : y + 150, x : x + 150]) for x, y in corners]
    mosaic = stitch_tiles(tiles, grid=[(0, column) for column in range(5)])
    assert mosaic.positions["y"].tolist() == [42, 42, 42, 0, 42]


@pytest.mark.parametrize("noise", [0, 5])
def test_a_blank_tile_is_inferred_and_named(noise):
    tiles = cut_tiles(texture(400, 400), 3, 3, jitter=2)
    tiles[4].pixels[:] = np.random.default_rng(0).normal(100, noise, tiles[4].pixels.shape)
    mosaic = stitch_tiles(images(tiles), grid=grid(tiles))
    assert np.delete(errors(mosaic, tiles), 4).max() == 0
    assert errors(mosaic, tiles)[4] <= 4
    assert np.flatnonzero(mosaic.positions["placement"] == "inferred").tolist() == [4]
    assert mosaic.seams["status"].isin(["empty", "rejected"]).sum() == 4
    assert "r1c1" in mosaic.notes[0]


def test_an_empty_overlap_is_listed_while_its_tiles_are_placed_through_others():
    whole = texture(300, 300)
    whole[:175, 110:190] = 1000
    tiles = cut_tiles(whole, 2, 2, overlap=0.2, vignetting=0.4)
    mosaic = stitch_tiles(images(tiles), grid=grid(tiles))
    assert errors(mosaic, tiles).max() == 0
    assert mosaic.notes == ("1 of 4 seams are doubtful: r0c0 | r0c1 (empty).",)


def test_tiles_that_meet_only_at_a_corner_are_joined_and_the_gaps_named():
    tiles = cut_tiles(texture(400, 400), 3, 3, overlap=0.3, jitter=2)
    tiles = [tile for tile in tiles if (tile.row, tile.col) not in ((0, 1), (1, 0))]
    mosaic = stitch_tiles(images(tiles), grid=grid(tiles))
    assert errors(mosaic, tiles).max() == 0
    assert "(0, 1), (1, 0)" in mosaic.notes[-1]


@pytest.mark.parametrize("whole", [texture(300, 300), np.full((300, 300), 1000, np.float32)])
def test_tiles_that_match_nowhere_go_edge_to_edge_with_a_note(whole):
    tiles = cut_tiles(whole, 3, 3, overlap=0, jitter=0, vignetting=0.4)
    mosaic = stitch_tiles(images(tiles), grid=grid(tiles))
    assert errors(mosaic, tiles).max() == 0
    assert "edge to edge" in mosaic.notes[0]


def test_a_channel_of_loud_noise_does_not_drown_a_faint_one():
    tiles = cut_tiles(np.stack([texture(300, 300) * 0, texture(300, 300) / 20]), 2, 2, noise=0.5)
    for seed, tile in enumerate(tiles):
        tile.pixels[0] = np.random.default_rng(seed).normal(5000, 500, tile.pixels.shape[1:])
    pictures = images(tiles, axes="CYX", channels=["noise", "DAPI"])
    assert errors(stitch_tiles(pictures, grid=grid(tiles)), tiles).max() == 0
    assert set(stitch_tiles(pictures, grid=grid(tiles), channel="noise").seams["status"]) == {"empty"}


@pytest.mark.parametrize("depths", [[0, 0, 0, 0], [0, 3, 1, 2]])
def test_stacks_are_placed_in_z_too(depths):
    whole = np.stack([texture(15, 200, 200, seed=seed) for seed in range(2)])
    tiles = cut_tiles(whole, 2, 2, overlap=0.25, noise=30)
    stacks = [
        Image.from_array(tile.pixels[:, z : z + 12], axes="CZYX")
        for tile, z in zip(tiles, depths, strict=True)
    ]
    mosaic = stitch_tiles(stacks, grid=grid(tiles))
    assert errors(mosaic, tiles).max() == 0
    assert mosaic.positions["z"].tolist() == depths
    assert mosaic.image.read().shape[:2] == (2, 12 + max(depths))


def test_the_order_of_tiles_does_not_matter():
    tiles = cut_tiles(texture(300, 300), 2, 3)
    forwards, backwards = (stitch_tiles(images(order), grid=grid(order)) for order in (tiles, tiles[::-1]))
    assert forwards.positions.equals(backwards.positions[::-1].reset_index(drop=True))
    assert np.array_equal(forwards.image.read(), backwards.image.read())


def test_a_confident_but_wrong_seam_is_outvoted():
    expected = 100.0 * np.array(list(np.ndindex(3, 3)))
    truth = expected + np.random.default_rng(0).integers(-4, 5, expected.shape)
    pairs = [
        (a, b) for a in range(9) for b in range(a + 1, 9) if np.abs(expected[a] - expected[b]).sum() == 100
    ]
    seams = {(a, b): Match(truth[b] - truth[a], 0.9, 20, True) for a, b in pairs}
    seams[1, 4] = Match(seams[1, 4].offset + 12, 0.99, 20, True)
    kept = consistent_seams(expected, np.array(pairs), seams)
    assert seams.keys() - kept.keys() == {(1, 4)}
    positions = place(expected, np.array(pairs), kept)
    assert positions - positions[0] == pytest.approx(truth - truth[0], abs=0.01)


@pytest.mark.parametrize(
    ("second", "layout", "message"),
    [
        (np.zeros((40, 40)), {"grid": [(0, 0), (0, 0)]}, "same place"),
        (np.zeros((40, 40)), {}, "no stage position"),
        (np.zeros((40, 40)), {"grid": [(0, 0), (0, 10**9)]}, "Check their positions"),
        (np.zeros((40, 40), np.uint8), {"grid": [(0, 0), (0, 1)]}, "pixel type"),
        (np.zeros((40, 40, 3)), {"grid": [(0, 0), (0, 1)]}, "number of channels"),
    ],
)
def test_impossible_layouts_are_refused(second, layout, message):
    with pytest.raises(InputError, match=message):
        stitch_tiles([Image.from_array(np.zeros((40, 40))), Image.from_array(second)], **layout)


@pytest.mark.parametrize("name", ["czi-tiles", "mist-tiles"])
def test_real_tiles_land_within_a_pixel_from_their_grid_alone(data, name):
    truth = pd.read_csv(data / "tiles" / name / "positions.csv")
    tiles = [Image.from_array(tifffile.imread(data / "tiles" / name / file)) for file in truth["file"]]
    shifts = stitch_tiles(tiles, grid=truth[["row", "col"]]).positions[["x", "y"]] - truth[["x", "y"]]
    assert (shifts - shifts.median()).abs().max().max() <= 1
