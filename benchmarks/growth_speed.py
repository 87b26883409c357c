"""Growing from 1,000 to 5,000 cells, against the peer floor at 10,000 cells; then a gland ten times as large.

python -m benchmarks.growth_speed [scaling]
"""

import resource
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import cellgraph as cg
from benchmarks.common import best_seconds, print_ratio
from tests.growth.shapes import disc_of_cells

STEPS = 62


def against_floor():
    from benchmarks.features_speed import RADIUS, floor_seconds
    from benchmarks.spleen import crop

    graph, start = cg.radius_graph(crop(10_000), radius=RADIUS), disc_of_cells(1000)
    job = f"1,000 to {len(cg.simulate_growth(start, steps=STEPS)[-1].cells):,} cells"
    python = best_seconds(lambda: cg.simulate_growth(start, steps=STEPS).steps, 2)
    with tempfile.TemporaryDirectory() as folder:
        start.to_frame().assign(unit="um").to_csv(table := Path(folder, "cells.csv"), index=False)
        call = [
            sys.executable,
            "-m",
            "cellgraph",
            "grow",
            table,
            f"--steps={STEPS}",
            "-o",
            Path(folder, "out"),
        ]
        command = best_seconds(partial(subprocess.run, call, check=True, capture_output=True), 1)
    floor = floor_seconds(graph, 1)
    print_ratio(f"simulate_growth, {job}", python, floor, "floor at 10,000")
    print_ratio(f"cellgraph grow, {job}, with its report", command, floor, "floor at 10,000")


def scaling():
    cg.simulate_growth(disc_of_cells(100), steps=2)
    for count in (1000, 10_000):
        seconds = best_seconds(partial(cg.simulate_growth, disc_of_cells(count), steps=STEPS), 1)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
            2**30 if sys.platform == "darwin" else 2**20
        )
        print(f"From {count:,} cells, {STEPS} steps: {seconds:.3g} s, peak memory {peak:.2f} GiB")


if __name__ == "__main__":
    scaling() if sys.argv[1:] == ["scaling"] else against_floor()
