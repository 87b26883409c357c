"""From simulated cultures over time, and sections of the real tissue, to the coupled-factorisation reports.

Run: python examples/cultures_and_sections.py OUTPUT_FOLDER

Cells start evenly spread in a gel and gather into clusters, cancer cells into looser ones. The sections are
as gathered as a culture is at 24 hours, so that is the time which `project` should find. Both are measured in 2D.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import cellgraph as cg

HOURS = (0, 4, 10, 24, 72, 168)
LIKE_THE_TISSUE = 24
CLUSTER_WIDTH = {"healthy": 22, "cancer": 42}
FIELD = 900


def simulate(random, label, hours):
    gathered = hours / (hours + 16)
    count = random.poisson(1000 + 560 * gathered)
    points = random.uniform(0, FIELD, (count, 2))
    centres = random.uniform(0, FIELD, (56, 2))
    moved = random.random(count) < gathered
    offsets = random.normal(0, CLUSTER_WIDTH[label], (moved.sum(), 2))
    points[moved] = (centres[random.integers(len(centres), size=moved.sum())] + offsets) % FIELD
    return cg.Cells(points, unit="um")


def measured(random, sheet, hours):
    rows = [
        cg.measure(cg.radius_graph(simulate(random, label, age), radius=25))
        for label, age in zip(sheet["label"], hours, strict=True)
    ]
    return pd.DataFrame(rows).reset_index(drop=True).assign(sample=sheet["sample"], unit="um")


def main(folder, replicates=5, patients=12):
    random = np.random.default_rng(0)
    cultures = pd.DataFrame(
        [
            (f"{label}-{replicate}-{hours}h", label, replicate, hours)
            for label in CLUSTER_WIDTH
            for replicate in range(1, replicates + 1)
            for hours in HOURS
        ],
        columns=["sample", "label", "replicate", "hours"],
    )
    sections = pd.DataFrame(
        [(f"{label}-{n}", label, f"{label} patient {n}") for label in CLUSTER_WIDTH for n in range(patients)],
        columns=["sample", "label", "patient"],
    )
    inputs = {
        "source": measured(random, cultures, cultures["hours"]),
        "samples": cultures,
        "matrix": measured(random, sections, LIKE_THE_TISSUE * random.lognormal(0, 0.3, len(sections))),
        "matrix_samples": sections,
        "series": "label,replicate",
        "features": "coupled-paper",
    }
    coupled = cg.tensor("couple", output=folder / "coupled", rank=2, **inputs)
    projected = cg.tensor("project", output=folder / "projected", **inputs)
    print(coupled.answer, projected.answer, f"The reports are in {folder}.", sep="\n\n")
    return coupled, projected


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "cultures-and-sections"))
