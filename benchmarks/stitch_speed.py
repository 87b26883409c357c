"""Speed of stitching beside m2stitch, and the memory of `cellgraph stitch` on a large grid.

    python -m benchmarks.stitch_speed --peer PYTHON   # 4 × 4 tiles of 1,024 px; PYTHON has m2stitch
    python -m benchmarks.stitch_speed --memory        # 10 × 10 tiles of 2,048 px

m2stitch needs older libraries than we do, so it runs in an environment of its own. It only finds positions, so
that is what is timed, with the tiles in memory and the imports done.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import imagecodecs
import numpy as np
import pandas as pd
import tifffile

from benchmarks.common import best_seconds, data_folder, print_ratio
from benchmarks.processes import run_cellgraph
from cellgraph import Image
from cellgraph.imaging.stitching import stitch_tiles

OVERLAP, JITTER, PATCH = 0.1, 8, 512
PEER = """
import json, sys, time, m2stitch, numpy as np
data = np.load(sys.argv[1])
tiles, rows, columns = data["tiles"], *data["grid"].T
start = time.perf_counter()
found = m2stitch.stitch_images(tiles, rows, columns, row_col_transpose=False, ncc_threshold=0.1)[0]
print(json.dumps([time.perf_counter() - start, found[["x_pos", "y_pos"]].to_numpy(float).tolist()]))
"""


def tiles_of(count, side):
    """Noisy 16-bit tiles, each with its grid place and true (x, y), cut from a patchwork of real H&E."""
    folder, random = data_folder() / "cohorts" / "ucsb-breast", np.random.default_rng(0)
    files = pd.read_csv(folder / "samples.csv")["file"]
    patches = [imagecodecs.imread(folder / file)[:PATCH, :PATCH, 1] for file in files]
    step = round(side * (1 - OVERLAP))
    across = -(-(count * step + side) // PATCH)
    picks = random.integers(len(patches), size=(across, across))
    whole = np.block([[np.rot90(patches[n], random.integers(4)) for n in row] for row in picks])
    for place in np.ndindex(count, count):
        y, x = step * np.array(place) + random.integers(0, 2 * JITTER + 1, 2)
        noise = random.integers(500, 564, (side, side), np.uint16)
        yield whole[y : y + side, x : x + side] * np.uint16(16) + noise, place, (x, y)


def placed(positions, truth):
    shifts = np.subtract(positions, truth)
    return f"{(abs(shifts - np.median(shifts, axis=0)).max(axis=1) <= 1).sum()} of {len(truth)}"


def speed(python, folder):
    tiles, grid, truth = zip(*tiles_of(4, 1024), strict=True)
    images = [Image.from_array(tile) for tile in tiles]
    ours = stitch_tiles(images, grid=grid).positions[["x", "y"]].to_numpy()
    seconds = best_seconds(lambda: stitch_tiles(images, grid=grid))
    np.savez(folder / "tiles.npz", tiles=tiles, grid=grid)
    output = subprocess.run(
        [python, "-c", PEER, folder / "tiles.npz"], capture_output=True, check=True
    ).stdout
    peer_seconds, theirs = json.loads(output)
    print_ratio("Placing 16 tiles of 1,024 px", seconds, peer_seconds, "m2stitch")
    print(f"Within 1 px: cellgraph {placed(ours, truth)}, m2stitch {placed(theirs, truth)}")


def memory(folder):
    rows = []
    for number, (tile, place, truth) in enumerate(tiles_of(10, 2048)):
        tifffile.imwrite(folder / f"{number}.tif", tile)
        rows.append((f"{number}.tif", *place, truth))
    layout = pd.DataFrame(rows, columns=["file", "row", "col", "truth"])
    layout.drop(columns="truth").to_csv(folder / "layout.csv", index=False)
    seconds, gigabytes = run_cellgraph("stitch", folder / "layout.csv", "-o", folder / "mosaic.ome.tif")
    positions = pd.read_csv(folder / "mosaic.positions.csv")[["x", "y"]].to_numpy()
    right = placed(positions, layout["truth"].tolist())
    print(f"100 tiles of 2,048 px: {seconds:.0f} processor seconds, {gigabytes:.2f} GB, {right} within 1 px")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", default=sys.executable)
    parser.add_argument("--memory", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        memory(Path(name)) if arguments.memory else speed(arguments.peer, Path(name))
