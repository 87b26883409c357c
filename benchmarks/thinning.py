"""Does `compare` tell composition from architecture, in real tissue?

Square crops of a spleen are split at random into two groups. In one, a cell type is thinned at random,
which changes the composition alone; or it trades places with other cells, which changes the arrangement alone.
"""

import logging

import numpy as np
import pandas as pd

import cellgraph as cg
from benchmarks.common import data_folder
from cellgraph.pipeline import feature_table

SIDE = 480
SPLITS = 10
CHANGES = [
    ("thinned to 50%", "Neutrophils/Monocytes", 0.5),
    ("thinned to 30%", "Sinusoidal cells", 0.3),
    ("thinned to 30%", "Fol B cells", 0.3),
    ("scattered", "Sinusoidal cells", None),
]


def crops():
    cells = pd.read_parquet(data_folder() / "spleen" / "cells.parquet")
    places = ((cells[["x", "y"]] - cells[["x", "y"]].min()) // SIDE).astype(int)
    cells["sample"] = places["x"].astype(str) + "-" + places["y"].astype(str)
    return cells[(places < 7).all(axis=1)].assign(unit="um")


def changed(cells, name, kept, random):
    own = cells["cell_type"] == name
    if kept is not None:
        return cells[~own | (random.random(len(cells)) < kept)]
    moved = own | (random.random(len(cells)) < 0.5)
    cells = cells.copy()
    types = cells[moved].groupby("sample")["cell_type"]
    cells.loc[moved, "cell_type"] = types.transform(lambda column: random.permutation(column.to_numpy()))
    return cells


def measure(cells):
    return feature_table(cells, radius=20, families="global,interior,windows,density,composition,mixing")


def findings(before, after, random):
    samples = random.permutation(before["sample"].unique())
    sheet = pd.DataFrame({"sample": samples, "label": np.resize(["control", "changed"], len(samples))})
    control = sheet["sample"][sheet["label"] == "control"]
    table = pd.concat([before[before["sample"].isin(control)], after[~after["sample"].isin(control)]])
    return cg.compare(table, samples=sheet)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    random, cells = np.random.default_rng(0), crops()
    before = measure(cells)
    for change, name, kept in CHANGES:
        after = measure(changed(cells, name, kept, random))
        counts = pd.DataFrame([findings(before, after, random).counts for _ in range(SPLITS)])
        found = (counts > 0).sum()
        print(
            f"{name} {change}: of {SPLITS} splits, composition in {found['composition']} and architecture in "
            f"{found['architecture']}; {counts['follows density'].mean():.0f} features follow density",
            flush=True,
        )
