"""Any table, from a file or a DataFrame."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from cellgraph.core import quoted
from cellgraph.core.errors import InputError
from cellgraph.io.files import PARQUET, WORKBOOKS, damage_reported, ending, existing, is_image
from cellgraph.io.tables.header import Wanted, column_names
from cellgraph.io.tables.names import key, text_categories
from cellgraph.io.tables.workbooks import is_workbook, read_workbook

type Source = str | Path | pd.DataFrame

MOST_VALUES = 10**9


def read_table(
    source: Source, *, expected: Sequence[str] = (), text: Sequence[str] | bool = ()
) -> pd.DataFrame:
    """Read a CSV, TSV, Parquet or Excel table however it was saved.

    The names in `expected` find the header, and those in `text` (or all, if it is true) stay as typed.
    Both match in any letter case and spacing, and come back as spelled here. Blanks are NaN.
    """
    text_names = () if isinstance(text, bool) else text
    wanted = Wanted(any_of([*expected, *text_names]), ".*" if text is True else any_of(text_names))
    frame = load_table(source, wanted)
    frame.attrs = {}
    spellings = {}
    for name in dict.fromkeys([*expected, *text_names]):
        found = [column for column in frame.columns if key(column) == key(name)]
        if name not in found and len(found) > 1:
            raise InputError(f"{source_name(source)} has the columns {quoted(found)}. Rename or remove one.")
        if name not in found and found:
            spellings[found[0]] = name
    words = frame.select_dtypes(["category", "string"]).columns
    return frame.astype(dict.fromkeys(words, object)).rename(columns=spellings)


def any_of(names: Sequence[str]) -> str:
    return "|".join(re.escape(key(name)) for name in names) or "(?!)"


def source_name(source: object) -> str:
    return str(source) if isinstance(source, str | Path) else "The table"


def load_table(source: Source, wanted: Wanted) -> pd.DataFrame:
    """A table whose text columns are categories."""
    if isinstance(source, pd.DataFrame):
        return _tidied(source, wanted, source_name(source))
    if not isinstance(source, str | Path):
        raise InputError(f"A table is a file name or a DataFrame, not a {type(source).__name__}.")
    path = existing(source)
    if is_image(path) or (path.is_dir() and ending(path) not in PARQUET):
        raise InputError(f"{path} is {'an image' if is_image(path) else 'a folder'}, but a table is needed.")
    with damage_reported(path):
        if ending(path) in PARQUET:
            return _tidied(_read_parquet(path, wanted), wanted, path)
        if ending(path) in WORKBOOKS and is_workbook(path):
            return read_workbook(path, wanted)
        from cellgraph.io.tables.delimited import read_delimited

        return read_delimited(path, wanted)


def _tidied(frame: pd.DataFrame, wanted: Wanted, source: object) -> pd.DataFrame:
    named_levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named_levels) if named_levels else frame.copy(deep=False)
    frame.index = pd.RangeIndex(len(frame))
    frame.columns = column_names(list(frame.columns), wanted, source)
    frame.attrs = {}
    for name in filter(wanted.is_text, frame.columns):
        frame[name] = text_categories(frame[name])
    return frame


def _read_parquet(path: Path, wanted: Wanted) -> pd.DataFrame:
    import pyarrow as pa
    from pyarrow import parquet

    if path.is_dir():
        return parquet.read_table(path).to_pandas()
    metadata = parquet.read_metadata(path)
    if metadata.num_rows * metadata.num_columns > MOST_VALUES:
        raise InputError(
            f"{path} has {metadata.num_rows:,} rows of {metadata.num_columns:,} columns; the limit is "
            f"{MOST_VALUES:,} values. Split it by sample, or leave out columns."
        )
    text = list(filter(wanted.is_text, metadata.schema.to_arrow_schema().names))
    with parquet.ParquetFile(path, metadata=metadata, read_dictionary=text) as file:
        strings = dict.fromkeys([pa.string(), pa.large_string()], pd.StringDtype("pyarrow"))
        return file.read().to_pandas(split_blocks=True, types_mapper=strings.get)
