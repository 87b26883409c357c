"""The sheet of images, with what the user says of their direction."""

import calendar
import re
from collections.abc import Callable, Mapping

import pandas as pd

from cellgraph import io
from cellgraph.core import InputError, listed, nearest_name, quoted
from cellgraph.io.tables.names import key
from cellgraph.io.tables.reading import Source, source_name

type Warn = Callable[[str], None]

ONE_STAGE = "all"
DIRECTIONS = {"left": -1 + 0j, "right": 1 + 0j, "up": -1j, "down": 1j}
IMAGE = ["stage", "gene", "file", "scene"]
"""The columns that say which rows describe one image."""
NUMBER = "embryo_in_image"
"""What files call the column `embryo`, since a user's own column of that name would mean something else."""
GENE_COLUMNS = ("gene", "gene_symbol", "gene_name", "symbol")

_DIRECTION_WORDS = {word: name for name in DIRECTIONS for word in (name, name[0])} | {
    "top": "up",
    "bottom": "down",
}
_USE_WORDS = dict.fromkeys(("yes", "y", "true", "1"), "yes") | dict.fromkeys(("no", "n", "false", "0"), "no")
_BLANK_WORDS = ("", "na", "nan", "none", "unknown", "auto")
_MONTHS = {name.casefold(): place for place, name in enumerate(calendar.month_abbr) if name}
_DATES = (
    re.compile(r"\d{4}[-/](\d\d?)[-/](\d\d?)"),
    re.compile(r"(\d\d?)[/.](\d\d?)[/.]\d{4}"),
    re.compile(rf"(\d\d?)[-./ ]+({'|'.join(_MONTHS)})[a-z]*"),
    re.compile(rf"({'|'.join(_MONTHS)})[a-z]*[-./ ]+(\d\d?)"),
)


def read_embryo_sheet(source: Source, warn: Warn) -> tuple[pd.DataFrame, dict[str, str]]:
    """The usable rows, as text with blanks as "", and the reason for each other row."""
    typed = io.read_sheet(source)
    name = source_name(source)
    sheet = pd.DataFrame(index=typed.index)
    for column in ("file", "gene", "stage", "scene", "embryo", "head", "dorsal", "use"):
        found = named_column(typed, {"gene": GENE_COLUMNS, "embryo": (NUMBER,)}.get(column, (column,)))
        if found is None and column in ("file", "gene"):
            raise InputError(f"{name} needs a column '{column}'. {nearest_name(column, typed.columns)}")
        if found is None and column == "stage":
            found = next((other for other in typed if "stage" in key(other)), None)
        sheet[column] = typed[found].fillna("") if found else ONE_STAGE * (column == "stage")
    sheet = sheet[(sheet["file"] != "") | (sheet["gene"] != "")]
    for column, words in (("head", _DIRECTION_WORDS), ("dorsal", _DIRECTION_WORDS), ("use", _USE_WORDS)):
        sheet[column] = _choices(sheet[column], words, name)
    if wrong := [text for text in sheet["embryo"].unique() if not re.fullmatch(r"([1-9]\d{0,5})?", text)]:
        raise InputError(f"{name}: `{NUMBER}` counts from 1, so it cannot be {quoted(wrong)}.")
    sheet["stage"] = stage_names(sheet["stage"], warn)
    failures = {}
    for column in ("file", "gene", "stage"):
        for row in sheet[sheet[column] == ""].itertuples():
            failures[row.file or f"{row.gene}, stage {row.stage}"] = f"Its `{column}` is blank in the sheet."
        sheet = sheet[sheet[column] != ""]
    if sheet.empty:
        raise InputError(f"{name} has no row with a file, a gene and a stage.")
    names = pd.Series(sorted(set(sheet["gene"]), key=lambda gene: (gene.casefold(), gene)))
    if len(alike := names[names.str.casefold().duplicated(keep=False)]):
        warn(f"Names that differ in letter case count as different genes: {listed(alike)}.")
    return _once(sheet.drop_duplicates(), name, warn), failures


def named_column(table: pd.DataFrame, names: tuple[str, ...]) -> str | None:
    """The column with the earliest of these names, in any letter case and spacing."""
    return next((column for name in names for column in table if key(column) == key(name)), None)


def _choices(column: pd.Series, words: Mapping[str, str], source: str) -> pd.Series:
    meanings = dict.fromkeys(_BLANK_WORDS, "") | dict(words)
    typed = column.unique()
    if wrong := [text for text in typed if key(text) not in meanings]:
        allowed = listed(words.values(), word="or")
        raise InputError(f"{source}: `{column.name}` is {allowed}, or blank, not {quoted(wrong)}.")
    return column.map({text: meanings[key(text)] for text in typed})


def _once(sheet: pd.DataFrame, source: str, warn: Warn) -> pd.DataFrame:
    if len(twice := sheet[sheet.duplicated([*IMAGE, "embryo"])]):
        raise InputError(f"{source} has rows that disagree on {listed(twice['file'], 3)}. Keep one of them.")
    images = sheet.drop_duplicates(IMAGE)
    if len(shared := images[images.duplicated(["file", "scene", "embryo"])]):
        warn(f"The sheet gives more than one gene or stage for {listed(shared['file'], 3)}.")
    return sheet


def stage_names(stages: pd.Series, warn: Warn) -> pd.Series:
    """Stages as typed, with one spelling each, and with ranges that a spreadsheet made into dates put back."""
    counts = stages.value_counts()
    restored = {text: _as_range(text) for text in sorted(counts.index, key=lambda text: (counts[text], text))}
    if dates := [text for text, name in restored.items() if name != text]:
        examples = listed(f"{text} as {restored[text]}" for text in sorted(dates))
        warn(f"A spreadsheet seems to have turned stages into dates. Read {examples}.")
    commonest = {stage_key(name): name for name in restored.values()}
    return stages.map({text: commonest[stage_key(name)] for text, name in restored.items()})


def stage_key(name: str) -> str:
    """
    >>> stage_key("Stage 4 – 6")
    'stage4-6'
    """
    return re.sub(r"[\u2010-\u2015\u2212]", "-", "".join(name.casefold().split()))


def _as_range(text: str) -> str:
    """A range of stages rises, so it does not matter which number became the month.

    >>> [_as_range(text) for text in ("4-6", "06-Apr", "2024-11-12", "8/7/2024", "5")]
    ['4-6', '4-6', '11-12', '7-8', '5']
    """
    for date in _DATES:
        if parts := date.fullmatch(text.casefold()):
            return "-".join(map(str, sorted(_MONTHS.get(part) or int(part) for part in parts.groups())))
    return text


def stage_order(stages: pd.Series) -> list[str]:
    """By their numbers where all have one, and otherwise as the sheet first names them."""
    names = list(stages.unique())
    return sorted(names, key=io.natural_order) if all(re.search(r"\d", name) for name in names) else names
