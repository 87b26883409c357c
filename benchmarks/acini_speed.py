"""A 1,000 × 1,000 × 40 stack of three channels through `cellgraph acini`, beside plain scikit-image and scipy.

Each runs as a process of its own, from the file, so that start-up counts and its peak memory is known.

python -m benchmarks.acini_speed [FOLDER]     # a folder keeps the simulated stack for the next run
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from multiprocessing import get_context
from pathlib import Path

from benchmarks.common import print_ratio

SPACING, DIAMETER = (1.5, 0.5, 0.5), 7.0


def simulate(path, side, count):
    from cellgraph.io import write_image
    from cellgraph.synthetic import simulate_acini

    field = simulate_acini("noninvasive", count=count, size=(60, side, side), spacing=SPACING, seed=500)
    write_image(path, field.image)
    print(f"Simulated {len(field.truth)} acini.", flush=True)


def timed(name, *arguments):
    start = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", *map(str, arguments)], stdout=subprocess.PIPE, text=True
    )
    said = process.stdout.read().partition("\n")[0]
    _, status, usage = os.wait4(process.pid, 0)
    seconds, peak = (
        time.perf_counter() - start,
        usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024),
    )
    if status:
        sys.exit(f"{name} failed.")
    print(
        f"{name}: {usage.ru_utime + usage.ru_stime:.1f} s of processor time, peak {peak:.2f} GB. {said}",
        flush=True,
    )
    return seconds


def main(folder):
    small, large, output = folder / "small.ome.tif", folder / "large.ome.tif", folder / "acini-speed-results"
    for path, side, count in ((small, 100, 1), (large, 500, 30)):
        if not path.exists():
            # A child inherits its parent's peak memory, so the parent stays small.
            (maker := get_context("spawn").Process(target=simulate, args=(path, side, count))).start()
            maker.join()
    shutil.rmtree(output, ignore_errors=True)
    timed("Warming up", "cellgraph", "acini", small, "-o", output)
    ours = timed("cellgraph acini", "cellgraph", "acini", large, "-o", output)
    plain = timed("Plain script", "benchmarks.acini_plain", large, *SPACING[:2], DIAMETER)
    print_ratio("1,000 × 1,000 × 40, three channels", ours, plain, "scikit-image and scipy")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
