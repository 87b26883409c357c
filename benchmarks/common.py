"""What every benchmark needs: the data folder and a fair clock."""

import os
import sys
import time
from pathlib import Path


def data_folder():
    folder = os.environ.get("CELLGRAPH_DATA")
    if not folder:
        print("Skipped: this benchmark needs real data. Set CELLGRAPH_DATA.")
        sys.exit(0)
    return Path(folder)


def best_seconds(function, repeats=3):
    """The shortest of several runs, which is the least disturbed by other programs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def print_ratio(job, ours, peer, peer_name):
    print(
        f"{job}: cellgraph {ours:.3g} s, {peer_name} {peer:.3g} s, {peer / ours:.1f} times as fast",
        flush=True,
    )
