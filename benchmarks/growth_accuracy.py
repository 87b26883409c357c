"""The cleft detector, the rules of a step, the effect of EGF and the fit of the rates, all on simulated data.

python -m benchmarks.growth_accuracy [clefts] [rules] [egf] [fit]
"""

import sys

import numpy as np
import pandas as pd

import cellgraph as cg
from cellgraph.synthetic import simulate_gland
from tests.growth.rules import step_measures
from tests.growth.shapes import as_mask, berries, disc_of_cells, noisy_ellipse, rose


def lobed_shapes(random, count):
    for _ in range(count // 2):
        yield rose(int(random.integers(3, 11)), random.uniform(0.3, 0.45), random.uniform(0, 7))
        buds = int(random.integers(4, 8))
        angles = (np.arange(buds) + random.uniform(-0.08, 0.08, buds)) * 2 * np.pi / buds
        yield berries(angles, 70 * np.sin(np.pi / buds) * random.uniform(1.15, 1.3, buds))


def clefts():
    random = np.random.default_rng(200)
    shapes = list(lobed_shapes(random, 100))
    ways = {
        "points": cg.find_clefts,
        "mask, 600 pixels wide": lambda outline: cg.find_clefts(as_mask(outline, 0.5), pixel_size=0.5),
        "mask, 300 pixels wide": lambda outline: cg.find_clefts(as_mask(outline)),
    }
    for name, find in ways.items():
        pairs = [(np.sort(find(outline)["depth"]), np.sort(depths)) for outline, depths in shapes]
        errors = np.concatenate([abs(found / true - 1) for found, true in pairs if len(found) == len(true)])
        print(
            f"{name}: {len(errors)} of {sum(len(true) for _, true in pairs)} clefts in shapes counted rightly; depth "
            f"error mean {errors.mean():.1%}, worst {errors.max():.1%}, {np.mean(errors <= 0.05):.1%} within 5%"
        )
    for jitter in (0.005, 0.01, 0.02, 0.03):
        false = sum(
            len(cg.find_clefts(noisy_ellipse(100 + seed, jitter, 1 + seed % 3))) for seed in range(100)
        )
        print(f"100 ellipses with jitter of {jitter:.1%} of the radius: {false} clefts")


def lobed_gland(seed):
    gland = simulate_gland(seed)
    return cg.Tissue(gland.cells, gland.image, masks={"epithelium": gland.mask})


def rules():
    starts = {
        "even": lambda seed: disc_of_cells(600, seed),
        "scattered": lambda seed: disc_of_cells(600, seed, scattered=True),
        "lobed": lobed_gland,
    }
    for name, start in starts.items():
        runs = [
            cg.simulate_growth(start(100 + seed), steps=40, egf=egf, seed=seed)
            for seed, egf in enumerate((0.5, 1, 2))
        ]
        print(
            name, pd.concat(map(step_measures, runs)).astype(float).agg(["min", "max"]).T.round(3), sep="\n"
        )


def egf():
    ends = {
        (level, seed): cg.simulate_growth(
            disc_of_cells(500, 100 + seed), steps=20, egf=level, seed=seed
        ).steps.iloc[-1]
        for level in (0.5, 1, 2)
        for seed in range(20)
    }
    table = pd.DataFrame(ends).T[["cells", "buds", "mean_cleft_depth"]].astype(float)
    print(table.groupby(level=0).agg(["mean", "std"]).round(1))
    print("Seeds in which EGF 2 is above EGF 0.5:", (table.loc[2] > table.loc[0.5]).sum().to_dict())


def fit():
    random = np.random.default_rng(100)
    for seed in range(12):
        start = (disc_of_cells(600, 100 + seed), lobed_gland(100 + seed))[seed % 2]
        true = {"mitosis_rate": random.uniform(0.015, 0.05), "cleft_rate": random.uniform(1.5, 6)}
        series, cells_only = cg.simulate_growth(start, steps=15, seed=100 + seed, **true), seed % 4 > 1
        seen = {step: series[step].cells if cells_only and step else series[step] for step in (0, 5, 10, 15)}
        found = cg.fit_growth(seen.pop(0), seen)
        parts = [
            f"{name} {value:.3g} off by {getattr(found, name) / value - 1:+.0%}"
            + ("" if name in found.intervals else " (not fitted)")
            + (
                " (outside its interval)"
                if np.digitize(value, found.intervals.get(name, (0, np.inf))) != 1
                else ""
            )
            for name, value in true.items()
        ]
        print(
            ("disc", "lobed")[seed % 2],
            "cells only:" if cells_only else "outlines:",
            "; ".join(parts),
            flush=True,
        )


if __name__ == "__main__":
    for part in sys.argv[1:] or ["clefts", "rules", "egf", "fit"]:
        globals()[part]()
