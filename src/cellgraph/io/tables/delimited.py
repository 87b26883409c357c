"""CSV, TSV and other delimited text."""

import csv
import io
import re
from itertools import islice
from pathlib import Path

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from cellgraph.core.errors import InputError
from cellgraph.io.tables.body import frame_from_rows, is_filler, is_total, typed_frame, units_in
from cellgraph.io.tables.header import SEARCHED_ROWS, Wanted, column_names, find_header
from cellgraph.io.tables.names import as_text, unescape_formula
from cellgraph.io.tables.numbers import MISSING

HEAD_BYTES = 2**17
SEPARATORS = ",\t;|"
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d*)?([eE][+-]?\d+)?")
_COMMA_NUMBER = re.compile(r"-?[\d.]+,\d+")
# What Excel and Windows tools write. Among all encodings, a lone µ or é is often taken for something else.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949"]


def decode(content: bytes, source: object) -> tuple[str, str]:
    """The text of a file, and its encoding."""
    best = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=1).best()
    if best is None:
        raise InputError(f"{source} is not text in a known encoding. Save it as UTF-8.")
    return str(best), best.encoding


def read_bytes(path: Path, size: int | None = None) -> bytes:
    with pa.input_stream(path) as stream:
        return stream.read(size)


def read_delimited(path: Path, wanted: Wanted) -> pd.DataFrame:
    """Large, regular files go through pyarrow; small and ragged ones are read row by row."""
    head = read_bytes(path, HEAD_BYTES)
    if len(head) == HEAD_BYTES and (frame := _read_regular(path, head, wanted)) is not None:
        return frame
    text, _ = decode(read_bytes(path), path)
    separator, place = _find_layout(text, wanted, path)
    try:
        header, *body = islice(_rows(text, separator, strict=True), place, None)
    except csv.Error as error:
        raise InputError(
            f"{path} has a quotation mark that is out of place or never closed ({error})."
        ) from None
    if separator != "," and body and all(len(row) == len(header) + 1 and row[-1] for row in body):
        header.insert(0, "")  # R writes no heading over row names.
    return frame_from_rows(_names(header, wanted, path), body, wanted, path, separator=separator)


def _rows(text: str, separator: str, *, strict: bool = False) -> "csv.Reader":  # type: ignore[name-defined]
    lines = (line.rstrip("\r\n").rstrip(" ") + "\n" for line in io.StringIO(text, newline=""))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict and separator != "\t")


def _find_layout(text: str, wanted: Wanted, path: Path) -> tuple[str, int]:
    """The separator is the one under which our column names appear."""
    if not text.strip():
        raise InputError(f"{path} is empty.")
    start = "".join(islice(io.StringIO(text, newline=""), SEARCHED_ROWS))
    readings = {}
    for separator in [mark for mark in SEPARATORS if mark in start] or ", ":
        try:
            readings[separator] = list(_rows(start, separator))
        except csv.Error:
            continue  # Under the wrong separator, a wide row is one overlong value.
    if not readings:
        raise InputError(
            f"{path} is not a table: a value is over {csv.field_size_limit():,} characters long."
        )
    return find_header(readings, wanted)


def _names(header: list[str], wanted: Wanted, path: Path) -> list[str]:
    return column_names([unescape_formula(as_text(name)) for name in header], wanted, path)


def _read_regular(path: Path, head: bytes, wanted: Wanted) -> pd.DataFrame | None:
    """The table, or None if it needs the care of the row-by-row reader."""
    last_line = head.rfind(b"\n")
    text, encoding = decode(
        head[: last_line + 1 + head.startswith(b"\n\0", last_line) * (1 - last_line % 2)], path
    )
    if last_line < 0 or not text.strip():
        return None
    separator, place = _find_layout(text, wanted, path)
    reader = _rows(text, separator)
    names = _names(list(islice(reader, place + 1))[-1], wanted, path)
    skipped = reader.line_num
    probe = [row for row in islice(reader, SEARCHED_ROWS) if any(row)]
    if not probe or separator == " " or f'{separator} "' in text or units_in(probe[0]):
        return None
    if any(len(row) != len(names) for row in probe):
        return None

    types = _column_types(names, probe, wanted)
    try:
        table = pa.csv.read_csv(
            path,
            pa.csv.ReadOptions(column_names=names, skip_rows=skipped, encoding=encoding),
            pa.csv.ParseOptions(delimiter=separator, newlines_in_values='"' in text),
            pa.csv.ConvertOptions(column_types=types, null_values=MISSING),
        )
    except (pa.ArrowInvalid, UnicodeError):
        return None
    last = [as_text(value) for value in table.slice(table.num_rows - 1).to_pylist()[0].values()]
    if is_total(last) or any(pa.types.is_binary(column.type) for column in table.columns):
        return None
    frame = typed_frame({name: table[name].combine_chunks() for name in names}, wanted, separator)
    suspects = frame.index[frame.iloc[:, -1].isna()] if len(frame.columns) else []
    if len(suspects) and frame.iloc[suspects, 1:].isna().all(axis=1).any():
        suspects = suspects[frame.iloc[suspects, 1:].isna().all(axis=1)]
        empty = [row for row, first in frame.iloc[suspects, 0].items() if is_filler([as_text(first)])]
        frame = frame.drop(index=empty).reset_index(drop=True)
    return frame


def _column_types(names: list[str], probe: list[list[str]], wanted: Wanted) -> dict[str, pa.DataType]:
    """Leave only plain numbers to pyarrow, which would also turn ids into dates, truth values and numbers."""
    types = {}
    commas = any(_COMMA_NUMBER.fullmatch(value) for row in probe for value in row)
    for name, values in zip(names, zip(*probe, strict=True), strict=True):
        if wanted.is_text(name):
            types[name] = pa.dictionary(pa.int32(), pa.string())
        elif commas or not all(value in MISSING or _PLAIN_NUMBER.fullmatch(value) for value in values):
            types[name] = pa.string()
    return types
