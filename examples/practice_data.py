"""Write a small simulated study for a tutorial: python examples/practice_data.py {he,multiplexed,stacks} FOLDER"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import PIL.Image
import tifffile
from scipy import ndimage

from cellgraph import synthetic

HAEMATOXYLIN, EOSIN = np.array([0.65, 0.70, 0.29]), np.array([0.07, 0.99, 0.11])


def he(folder, per_group=6):
    """A folder of PNG files per label."""
    for label in ("normal", "tumour"):
        (folder / label).mkdir(parents=True)
        for number in range(per_group):
            gland = synthetic.simulate_gland(number, treated=label == "tumour", cells=300, effect=2)
            nuclei, cytoplasm = gland.image.read()[..., np.newaxis] / 255
            density = 2.6 * nuclei * HAEMATOXYLIN + (0.25 + 0.5 * cytoplasm) * EOSIN
            pixels = (250 * np.exp(-density)).astype(np.uint8)
            PIL.Image.fromarray(pixels).save(folder / label / f"{label}_{number + 1}.png")


def multiplexed(folder, patients=16, cells=400):
    """One table of typed cells, two cores per patient. In responders, T cells enter the tumour."""
    random, cores = np.random.default_rng(0), []
    for patient in range(patients):
        responds = patient % 2 == 1
        infiltration = np.clip(random.normal(0.6 if responds else 0.2, 0.15), 0.02, 1)
        for core in (1, 2):
            x, y = random.uniform(0, 250, (2, cells))
            phase = random.uniform(0, 2 * np.pi, 2)
            in_tumour = np.sin(x / 30 + phase[0]) + np.sin(y / 30 + phase[1]) > 0
            is_t_cell = random.random(cells) < 0.5 * np.where(in_tumour, infiltration, 1 - infiltration)
            types = np.select([is_t_cell, in_tumour], ["T cell", "tumour"], "stroma")
            about = {"patient": f"P{patient + 1:02}", "core": core, "response": "yes" if responds else "no"}
            cores.append(pd.DataFrame({**about, "X_um": x, "Y_um": y, "phenotype": types}))
    folder.mkdir(parents=True)
    pd.concat(cores).to_csv(folder / "cells.csv", index=False, float_format="%.2f")


def stacks(folder, per_group=4, depth=7):
    """Two tiles per gland, each a two-channel z-stack of a gently curved sheet of cells, and their sheet."""
    folder.mkdir(parents=True)
    rows = []
    for label in ("control", "treated"):
        for number in range(per_group):
            plane = synthetic.simulate_gland(
                number, treated=label == "treated", cells=300, effect=2
            ).image.read()
            height = ndimage.zoom([[2.0, 3], [3, 4]], np.array(plane.shape[1:]) / 2, order=1)
            focus = np.exp(-((np.arange(depth)[:, None, None] - height) ** 2) / 3)
            stack = (plane[:, np.newaxis] * focus).astype(np.uint8)
            for tile in synthetic.cut_tiles(stack, 1, 2, overlap=0.2, seed=number):
                name = f"{label}_{number + 1}"
                file = f"{name}_tile{tile.col}.ome.tif"
                sizes = {"PhysicalSizeX": 0.7, "PhysicalSizeY": 0.7, "PhysicalSizeZ": 2.0}
                about = {"axes": "CZYX", "Channel": {"Name": ["DAPI", "E-cadherin"]}, **sizes}
                tifffile.imwrite(folder / file, tile.pixels, metadata=about)
                rows.append({"file": file, "sample": name, "row": tile.row, "col": tile.col, "label": label})
    pd.DataFrame(rows).to_csv(folder / "samples.csv", index=False)


if __name__ == "__main__":
    studies = {"he": he, "multiplexed": multiplexed, "stacks": stacks}
    if len(sys.argv) != 3 or sys.argv[1] not in studies:
        sys.exit(__doc__)
    studies[sys.argv[1]](Path(sys.argv[2]))
