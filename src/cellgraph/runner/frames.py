"""Tables in the cache. The floats are one block, since pandas converts a wide table to Parquet column by column."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cellgraph.io.tables.writing import arrow_table


def save_frame(frame: pd.DataFrame, path: Path) -> None:
    is_float = frame.dtypes.to_numpy() == np.dtype(np.float64)
    floats, others = (frame.take(np.flatnonzero(wanted), axis=1) for wanted in (is_float, ~is_float))
    table = arrow_table(others)
    with path.open("wb") as file:
        for array in (frame.columns.to_numpy(str), is_float, floats.to_numpy(np.float64)):
            np.save(file, array)
        with pa.ipc.new_stream(file, table.schema) as stream:
            stream.write(table)


def load_frame(path: Path) -> pd.DataFrame:
    with path.open("rb") as file:
        names, is_float, floats = (np.load(file) for _ in range(3))
        others = pa.ipc.open_stream(file.read()).read_pandas(use_threads=False)
    frame = pd.DataFrame(floats, columns=names[is_float], copy=False)
    if is_float.all():
        return frame
    stored_order = np.argsort(~is_float, kind="stable")
    return pd.concat([frame, others], axis=1).take(np.argsort(stored_order), axis=1)
