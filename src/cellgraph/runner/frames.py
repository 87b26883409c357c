"""Tables in the cache. The floats are one block, since pandas converts a wide table to Parquet column by column."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cellgraph.io.tables.writing import arrow_table


def save_frame(frame: pd.DataFrame, path: Path) -> None:
    names, is_float = frame.columns.to_numpy(str), (frame.dtypes == np.float64).to_numpy()
    others = arrow_table(frame.iloc[:, ~is_float])
    with path.open("wb") as file:
        for array in (names, is_float, frame.iloc[:, is_float].to_numpy()):
            np.save(file, array)
        with pa.ipc.new_stream(file, others.schema) as stream:
            stream.write(others)


def load_frame(path: Path) -> pd.DataFrame:
    with path.open("rb") as file:
        names, is_float, floats = (np.load(file) for _ in range(3))
        others = pa.ipc.open_stream(file.read()).read_pandas(use_threads=False)
    frame = pd.concat([pd.DataFrame(floats, columns=names[is_float], copy=False), others], axis=1)
    return frame[names.tolist()]
