"""Whole studies: two jobs against one, a repeated run, and how much of a run is not science.

python -m benchmarks.studies [jobs | shares]
"""

import logging
import pkgutil
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import cellgraph as cg
from benchmarks.commands import timed
from benchmarks.common import best_seconds, data_folder

SCIENCE = (
    "cellgraph.imaging.survey_image",
    "cellgraph.imaging.segment_image",
    "cellgraph.pipeline.stages.share_graph_values",
    "cellgraph.graphs.build_graphs",
    "cellgraph.features.measure_tissue",
    "cellgraph.study.answers.analyse",
)


def print_jobs(folder):
    colon = data_folder() / "cohorts" / "schuerch2020-crc"
    command = ["features", colon / "cells.parquet", "-o", folder / "features.csv", "--jobs"]
    one, two = (timed([*command, jobs])[0] for jobs in (1, 2))
    print(f"features of 140 cores: one job {one:.1f} s, two {two:.1f} s, {one / two:.2f} times as fast")
    command = ["run", colon / "samples.csv", "--cells", colon / "cells.parquet", "-o", folder / "results"]
    (first, gigabytes), (second, _) = timed(command), timed(command)
    print(f"run on them: {first:.1f} s and {gigabytes:.2f} GB; unchanged, again: {second:.1f} s")


def print_share(name, folder, **options):
    """On one core. Whatever is outside the functions in SCIENCE counts as plotting and plumbing."""
    spent = []

    def clocked(function):
        def call(*arguments, **keywords):
            start, result = time.perf_counter(), function(*arguments, **keywords)
            spent.append(time.perf_counter() - start)
            return result

        return call

    with ExitStack() as patches:
        for target in SCIENCE:
            patches.enter_context(patch(target, clocked(pkgutil.resolve_name(target))))
        sheet = data_folder() / "cohorts" / name / "samples.csv"
        seconds = best_seconds(lambda: cg.run(sheet, folder / name, jobs=1, **options), 1)
    print(f"{name}: {seconds:.1f} s, of which plotting and plumbing take {1 - sum(spent) / seconds:.0%}")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        if "shares" not in sys.argv:
            print_jobs(Path(scratch))
        if "jobs" not in sys.argv:
            print_share("ucsb-breast", Path(scratch), patient="batch")
            cells = data_folder() / "cohorts" / "schuerch2020-crc" / "cells.parquet"
            print_share("schuerch2020-crc", Path(scratch), cells=cells)
