"""How many tiles land within 1 px, on real tile sets and on grids cut from real images.

Usage: python -m benchmarks.stitch_accuracy [SEED [GRIDS_PER_SET]]
"""

import sys

import imagecodecs
import numpy as np
import pandas as pd
from scipy import ndimage

from benchmarks.common import data_folder
from cellgraph import Image
from cellgraph.imaging.stitching import stitch_tiles
from cellgraph.imaging.stitching.matching import overlap
from cellgraph.imaging.stitching.placement import pieces
from cellgraph.synthetic import cut_tiles

SOURCES = ("nuclei/dsb2018", "nuclei/bsst265", "nuclei/tnbc", "cohorts/ucsb-breast")
CAMERA_OFFSET = 1000


def errors(positions, truth, anchors):
    """Each tile's distance from its true place along the worse axis, once the anchors' common shift is gone."""
    shifts = positions[["x", "y"]].to_numpy() - truth
    return np.abs(shifts - np.median(shifts[anchors], axis=0)).max(axis=1)


def real_tile_sets(data):
    for name in ("czi-tiles", "mist-tiles"):
        truth = pd.read_csv(data / "tiles" / name / "positions.csv")
        tiles = [Image.from_array(imagecodecs.imread(data / "tiles" / name / file)) for file in truth["file"]]
        mosaic = stitch_tiles(tiles, grid=truth[["row", "col"]])
        error = errors(mosaic.positions, truth[["x", "y"]].to_numpy(), slice(None))
        print(f"{name}: {(error <= 1).sum()} of {len(error)} tiles within 1 px, worst {error.max():g} px")


def joined_by_content(clean, noise):
    """The largest set of tiles that is joined by overlaps whose detail stands clear of the noise."""
    seams = []
    for first, second in zip(*np.triu_indices(len(clean), 1), strict=True):
        one, other = clean[first], clean[second]
        if abs(one.row - other.row) + abs(one.col - other.col) == 1:
            shared = overlap(one.pixels, other.pixels, np.array([other.y - one.y, other.x - one.x]))[0].mean(
                axis=0
            )
            if min(shared.shape) >= 4:
                detail = ndimage.gaussian_filter(shared, 1) - ndimage.gaussian_filter(shared, 4)
                if (np.abs(detail) > 1.5 * noise).sum() >= 50:
                    seams.append((first, second))
    piece = pieces(len(clean), seams)
    return (piece == np.bincount(piece).argmax()) & bool(seams)


def cut_grid(path, random):
    """Counts of tiles: all, with content, those within 1 px, and those called measured that are not."""
    pixels = np.atleast_3d(imagecodecs.imread(path))[..., :3].transpose(2, 0, 1).astype(np.float32)
    pixels *= 255 / pixels.max()
    rows, columns = (int(random.integers(2, max(2, min(5, side // 140)) + 1)) for side in pixels.shape[1:])
    cut = {
        "overlap": random.uniform(0.12, 0.3),
        "jitter": int(random.integers(2, 7)),
        "skew": int(random.integers(0, 4)),
        "seed": int(random.integers(2**31)),
    }
    noise = random.uniform(1, 8)
    tiles = cut_tiles(pixels, rows, columns, noise=noise, vignetting=random.uniform(0.1, 0.5), **cut)
    # With the same seed, the positions and the draws of noise repeat.
    content = joined_by_content(cut_tiles(pixels, rows, columns, noise=0, vignetting=0, **cut), noise)
    images = [Image.from_array((tile.pixels + CAMERA_OFFSET).astype(np.uint16), axes="CYX") for tile in tiles]
    positions = stitch_tiles(images, grid=[(tile.row, tile.col) for tile in tiles]).positions
    truth = np.array([(tile.x, tile.y) for tile in tiles])
    measured = (positions["placement"] == "measured").to_numpy()
    placed = (errors(positions, truth, content) <= 1)[content].sum() if content.any() else 0
    wrong = (errors(positions, truth, measured) > 1)[measured].sum() if measured.any() else 0
    return len(tiles), content.sum(), placed, wrong


def main(seed=0, grids=50):
    data, random = data_folder(), np.random.default_rng(seed)
    real_tile_sets(data)
    for source in SOURCES:
        sheet = pd.read_csv(data / source / "samples.csv")
        files = sheet["file"][sheet["split"] != "validation"] if "split" in sheet else sheet["file"]
        counts = [cut_grid(data / source / file, random) for file in random.choice(files, grids)]
        tiles, content, placed, wrong = np.sum(counts, axis=0)
        print(
            f"{source}: {grids} grids, {tiles} tiles; {placed} of {content} with content within 1 px; "
            f"{wrong} called measured but further off"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
