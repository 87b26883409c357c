"""Finding the header, by the column names that we expect, among titles and notes."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cellgraph.core.errors import InputError
from cellgraph.io.tables.names import as_text, key

SEARCHED_ROWS = 60
MOST_COLUMNS = 50_000

type Rows = Sequence[Sequence[object]]

_NUMBER = re.compile(r"\s*[+-]?[\d.,]+([eE][+-]?\d+)?\s*")


@dataclass(frozen=True)
class Wanted:
    """Regular expressions for the `key` of the columns that mark the header, and of those that hold text."""

    expected: str
    text: str

    def expects(self, name: object) -> bool:
        return bool((folded := key(name)) and re.fullmatch(self.expected, folded))

    def is_text(self, name: object) -> bool:
        return bool(re.fullmatch(self.text, key(name)))


def find_header[Choice](readings: Mapping[Choice, Rows], wanted: Wanted) -> tuple[Choice, int]:
    """The reading (a separator, or a workbook's sheet) and the row in it that look most like our header."""
    scores = {
        (choice, place): _score(row, wanted)
        for choice, rows in readings.items()
        for place, row in enumerate(rows[:SEARCHED_ROWS])
    }
    return max(scores, key=scores.__getitem__)


def _score(row: Sequence[object], wanted: Wanted) -> tuple[int, int]:
    filled = [place for place, value in enumerate(row) if value != ""]
    words = [value for value in row if isinstance(value, str) and value and not _NUMBER.fullmatch(value)]
    # "Sample: 3" above the table is a note on the export.
    known = {key(word) for word in words if len(word) < 80 and word[-1] != ":" and wanted.expects(word)}
    # Blank cells count as names, since an index column has none.
    return len(known), (filled[-1] + 1 - len(filled) + len(words) if filled else -1)


def column_names(header: Sequence[object], wanted: Wanted, source: object) -> list[str]:
    """Distinct names for the header's cells."""
    if len(header) > MOST_COLUMNS:
        raise InputError(f"{source} has {len(header):,} columns; the limit is {MOST_COLUMNS:,}.")
    seen: Counter[str] = Counter()
    names = []
    for place, value in enumerate(header):
        name = as_text(value) or unnamed(place)
        seen[name] += 1
        if seen[name] > 1 and wanted.expects(name):
            raise InputError(f"{source} has two columns named '{name}'. Rename or remove one.")
        names.append(name if seen[name] == 1 else f"{name} (column {place + 1})")
    return names


def unnamed(place: int) -> str:
    return f"column {place + 1}"
