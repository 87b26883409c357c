"""Tables that read back unchanged, and whose text no spreadsheet runs as a formula."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cellgraph.core.errors import InputError
from cellgraph.io.atomic import atomic_path
from cellgraph.io.files import ending
from cellgraph.io.tables.names import escape_formula

EXCEL_ROWS, EXCEL_COLUMNS = 2**20, 2**14
_ROWS_AT_ONCE = 2**16


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write a table, without its index, in the format of the extension."""
    if ending(path) not in WRITERS:
        raise InputError(f"{path} must end in one of {', '.join(WRITERS)}.")
    if ending(path) == ".xlsx" and (len(frame) >= EXCEL_ROWS or len(frame.columns) > EXCEL_COLUMNS):
        raise InputError(f"{path}: a table of {frame.shape} is too large for Excel. Use .csv or .parquet.")
    with atomic_path(path) as partial:
        WRITERS[ending(path)](frame, partial)


def _write_text(frame: pd.DataFrame, path: Path) -> None:
    # pyarrow's own writer quotes every text, and pandas' is ten times slower.
    separator = "," if ending(path) == ".csv" else "\t"
    header = [_field(name, separator) for name in frame.columns]
    with pa.output_stream(path) as stream:
        stream.write(f"{separator.join(header)}\n".encode())
        for start in range(0, len(frame) if header else 0, _ROWS_AT_ONCE):
            part = frame.iloc[start : start + _ROWS_AT_ONCE]
            fields = [_fields(column, separator) for _, column in part.items()]
            lines = pc.binary_join_element_wise(*fields, separator, null_handling="replace")
            stream.write(("\n".join(lines.to_pylist()) + "\n").encode())


def _fields(column: pd.Series, separator: str) -> pa.Array:
    if column.dtype.kind in "iuf":
        # Widened first, so that a float32 reads back as the same number.
        numbers = column.astype(np.float64) if column.dtype.kind == "f" else column
        return pa.array(numbers, from_pandas=True).cast(pa.string())
    codes, values = pd.factorize(column.map(_hashable) if column.dtype == object else column)
    texts = pa.array([_field(value, separator) for value in values], pa.string())
    return texts.take(pa.array(codes, mask=codes < 0))


def _hashable(value: object) -> object:
    return str(value) if isinstance(value, list | dict | set | np.ndarray | bool) else value


def _field(value: object, separator: str) -> str:
    text = escape_formula(value) if isinstance(value, str) else str(value)
    # A semicolon or tab also splits a field where Excel's language settings expect it.
    if any(mark in text for mark in f'{separator};\t"\r\n'):
        return '"' + text.replace('"', '""') + '"'
    return text


def arrow_table(frame: pd.DataFrame) -> pa.Table:
    """The table without its index. A column that mixes numbers and text becomes text."""
    frame = frame.rename(columns=str)
    for name, dtype in zip(frame.columns, frame.dtypes, strict=True):
        if dtype == np.dtype(object) and pd.api.types.infer_dtype(frame[name]).startswith("mixed"):
            frame[name] = frame[name].astype("string")
    return pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)


def _write_parquet(frame: pd.DataFrame, path: Path) -> None:
    from pyarrow import parquet

    parquet.write_table(arrow_table(frame), path)


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        for row, values in enumerate([frame.columns, *frame.itertuples(index=False, name=None)]):
            for column, value in enumerate(values):
                if pd.api.types.is_float(value) and np.isfinite(value):
                    sheet.write_number(row, column, value)
                elif pd.api.types.is_integer(value) and abs(value) < 10**15:
                    sheet.write_number(row, column, int(value))
                elif pd.isna(value) is not True:
                    sheet.write_string(row, column, str(value))


WRITERS: dict[str, Callable[[pd.DataFrame, Path], None]] = {
    ".csv": _write_text,
    ".tsv": _write_text,
    ".txt": _write_text,
    ".parquet": _write_parquet,
    ".xlsx": _write_workbook,
}
