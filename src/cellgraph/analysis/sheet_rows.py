"""Which row of the sample sheet belongs to each sample, and which samples are one patient."""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from cellgraph.core import InputError, counted, listed, nearest_name
from cellgraph.io import find_column
from cellgraph.settings.base import pairs

PATIENT_WORDS = ("patient", "case", "donor", "subject", "animal", "mouse")
ID_ENDING = r"[\s_.-]*(id|no|nr|number|name|code|#)?"
NO_VALUE = {"na", "n/a", "nan", "#n/a", "null", "?"}


def known_values(column: pd.Series) -> pd.Series:
    """A column without the words that programs write for a missing value."""
    return column.mask(column.astype(str).str.casefold().isin(NO_VALUE))


def one_spelling(column: pd.Series) -> pd.Series:
    """A column in which values that differ only in letter case or spacing are written alike.

    >>> one_spelling(pd.Series(["control", "Control", "treated", "control"])).tolist()
    ['control', 'control', 'treated', 'control']
    """
    present = column.dropna().astype(str)
    keys = present.map(spelling_key)
    usual = present.groupby(keys).agg(lambda spellings: spellings.mode()[0])
    return keys.map(usual).reindex(column.index).rename(column.name)


def spelling_key(value: str) -> str:
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", " ".join(value.split()).casefold())


def match_samples(sheet: pd.DataFrame, measured: Iterable[str], notes: list[str]) -> pd.DataFrame:
    """The sheet's rows of the measured samples, with `sample` filled in. Tiles keep a row each."""
    measured = set(measured)
    names = _sample_names(sheet)
    if blank := int(names.isna().sum()):
        notes.append(f"Left out {counted(blank, 'row')} of the sheet that name no sample.")
    sheet = sheet.assign(sample=names).dropna(subset="sample")
    owners = _owners(sheet, measured)
    if not owners:
        raise InputError(
            f"No sample of the sheet is in the feature table. The sheet has {listed(sheet['sample'], 3)}; "
            f"the table has {listed(sorted(measured), 3)}. Give them the same names in a `sample` column."
        )
    for missing, reason in [
        (set(sheet["sample"]) - set(owners.values()), "of the sheet with no features"),
        (measured - set(owners), "not in the sheet"),
    ]:
        if missing:
            notes.append(f"Left out {counted(len(missing), 'sample')} {reason}: {listed(sorted(missing))}.")
    rows = sheet.set_index("sample").rename_axis(None)
    parts = pd.Series(list(owners), index=list(owners.values()), name="sample")
    return rows.join(parts, how="inner").sort_values("sample", kind="stable").reset_index(drop=True)


def _sample_names(sheet: pd.DataFrame) -> pd.Series:
    if "sample" not in sheet and "file" not in sheet:
        raise InputError(f"The sheet needs a `sample` or `file` column. It has {listed(sheet.columns)}.")
    names = sheet["sample"] if "sample" in sheet else pd.Series(None, index=sheet.index, dtype=object)
    if "file" not in sheet:
        return names
    stems = sheet["file"].map(lambda file: re.sub(r"(?i)\.ome$", "", Path(file).stem), na_action="ignore")
    return names.astype(object).where(names.notna(), stems)


def _owners(sheet: pd.DataFrame, measured: set[str]) -> dict[str, str]:
    """The sheet's name for each measured sample. A file's scenes and time points extend its name."""
    names = set(sheet["sample"])
    owners = {name: name for name in sorted(measured & names)}
    files = set(sheet.dropna(subset="file")["sample"]) - measured if "file" in sheet else set()
    for name in sorted(measured - names):
        stems = [name[: gap.start()] for gap in re.finditer(r"[\W_]", name)]
        if found := [stem for stem in stems if stem in files]:
            owners[name] = found[-1]
    return owners


def keep_where(sheet: pd.DataFrame, conditions: tuple[str, ...]) -> pd.DataFrame:
    """The rows that meet every column's condition. `site=A,B` and `site=A,site=B` allow either value."""
    allowed: dict[str, list[str]] = {}
    column = None
    for condition in conditions:
        if column is None or "=" in condition:
            ((name, condition),) = pairs((condition,), "where").items()
            column = find_column(sheet, name, "--where")
        allowed.setdefault(column, []).append(condition)
    keep = pd.Series(True, index=sheet.index)
    for column, values in allowed.items():
        keys = sheet[column].map(spelling_key, na_action="ignore")
        for value in values:
            if spelling_key(value) not in set(keys.dropna()):
                known = sorted(set(sheet[column].dropna()))
                raise InputError(f"--where: no sample has {column} '{value}'. {nearest_name(value, known)}")
        keep &= keys.isin([spelling_key(value) for value in values])
    if not keep.any():
        raise InputError(f"No sample meets all of --where {','.join(conditions)}.")
    return sheet[keep]


def one_row_per_sample(sheet: pd.DataFrame, used: Iterable[str]) -> pd.DataFrame:
    """Merge the rows of a sample's tiles, which must agree in the columns that the analysis uses."""
    if not sheet["sample"].duplicated().any():
        return sheet.reset_index(drop=True)
    for column in used:
        differing = (
            one_spelling(sheet[column]).groupby(sheet["sample"]).nunique().loc[lambda count: count > 1]
        )
        if len(differing):
            raise InputError(
                f"The sheet gives the sample '{differing.index[0]}' more than one {column}. "
                "Give each sample its own name in a `sample` column."
            )
    return sheet.groupby("sample", as_index=False).first()


def patient_column(sheet: pd.DataFrame, named: str | None, notes: list[str]) -> str | None:
    if named:
        return find_column(sheet, named, "--patient")
    for word in PATIENT_WORDS:
        for column in sheet.columns:
            if re.fullmatch(word + ID_ENDING, str(column), re.IGNORECASE) and sheet[column].notna().any():
                if column != "patient":
                    notes.append(f"The column '{column}' was taken as the patient; --patient names another.")
                return column
    return None


def find_patients(sheet: pd.DataFrame, column: str | None, notes: list[str]) -> pd.Series:
    """Each row's patient: the column's value or else its file, whose scenes and time points belong together."""
    sources = sheet["sample"]
    if "file" in sheet:
        sources = sheet.groupby("file")["sample"].transform("min").fillna(sources)
    if column is None:
        return sources
    patients = one_spelling(sheet[column])
    patients = patients.where(patients.notna(), patients.groupby(sources).transform("first"))
    if patients.isna().any():
        unknown = sheet["sample"][patients.isna()]
        notes.append(
            f"With no {column} in the sheet, {counted(len(unknown), 'sample')} counted as separate "
            f"individuals: {listed(unknown)}."
        )
    return patients.where(patients.notna(), "sample " + sources)
