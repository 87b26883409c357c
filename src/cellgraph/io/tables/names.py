"""Column names and text values, whatever their letter case and spacing."""

import logging
import re
import unicodedata
from datetime import datetime, time

import numpy as np
import pandas as pd

from cellgraph.core import quoted
from cellgraph.core.errors import InputError, nearest_name

log = logging.getLogger(__name__)

_SHORTEST_WORD = 4
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_HARMLESS = re.compile(r"[+-]+|[+-]\d*\.?\d+")
_INVISIBLE = {0: None, 0x200B: None, 0xFEFF: None, 0xA0: " ", 0x202F: " "}


def key(name: object) -> str:
    """What is left of a name without its case, spacing and punctuation.

    >>> key("Centroid X (µm)"), key(" Cell Type")
    ('centroidxum', 'celltype')
    """
    folded = unicodedata.normalize("NFKC", str(name)).casefold()
    return re.sub(r"[\W_]", "", re.sub("â?μ|\ufffd", "u", folded))


def find_column(frame: pd.DataFrame, name: str, option: str = "") -> str:
    """The column that a user means by `name`, which they gave for `option`."""
    if name in frame.columns:
        return name
    for fold in (lambda text: str(text).strip().casefold(), key):
        if found := [column for column in frame.columns if fold(column) == fold(name)]:
            if len(found) > 1:
                raise InputError(f"'{name}' could be the column {quoted(found, 'or')}. Type it exactly.")
            return found[0]
    purpose = (
        f" for {option if option.startswith('-') else '--' + option.replace('_', '-')}" if option else ""
    )
    raise InputError(f"There is no column '{name}'{purpose}. {nearest_name(name, frame.columns)}")


def as_text(value: object) -> str:
    """A value as the user typed it, without stray spaces. A missing value is ""."""
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value).translate(_INVISIBLE).strip()
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run.

    >>> [escape_formula(text) for text in ("=1+1", "-1", "CD3+")]
    ["'=1+1", '-1', 'CD3+']
    """
    return f"'{text}" if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def unescape_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and escape_formula(text[1:]) == text else text


def text_categories(column: pd.Series, *, escaped: bool = False) -> pd.Series:
    """Any column as categories of clean text, with blanks missing. Each distinct value is visited once."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.array.codes, column.array.categories
    else:
        codes, values = pd.factorize(column)
    texts = [unescape_formula(as_text(value)) if escaped else as_text(value) for value in values]
    merged, names = pd.factorize(np.array([text or None for text in texts], dtype=object))
    if len(names) < len(texts):
        codes = np.append(merged, -1)[codes]
    categories = pd.Categorical.from_codes(codes, categories=pd.Index(names, dtype=object), validate=False)
    return pd.Series(categories, index=column.index, name=column.name, copy=False)


def one_spelling(types: pd.Series, source: object) -> pd.Series:
    """Cell types as categories, joining those that differ only in letter case or a full stop.

    Short names, such as the genes h and H, stay apart.
    """
    types = text_categories(types)
    words = {name: unicodedata.normalize("NFKC", name).removesuffix(".") for name in types.cat.categories}
    folded = {name: word.casefold() if len(word) >= _SHORTEST_WORD else word for name, word in words.items()}
    if len(set(folded.values())) == len(folded):
        return types
    counts = types.value_counts()
    commonest = {folded[name]: name for name in sorted(folded, key=lambda name: (counts[name], name))}
    spellings = {name: commonest[folded[name]] for name in folded}
    for name, spelling in spellings.items():
        if name != spelling:
            log.warning("%s: the cell type '%s' is read as '%s'.", source, name, spelling)
    return types.map(spellings)
