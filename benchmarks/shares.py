"""How much of a `run` on one core is plotting and plumbing: whatever lies outside the functions in SCIENCE.

python -m benchmarks.shares
"""

import logging
import pkgutil
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from unittest.mock import patch

SCIENCE = (
    "cellgraph.imaging.survey_image",
    "cellgraph.imaging.segment_image",
    "cellgraph.pipeline.stages.share_graph_values",
    "cellgraph.graphs.build_graphs",
    "cellgraph.features.measure_tissue",
    "cellgraph.study.answers.analyse",
)
DECODING = "cellgraph.io.images.scene.Planes.__getitem__"


def print_share(sheet, options):
    spent, running = Counter(), []

    def clocked(target, function):
        def call(*arguments, **keywords):
            running.append(target)
            start, result = time.perf_counter(), function(*arguments, **keywords)
            spent[tuple(running)] += time.perf_counter() - start
            running.pop()
            return result

        return call

    logging.disable(logging.WARNING)
    start = time.perf_counter()
    with ExitStack() as patches, tempfile.TemporaryDirectory() as folder:
        for target in (*SCIENCE, DECODING):
            patches.enter_context(patch(target, clocked(target, pkgutil.resolve_name(target))))
        run, imports = pkgutil.resolve_name("cellgraph.run"), time.perf_counter() - start
        run(sheet, f"{folder}/results", jobs=1, **options)
        seconds = time.perf_counter() - start
    science = sum(spent[(target,)] for target in SCIENCE)
    decoding = sum(spent[target, DECODING] for target in SCIENCE)
    print(
        f"{sheet.parent.name}: {seconds:.1f} s, of which plotting and plumbing take "
        f"{1 - (science - decoding) / seconds:.0%}; {1 - science / (seconds - imports):.0%} without "
        f"the first imports ({imports:.1f} s) and the decoding of images for analysis ({decoding:.1f} s)"
    )


if __name__ == "__main__":
    from benchmarks.common import data_folder

    breast, colon = (data_folder() / "cohorts" / name for name in ("ucsb-breast", "schuerch2020-crc"))
    for cohort, options in ((breast, {"patient": "batch"}), (colon, {"cells": colon / "cells.parquet"})):
        # A new process for each, so that importing counts.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            process.submit(print_share, cohort / "samples.csv", options).result()
