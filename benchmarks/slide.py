"""Memory, speed and seams of `cellgraph segment` on a slide of real H&E tiles with no glass to skip.

    python -m benchmarks.slide [--side 32768] [--method watershed]

Speeds are in processor seconds, so they do not depend on the number of cores.
"""

import argparse
import tempfile
import time
from pathlib import Path

import imagecodecs
import numpy as np
import pandas as pd
import tifffile
from PIL import Image
from scipy.spatial import KDTree

import cellgraph as cg
from benchmarks.common import data_folder
from benchmarks.processes import run_cellgraph
from cellgraph.imaging import segment_image
from cellgraph.settings.segmentation import SegmentSettings

TILE, PIXEL_SIZE = 512, 0.25


def write_slide(path, tiles, count):
    """A pyramidal JPEG TIFF of `count` by `count` tiles, drawn at random."""
    picks = np.random.default_rng(0).integers(len(tiles), size=(count, count))
    encoded = [imagecodecs.jpeg8_encode(tile, level=90) for tile in tiles]
    layout = {"tile": (TILE, TILE), "compression": "jpeg", "photometric": "rgb"}
    scale = {"resolution": (1e4 / PIXEL_SIZE,) * 2, "resolutionunit": "CENTIMETER"}
    with tifffile.TiffWriter(path, bigtiff=True) as file:
        shape = (count * TILE, count * TILE, 3)
        file.write((encoded[n] for n in picks.flat), shape=shape, dtype="u1", subifds=2, **layout, **scale)
        for factor in (4, 16):
            small = np.array([Image.fromarray(tile).reduce(factor) for tile in tiles])
            file.write(np.vstack([np.hstack(small[row]) for row in picks]), subfiletype=1, **layout)


def processor_seconds(function):
    start = time.process_time()
    function()
    return time.process_time() - start


def agreement(image, method):
    """The share of nuclei that lie within a pixel of each other in one piece and in about 25 tiles."""
    whole, tiled = (
        segment_image(image, SegmentSettings(method=method), tile_pixels=pixels).cells.points
        for pixels in (2**30, 1100**2)
    )
    return np.count_nonzero(KDTree(whole).query(tiled)[0] < PIXEL_SIZE) / max(len(whole), len(tiled))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=32768)
    parser.add_argument("--method", default="auto")
    side, method = vars(parser.parse_args()).values()
    source = data_folder() / "nuclei" / "tnbc"
    files = [source / name for name in pd.read_csv(source / "samples.csv")["file"]]
    tiles = [np.asarray(Image.open(file)) for file in files]
    with tempfile.TemporaryDirectory() as name:
        slide, part = Path(name) / "slide.tif", Path(name) / "part.tif"
        write_slide(part, tiles, 7)
        print(f"Tiled and whole agree on {agreement(cg.io.read_images(part)[0], method):.2%}", flush=True)
        options = {"method": method, "pixel_size": PIXEL_SIZE}
        small = processor_seconds(lambda: [cg.find_cells(file, **options) for file in files])
        medium = processor_seconds(lambda: cg.find_cells(part, **options))
        write_slide(slide, tiles, side // TILE)
        seconds, gigabytes = run_cellgraph("segment", slide, "-o", slide.with_suffix(""), "--method", method)
    rates = np.array([side**2 / seconds, len(files) * TILE**2 / small, (7 * TILE) ** 2 / medium]) / 1e6
    print(
        f"{side**2 / 1e9:.2f} gigapixels in {seconds:.0f} s and {gigabytes:.2f} GB: {rates[0]:.1f} megapixels "
        f"a second, against {rates[1]:.1f} for the tiles as files and {rates[2]:.1f} for 3,584² pixels"
    )
