"""Every command from start-up to its last file, on a real input and on ten times as much, with its peak memory.

The baseline is a Python script that only imports pandas and reads the same files.

    python -m benchmarks.commands [COMMAND ...]
"""

import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile
from PIL import Image

from benchmarks.common import best_seconds, data_folder
from benchmarks.processes import run_cellgraph
from benchmarks.spleen import crop
from cellgraph.synthetic import cut_tiles

READ_ONLY = """
import sys, pandas
from imageio.v3 import imread
for name in sys.argv[1:]:
    {"csv": pandas.read_csv, "parquet": pandas.read_parquet}.get(name.rpartition(".")[2], imread)(name)
"""


def sheet_of(folder, name, rows, source):
    """A sheet of these rows, and the files that it names."""
    rows = rows.assign(file=[source / file for file in rows["file"]])
    rows.to_csv(folder / name, index=False)
    return folder / name, list(rows["file"])


def tiles_of(folder, images, rows, cols):
    """Tiles of about 500 pixels, cut from real images laid side by side."""
    pixels = np.vstack([np.asarray(Image.open(file))[:, :, 0] for file in images[: 1 + rows * cols // 4]])
    tiles = cut_tiles(pixels[np.newaxis], rows, cols)
    layout = pd.DataFrame(
        [(f"t{n}.tif", t.row, t.col) for n, t in enumerate(tiles)], columns=["file", "row", "col"]
    )
    for file, tile in zip(layout["file"], tiles, strict=True):
        tifffile.imwrite(folder / file, tile.pixels[0])
    return sheet_of(folder, "layout.csv", layout, folder)


def jobs(folder, times):
    """The input's size, the files that are read, and the command. Some use what earlier ones wrote."""
    data, spleen, bud = data_folder(), folder / "spleen.csv", folder / "bud.csv"
    crop(10_000 * times, (0.45, 0.55)).to_frame().assign(unit="um").to_csv(spleen, index=False)
    crop(300 * times).to_frame()[["x", "y"]].to_csv(bud, index=False)
    cells = f"{10_000 * times:,} cells"
    yield cells, [spleen], ["info", spleen]
    yield cells, [spleen], ["graph", spleen, "--radius", 15, "-o", folder / "edges.csv"]
    yield cells, [spleen], ["features", spleen, "--radius", 15, "-o", folder / "features.csv"]
    yield f"{300 * times:,} cells", [bud], ["grow", bud, "--steps", 10, "-o", folder / "grow"]

    breast = data / "cohorts" / "ucsb-breast"
    sheet, images = sheet_of(folder, "breast.csv", pd.read_csv(breast / "samples.csv")[: 5 * times], breast)
    yield f"{len(images)} H&E images", images, ["segment", sheet, "-o", folder / "segment"]
    sheet, tiles = tiles_of(folder, images, 2 * times, 2)
    yield f"{len(tiles)} tiles", tiles, ["stitch", sheet, "-o", folder / "mosaic.ome.tif"]
    source = data / "embryos" / "bdgp-images"
    sheet, images = sheet_of(folder, "genes.csv", pd.read_csv(source / "images.csv")[:: 10 // times], source)
    yield f"{len(images)} images", images, ["embryos", sheet, "-o", folder / "embryos"]
    spheroid, stacks = tifffile.imread(data / "spheroid" / "channel_405.tif"), []
    for number in range(times):
        stacks.append(folder / f"spheroid{number}.tif")
        tifffile.imwrite(stacks[-1], np.roll(spheroid, number, axis=0), metadata={"axes": "ZYX"})
    yield f"{times} spheroids", stacks, ["acini", *stacks, "-o", folder / "acini"]

    colon, sheet, study = data / "cohorts" / "schuerch2020-crc", folder / "cores.csv", folder / "run"
    rows, table = pd.read_csv(colon / "samples.csv")[:: 10 // times], pd.read_parquet(colon / "cells.parquet")
    rows.to_csv(sheet, index=False)
    table[table["sample"].isin(rows["sample"])].to_parquet(cores := folder / "cores.parquet")
    size, features = f"{len(rows)} cores", study / "features.csv"
    yield size, [cores], ["run", sheet, "--cells", cores, "-o", study]
    for command in (["classify"], ["compare"], ["correlate"], ["tensor", "tucker"]):
        yield size, [features], [*command, features, "--samples", sheet, "-o", folder / command[0]]
    yield size, [features], ["predict", study, features, "-o", folder / "predictions.csv"]
    (folder / "draft").mkdir()
    for file in images:
        shutil.copy(file, folder / "draft")
    yield f"{len(images)} images", [], ["init", folder / "draft"]


def timed(arguments):
    costs = []
    seconds = best_seconds(lambda: costs.append(run_cellgraph(*map(str, arguments))), 1)
    return seconds, costs[0][1]


if __name__ == "__main__":
    print(f"--help: {min(timed(['--help'])[0] for _ in range(5)):.2f} s")
    for times in (1, 10):
        with tempfile.TemporaryDirectory() as scratch:
            for size, files, arguments in jobs(Path(scratch), times):
                if arguments[0] in (sys.argv[1:] or arguments):
                    seconds, gigabytes = timed(arguments)
                    reading = partial(subprocess.run, [sys.executable, "-c", READ_ONLY, *files], check=True)
                    cost = f"{seconds:.1f} s, {gigabytes:.2f} GB; baseline {best_seconds(reading, 1):.1f} s"
                    print(f"{arguments[0]}, {size}: {cost}", flush=True)
