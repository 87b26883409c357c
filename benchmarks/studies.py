"""Whole studies: two jobs against one, and a repeated run.

python -m benchmarks.studies
"""

import tempfile
from pathlib import Path

from benchmarks.commands import timed
from benchmarks.common import data_folder


def print_jobs(folder):
    colon = data_folder() / "cohorts" / "schuerch2020-crc"
    command = ["features", colon / "cells.parquet", "-o", folder / "features.csv", "--jobs"]
    one, two = (timed([*command, jobs])[0] for jobs in (1, 2))
    print(f"features of 140 cores: one job {one:.1f} s, two {two:.1f} s, {one / two:.2f} times as fast")
    command = ["run", colon / "samples.csv", "--cells", colon / "cells.parquet", "-o", folder / "results"]
    (first, gigabytes), (second, _) = timed(command), timed(command)
    print(f"run on them: {first:.1f} s and {gigabytes:.2f} GB; unchanged, again: {second:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_jobs(Path(scratch))
