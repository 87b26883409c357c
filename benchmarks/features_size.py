"""Can a classifier tell a small crop of a tissue from a large one? With the defaults, it should not.

The spleen is cut into 36 places. Each gives a crop of 1,000 cells and one of 4,000.
"""

import logging

import numpy as np
import pandas as pd

import cellgraph as cg
from benchmarks.spleen import crop

SIDE = 6
SIZES = (1000, 4000)
SPLITS = 6


def measured_crops(types=True):
    places = (np.array(list(np.ndindex(SIDE, SIDE))) + 0.5) / SIDE
    sheet = pd.DataFrame(
        [(f"{place}-{size}", size, place) for place in range(len(places)) for size in SIZES],
        columns=["sample", "label", "patient"],
    )
    crops = [
        crop(size, places[place]).to_frame().assign(sample=sample, unit="um")
        for sample, size, place in sheet.itertuples(index=False)
    ]
    return cg.feature_table(pd.concat(crops).drop(columns=[] if types else "cell_type")), sheet


def accuracy(table, sheet, **options):
    table = table[table["sample"].isin(sheet["sample"])]
    return cg.classify(table, samples=sheet, permutations=0, **options).summary()["balanced_accuracy"]


def report(table, sheet):
    random, scores = np.random.default_rng(0), []
    for _ in range(SPLITS):
        size_at = random.permutation(np.resize(SIZES, SIDE**2))
        scores.append(accuracy(table, sheet[sheet["label"] == size_at[sheet["patient"]]]))
    print(f"One size from each place, {SPLITS} draws: mean {np.mean(scores):.2f}, highest {max(scores):.2f}")
    print(f"Both sizes from each place: {accuracy(table, sheet):.2f}")
    print(f"The same with --whole-organ: {accuracy(table, sheet, whole_organ=True):.2f}")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for types in (False, True):
        print("With cell types" if types else "Without cell types")
        report(*measured_crops(types))
