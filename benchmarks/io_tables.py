"""Loading a million cells, beside pyarrow; and writing them, beside pandas."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.parquet

from benchmarks.common import best_seconds, data_folder, print_ratio
from cellgraph import io

CELLS = 1_000_000


def tables():
    section = pd.read_parquet(data_folder() / "spleen" / "cells.parquet")
    cells = section.iloc[np.arange(CELLS) % len(section)].reset_index(drop=True)
    cells["x"] += np.arange(CELLS) // len(section) * 5000.1
    random = np.random.default_rng(0)
    markers = {f"Cell: CD{number} mean": random.gamma(2, 50, CELLS).round(4) for number in range(12)}
    qupath_names = {"sample": "Image", "x": "Centroid X µm", "y": "Centroid Y µm", "cell_type": "Class"}
    yield "one slide", cells
    yield "100 samples", cells.assign(sample="core " + (cells.index // 10_000).astype(str))
    yield "a QuPath export with 12 markers", cells.rename(columns=qupath_names).assign(**markers)


def main():
    peers = {".csv": pyarrow.csv.read_csv, ".parquet": pyarrow.parquet.read_table}
    with tempfile.TemporaryDirectory() as folder:
        for name, table in tables():
            for ending, peer in peers.items():
                path = Path(folder) / f"cells{ending}"
                io.write_table(table, path)
                ours = best_seconds(lambda path=path: io.read_samples(path), 5)
                bare = best_seconds(lambda path=path, peer=peer: peer(path), 5)
                frame = best_seconds(lambda path=path, peer=peer: peer(path).to_pandas(), 5)
                print(
                    f"Read {name}, {ending}: {ours:.3f} s, which is {ours / bare:.2f} times pyarrow's table "
                    f"and {ours / frame:.2f} times its DataFrame",
                    flush=True,
                )
        table, path = next(tables())[1], Path(folder) / "written.csv"
        ours = best_seconds(lambda: io.write_table(table, path), 2)
        print_ratio(
            "Write one slide, .csv", ours, best_seconds(lambda: table.to_csv(path, index=False), 1), "pandas"
        )


if __name__ == "__main__":
    main()
