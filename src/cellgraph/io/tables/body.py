"""The rows below a header as typed columns, without the rows that hold no data."""

import logging
import re
from collections.abc import Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cellgraph.core.errors import InputError
from cellgraph.io.tables.header import Rows, Wanted, unnamed
from cellgraph.io.tables.names import as_text, text_categories
from cellgraph.io.tables.numbers import Spelled, decimal_mark, matches

log = logging.getLogger(__name__)

UNITS = "units"
"""The key, in a frame's `attrs`, of what a row of units said about each column."""

_UNIT = re.compile(r"(?i)[(\[].{1,20}[)\]]|([uµμnmc]m|px|pixels?|microns?)\^?[²³23]?|%|a\.u\.|[-–]")
_TOTAL = re.compile(r"(?i)(grand )?totals?:?|sum:?")
_REMARK = ("#", "```")
_IDENTIFIER = r"^\s*(0\d+|\d{19,})\s*$"
_WHOLE = r"^-?\d{1,18}$"
_PROBED_ROWS = 200


def is_filler(row: list[str]) -> bool:
    """Whether a row is empty or holds nothing but a remark."""
    return not any(row[1:]) and (not any(row) or row[0].startswith(_REMARK))


def is_total(row: list[str]) -> bool:
    return [bool(_TOTAL.fullmatch(value)) for value in row if any(map(str.isalpha, value))] == [True]


def units_in(row: list[str]) -> bool:
    return any(row) and all(_UNIT.fullmatch(value) for value in row if value)


def frame_from_rows(
    names: list[str], body: Rows, wanted: Wanted, source: object, *, separator: str | None = None
) -> pd.DataFrame:
    """The table of rows that may be ragged. `separator` is None for a workbook, whose numbers are typed."""
    rows = [[as_text(value) for value in row] for row in body]
    kept = [place for place, row in enumerate(rows) if not is_filler(row) and row != names]
    below = rows[kept.pop(0)] if kept and units_in(rows[kept[0]]) else []
    units = {name: unit for name, unit in zip(names, below, strict=False) if unit.strip("-–")}
    if len(kept) > 1 and len(names) > 1 and is_total(rows[kept[-1]]):
        log.info("%s: left out the row of totals.", source)
        kept.pop()
    for number, place in enumerate(kept, start=1):
        if any(rows[place][len(names) :]):
            raise InputError(
                f"{source}, row {number} below the header, has more values than the header's {len(names)}. "
                f"Put quotes around values that contain {separator!r}."
            )
        rows[place] += [""] * (len(names) - len(rows[place]))

    columns: dict[str, pa.Array] = {}
    for column, name in enumerate(names):
        text = pa.array([rows[place][column] for place in kept], pa.string())
        cells = [] if separator else [body[place][column] for place in kept]
        typed = cells and not wanted.is_text(name) and all(type(cell) is float for cell in cells)
        columns[name] = text.cast(pa.float64()) if typed and matches(text, r"\.").any() else text
    frame = typed_frame(columns, wanted, source, separator)
    frame.attrs[UNITS] = units
    return frame


def typed_frame(
    columns: Mapping[str, pa.Array], wanted: Wanted, source: object, separator: str | None
) -> pd.DataFrame:
    """Turn the columns that hold only numbers into numbers, and the others into text."""
    spelled = {
        name: Spelled.of(column)
        for name, column in columns.items()
        if pa.types.is_string(column.type) and not wanted.is_text(name) and may_be_numbers(column)
    }
    mark = decimal_mark(list(spelled.values()))
    # Spreadsheets separate by semicolons where the comma is the decimal mark, and the point groups thousands.
    by_custom = "," if separator == ";" else None
    for name in filter(wanted.expects, spelled if by_custom and not mark else ()):
        if (rows := spelled[name].doubtful(None, ".")).any():
            raise InputError(
                f"{source}, row {rows.argmax() + 1} below the header: '{columns[name][int(rows.argmax())]}' in the "
                f"column '{name}' could have a decimal or a thousands point. Save it without thousands marks, "
                "or with commas between the columns."
            )
    typed = {}
    for place, (name, column) in enumerate(columns.items()):
        numbers = _numbers(spelled[name], mark, by_custom) if name in spelled else None
        values = _series(column, wanted.is_text(name), separator) if numbers is None else pd.Series(numbers)
        if name != unnamed(place) or values.notna().any():
            typed[name] = values
    return pd.DataFrame(typed, copy=False)


def may_be_numbers(text: pa.Array) -> bool:
    start = text[:_PROBED_ROWS]
    return bool(Spelled.of(start).is_number.all() and not matches(start, _IDENTIFIER).any())


def _numbers(column: Spelled, mark: str | None, by_custom: str | None) -> NDArray | None:
    if column.doubtful(mark).any():
        mark = by_custom
    if not column.is_number.all() or column.doubtful(mark).any() or matches(column.text, _IDENTIFIER).any():
        return None
    if len(column.text) and matches(column.text, _WHOLE).all():
        return np.array(column.text.cast(pa.int64()))
    return column.values(mark)


def _series(column: pa.Array, is_text: bool, separator: str | None) -> pd.Series:
    if pa.types.is_null(column.type):
        return pd.Series(np.full(len(column), np.nan))
    if not (pa.types.is_string(column.type) or pa.types.is_dictionary(column.type)):
        return column.to_pandas()
    if pa.types.is_string(column.type) and not is_text and _holds_cell_ids(column):
        return pd.Series(pd.arrays.ArrowStringArray(column))
    return text_categories(column.dictionary_encode().to_pandas(), escaped=separator is not None)


def _holds_cell_ids(text: pa.Array) -> bool:
    """As categories, a million distinct values would take longer than the rest of the file."""
    distinct = len(text) > 100 * _PROBED_ROWS and len(text[:_PROBED_ROWS].unique()) == _PROBED_ROWS
    return (
        distinct
        and pc.min(pc.binary_length(text)).as_py() > 0
        and not pc.any(pc.starts_with(text, "'")).as_py()
    )
