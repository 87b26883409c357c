"""CSV, TSV and other delimited text."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cellgraph.core.errors import InputError
from cellgraph.io.tables.body import frame_from_rows, is_total, typed_frame, units_in
from cellgraph.io.tables.header import SEARCHED_ROWS, Wanted, column_names, find_header
from cellgraph.io.tables.names import as_text, unescape_formula
from cellgraph.io.tables.numbers import MISSING
from cellgraph.io.text import encoding_of, read_bytes, read_text, require_under

HEAD_BYTES = 2**17
LARGEST_TABLE = 10 * 10**9
LARGEST_IRREGULAR = 250 * 10**6
SEPARATORS = ",\t;|"
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d*)?([eE][+-]?\d+)?")
_COMMA_NUMBER = re.compile(r"-?[\d.]+,\d+")


def read_delimited(path: Path, wanted: Wanted) -> pd.DataFrame:
    """Large, regular files go through pyarrow; small and ragged ones are read row by row."""
    require_under(path, LARGEST_TABLE, "Split it by sample.")
    head = read_bytes(path, HEAD_BYTES)
    if len(head) == HEAD_BYTES and (frame := _read_regular(path, head, wanted)) is not None:
        return frame
    text = read_text(path, LARGEST_IRREGULAR, "Remove any rows that hold no data, or save it as Parquet.")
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


def _rows(text: str, separator: str, *, strict: bool = False) -> Any:
    strict = strict and separator != "\t"
    return csv.reader(_trimmed_lines(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _trimmed_lines(text: str) -> Iterator[str]:
    """Lines without spaces at their ends, except where a quoted value goes on in the next."""
    in_quotes = False
    for line in io.StringIO(text, newline=""):
        in_quotes ^= line.count('"') % 2 == 1
        yield line if in_quotes else line.rstrip("\r\n").rstrip(" ") + "\n"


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
    encoding = encoding_of(head)
    text = head.decode(encoding, errors="ignore").rpartition("\n")[0]
    if not text.strip():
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

    is_utf8 = encoding.lower().startswith(("utf-8", "ascii"))  # pyarrow reads that without a copy.
    reading = pa.csv.ReadOptions(
        column_names=names, skip_rows=skipped, encoding="utf8" if is_utf8 else encoding
    )
    converting = pa.csv.ConvertOptions(column_types=_column_types(names, probe, wanted), null_values=MISSING)
    table = _parsed(path, reading, separator, converting)
    if table is None or any(pa.types.is_binary(column.type) for column in table.columns):
        return None
    if is_total([as_text(column[-1].as_py()) for column in table.columns]):
        return None
    frame = typed_frame(dict(zip(names, table.columns, strict=True)), wanted, path, separator)
    return None if _has_stray_rows(frame) else frame


def _parsed(path: Path, reading: Any, separator: str, converting: Any) -> pa.Table | None:
    # Allowing for line breaks inside quotes takes half as long again, so that comes second.
    for line_breaks in (False, True):
        with suppress(pa.ArrowInvalid, UnicodeError):
            parsing = pa.csv.ParseOptions(delimiter=separator, newlines_in_values=line_breaks)
            table = pa.csv.read_csv(path, reading, parsing, converting)
            # A value that was cut at a line break leaves its closing quote in the text.
            if line_breaks or not any(map(_has_quote, table.columns)):
                return table
    return None


def _has_quote(column: pa.ChunkedArray) -> bool:
    if pa.types.is_dictionary(column.type):
        column = pa.chunked_array([chunk.dictionary for chunk in column.chunks], pa.string())
    return pa.types.is_string(column.type) and bool(pc.any(pc.ends_with(column, '"')).as_py())


def _has_stray_rows(frame: pd.DataFrame) -> bool:
    """Whether a row is blank after its first value, or the header is repeated, as in files joined end to end."""
    first, last = frame.iloc[:, 0], frame.iloc[:, -1]
    repeats_header = isinstance(first.dtype, pd.CategoricalDtype) and first.name in first.cat.categories
    return repeats_header or bool(last.hasnans and frame.iloc[:, 1:].isna().all(axis=1).any())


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
