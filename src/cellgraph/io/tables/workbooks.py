"""Excel and OpenDocument workbooks."""

import re
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd

from cellgraph.core import quoted
from cellgraph.core.errors import InputError
from cellgraph.io.files import ending
from cellgraph.io.tables.body import frame_from_rows
from cellgraph.io.tables.header import Wanted, column_names, find_header

MOST_CELLS = 50 * 10**6
LARGEST_UNPACKED = 2 * 10**9
_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')


def is_workbook(path: Path) -> bool:
    """Fiji saves tab-separated text under the name .xls."""
    with path.open("rb") as file:
        return ending(path) != ".xls" or file.read(2) in (b"\xd0\xcf", b"PK")


def read_workbook(path: Path, wanted: Wanted) -> pd.DataFrame:
    from python_calamine import CalamineWorkbook

    if zipfile.is_zipfile(path):
        _refuse_huge(path)
    with CalamineWorkbook.from_path(path) as workbook:
        sheets = {name: _rows(workbook, name, merges=ending(path) != ".ods") for name in workbook.sheet_names}
    sheets = {name: rows for name, rows in sheets.items() if rows}
    if not sheets:
        raise InputError(f"{path} is empty.")
    sheet, place = find_header(sheets, wanted)
    header = sheets[sheet][place]
    if len(alike := [name for name, rows in sheets.items() if header in rows[: place + 1]]) > 1:
        raise InputError(
            f"{path} has the same table on the sheets {quoted(alike)}. Join them, or save the one you mean."
        )
    return frame_from_rows(column_names(header, wanted, path), sheets[sheet][place + 1 :], wanted, path)


def _rows(workbook: Any, name: str, *, merges: bool) -> list[list[Any]]:
    """A sheet's values. A cell merged over several rows, such as a patient's, counts for each of them."""
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=merges)
    rows = sheet.to_python()
    for first, last in sheet.merged_cell_ranges if merges and rows else ():
        top, column = (place - start for place, start in zip(first, sheet.start, strict=True))
        if first[1] == last[1] and 0 <= top < len(rows) and 0 <= column < len(rows[top]):
            for row in rows[top + 1 : top + 1 + last[0] - first[0]]:
                row[column] = rows[top][column]
    return rows


def _refuse_huge(path: Path) -> None:
    """The reader fills in every cell up to the last, so one stray value can exhaust the memory."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST_UNPACKED:
            raise InputError(f"{path} unpacks to over {LARGEST_UNPACKED // 10**6:,} MB. Save it as CSV.")
        for member in archive.namelist():
            with archive.open(member) as part:
                last = _LAST_CELL.search(part.read(2**12))
            columns = sum((code - 64) * 26**place for place, code in enumerate(last[1][::-1])) if last else 0
            if last and columns * int(last[2]) > MOST_CELLS:
                raise InputError(
                    f"{path} reaches to the cell {b''.join(last.groups()).decode()}, past the limit of "
                    f"{MOST_CELLS:,} cells. Delete the stray rows and columns, or save the table as CSV."
                )
