"""How many simulated acini are found one to one, and how well their nuclei are counted.

python -m benchmarks.acini_accuracy [--seed N] [--fields N] [CONDITION ...]
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from cellgraph.acini import measure_acini
from cellgraph.synthetic import simulate_acini
from cellgraph.synthetic.acini import GRADES

CONDITIONS = {
    "default": {},
    "crowded": {"count": 9, "touching": 0.9},
    "noisy": {"photons": 6, "background": 0.4, "fading": 0.7},
    "weak-markers": {"markers": 0.15},
    "no-markers": {"markers": 0},
    "packed-nuclei": {"packing": 0.95},
    "coarse": {"spacing": (3, 1.3, 1.3), "blur": (2, 0.7, 0.7)},
    "fine": {"spacing": (1, 0.4, 0.4), "size": (56, 140, 140), "count": 3, "photons": 12},
    "thin-stack": {"size": (24, 240, 240)},
    "small": {"radius": (12, 16), "size": (45, 160, 160), "nucleus_diameter": 5.5},
    "large": {
        "radius": (30, 48),
        "size": (110, 260, 260),
        "spacing": (2, 1.2, 1.2),
        "count": 4,
        "nucleus_diameter": 9,
    },
    "no-scale": {},
}


def matches(field, found):
    """A row per true acinus, with the measured one that is its own.

    That one lies more than 70% inside it, and holds more than 80% of all that was found inside it.
    """
    labels, count = found.labels.astype(int), len(field.truth)
    overlap = np.zeros((count + 1, labels.max() + 2))
    np.add.at(overlap, (field.labels.ravel(), labels.ravel()), 1)
    shared = overlap[1:, 1:]
    inside = shared > 0.7 * overlap[:, 1:].sum(axis=0)
    paired = inside & (shared > 0.8 * shared.sum(axis=1, keepdims=True))
    best = np.where(paired.any(axis=1), paired.argmax(axis=1) + 1, 0)
    measured = found.table.set_index("acinus").reindex(best).reset_index()
    return field.truth.join(measured[["nuclei", "volume"]].add_prefix("found_"))


def score(condition, seeds):
    tables, reported = [], 0
    for seed in seeds:
        field = simulate_acini(list(GRADES)[seed % 3], seed=seed, **CONDITIONS[condition])
        image = replace(field.image, pixel_size=None) if condition == "no-scale" else field.image
        found = measure_acini(image)
        tables.append(matches(field, found))
        reported += len(found.table)
    table = pd.concat(tables).astype(float)
    matched = table.dropna(subset="found_nuclei")
    error = (matched["found_nuclei"] / matched["nuclei"] - 1).abs()
    volume = np.nan if condition == "no-scale" else (matched["found_volume"] / matched["volume"]).mean()
    return (
        f"{condition:14} {len(matched)} of {len(table)} found, {reported - len(matched)} false; nuclei: mean error "
        f"{error.mean():.1%}, {(error <= 0.1).mean():.0%} within 10%; volume {volume:.2f} of the true one"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("conditions", nargs="*", default=list(CONDITIONS))
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--fields", type=int, default=6)
    arguments = parser.parse_args()
    for name in arguments.conditions:
        first = arguments.seed + 100 * list(CONDITIONS).index(name)
        print(score(name, range(first, first + arguments.fields)), flush=True)
