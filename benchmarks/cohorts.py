"""The accuracy of `run`, with its defaults, on three public cohorts, and what each feature family adds.

python -m benchmarks.cohorts [FOLDER] [--cohorts ucsb-breast]

Results are kept in FOLDER, where one is given, so that a second call measures nothing again.
"""

import argparse
import logging
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import cellgraph as cg
from benchmarks.common import data_folder

OPTIONS = {"ucsb-breast": {"patient": "batch"}, "schuerch2020-crc": {}, "damond2019-t1d": {}}


def report(name, folder):
    source = data_folder() / "cohorts" / name
    cells = next(source.glob("cells.parquet"), None)
    study = cg.run(source / "samples.csv", folder / name, cells=cells, tables="families", **OPTIONS[name])
    families = pd.read_csv(folder / name / "tables" / "families.csv")
    print(name, study.answer, families.round(2).to_string(index=False), sep="\n", end="\n\n", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--cohorts", nargs="+", choices=OPTIONS, default=list(OPTIONS))
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    with TemporaryDirectory() as temporary:
        for name in given.cohorts:
            report(name, given.folder or Path(temporary))
