"""Numbers as people write them: decimal points or commas, grouped thousands, typographic signs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cellgraph.core.errors import InputError

MISSING = ("", "NA", "na", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "null", "NULL", "None", "<NA>")
_WHOLE_PART = r"\d+|[1-9]\d{{0,2}}([{group} ']\d{{3}})+"
_PATTERN = r"(?i)^[+-]?(((" + _WHOLE_PART + r")([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?|inf|infinity)$"
_OTHER_MARK = {".": ",", ",": "."}


@dataclass(frozen=True)
class Spelled:
    """A column of text, and which of its values are numbers under each decimal mark."""

    text: pa.Array
    fits: dict[str, NDArray[np.bool_]]

    @classmethod
    def of(cls, text: pa.Array) -> Spelled:
        if not pc.all(pc.string_is_ascii(text), min_count=0).as_py():
            text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), "[−–]", "-")
        text = pc.utf8_trim_whitespace(text)
        text = pc.if_else(pc.is_in(text, pa.array(MISSING)), None, text)
        fits = {
            mark: matches(text, _PATTERN.format(mark=mark, group=group), missing=True)
            for mark, group in _OTHER_MARK.items()
        }
        return cls(text, fits)

    @property
    def is_number(self) -> NDArray[np.bool_]:
        return self.fits["."] | self.fits[","]

    @property
    def proven_marks(self) -> set[str]:
        """The marks that some value cannot be read without."""
        return {mark for mark, other in _OTHER_MARK.items() if (self.fits[mark] & ~self.fits[other]).any()}

    def all_have(self, mark: str) -> bool:
        return bool(pc.all(pc.match_substring(self.text, mark)).as_py())

    def doubtful(self, mark: str | None, sign: str = ",") -> NDArray[np.bool_]:
        """The values such as 1,234 that neither their column nor the table's `mark` settles."""
        settled = mark is not None or len(self.proven_marks) == 1
        return self.fits["."] & self.fits[","] & matches(self.text, f"[{sign}]") & (not settled)

    def values(self, mark: str | None) -> NDArray[np.float64]:
        """The numbers, with NaN for anything else. The column's own decimal mark goes before `mark`."""
        proven = self.proven_marks
        mark = proven.pop() if len(proven) == 1 else mark or "."
        values = np.full(len(self.text), np.nan)
        for reading, rows in (
            (mark, self.fits[mark]),
            (_OTHER_MARK[mark], self.is_number & ~self.fits[mark]),
        ):
            digits = pc.replace_substring_regex(self.text.filter(rows), f"[{_OTHER_MARK[reading]} ']", "")
            values[rows] = pc.replace_substring(digits, ",", ".").cast(pa.float64())
        return values


def matches(text: pa.Array, pattern: str, *, missing: bool = False) -> NDArray[np.bool_]:
    return pc.match_substring_regex(text, pattern).fill_null(missing).to_numpy(zero_copy_only=False)


def decimal_mark(columns: Sequence[Spelled]) -> str | None:
    """The one decimal mark that a table's columns of numbers prove, if they do."""
    marks = set().union(*(column.proven_marks for column in columns if column.is_number.all()))
    if not marks:
        # Fiji gives every measurement three decimals. Only x and y are ever all in the thousands.
        marks = {mark for mark in ".," if sum(column.all_have(mark) for column in columns) > 2}
    return marks.pop() if len(marks) == 1 else None


def to_numbers(column: pd.Series, source: object = "") -> pd.Series:
    """A column as floats, with NaN for blanks. Anything else gets a message that names `source` and the row.

    >>> to_numbers(pd.Series(["1,5", "1.234,5", None])).tolist()
    [1.5, 1234.5, nan]
    """
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(np.float64)
    spelled = Spelled.of(pa.array(column.astype("string"), pa.string()))
    faults = {
        "is not a number": ~spelled.is_number,
        "could have a decimal or a thousands comma. Save the table with decimal points": spelled.doubtful(
            None
        ),
    }
    for fault, rows in faults.items():
        if rows.any():
            place = int(rows.argmax())
            row = column.index[place] if pd.api.types.is_integer_dtype(column.index) else place
            raise InputError(
                f"{f'{source}, row' if source else 'Row'} {row + 1} below the header: "
                f"'{column.iloc[place]}' in the column '{column.name}' {fault}."
            )
    return pd.Series(spelled.values(None), index=column.index, name=column.name)
