"""Reading the outcome and the covariates from the sheet, as people type them."""

import re

import numpy as np
import pandas as pd

from cellgraph.analysis.sheet_rows import known_values, one_spelling, spelling_key
from cellgraph.core import InputError, listed, nearest_name
from cellgraph.io import to_numbers
from cellgraph.settings.analysis import CohortSettings
from cellgraph.stats import Outcome

MOST_NUMERIC_CLASSES = 10
FEWEST_REGRESSED_VALUES = 5
MOST_COVARIATE_LEVELS = 20
NUMBER = r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?"

YES_NO = dict.fromkeys(["1", "yes", "y", "true"], True) | dict.fromkeys(["0", "no", "n", "false"], False)
EVENTS = "dead,death,died,deceased,event,relapse,relapsed,recurrence,recurred,progression,progressed"
NO_EVENTS = "alive,living,censored,censor,no event,no relapse,no recurrence,no progression,disease-free"
STATUS = dict.fromkeys(EVENTS.split(","), True) | dict.fromkeys(NO_EVENTS.split(","), False)
# In a column of such a name, a "yes" may well mean that the event did not happen.
REVERSED_NAME = r"^(?!.*(event|status)).*(cens|cnsr|alive|living|surviv|free)"


def read_labels(labels: pd.Series, patients: pd.Series, settings: CohortSettings) -> Outcome:
    """Classes, grades or numbers, from a column with no blanks."""
    name = str(labels.name)
    if settings.order:
        grades, order = _graded(labels, settings.order)
        return Outcome.of_labels(grades, order=order, name=name)
    if settings.outcome == "number" or (settings.outcome is None and _many_numbers(labels, patients)):
        return Outcome("number", np.asarray(to_numbers(labels), dtype=float), name=name)
    return Outcome.of_labels(one_spelling(labels), name=name)


def _many_numbers(labels: pd.Series, patients: pd.Series) -> bool:
    """A few stray words do not make numbers classes: reading them as numbers then names the row."""
    values = labels.map(spelling_key).drop_duplicates()
    numbers = int(values.str.fullmatch(NUMBER).sum())
    if numbers < max(FEWEST_REGRESSED_VALUES, 0.75 * len(values)):
        return False
    units = len(set(zip(patients, labels, strict=True)))
    return numbers > MOST_NUMERIC_CLASSES or numbers > units / 3


def _graded(labels: pd.Series, order: tuple[str, ...]) -> tuple[pd.Series, tuple[str, ...]]:
    grades = {spelling_key(grade): grade for grade in order}
    if len(grades) < len(order):
        raise InputError(f"--order names a grade twice: {','.join(order)}.")
    graded = labels.map(spelling_key).map(grades)
    if graded.isna().any():
        stray = labels[graded.isna()].iloc[0]
        raise InputError(
            f"The {labels.name} '{stray}' is not in --order. {nearest_name(stray, order)} "
            "Add it there, or leave those samples out with --where."
        )
    return graded, tuple(grade for grade in order if grade in set(graded))


def read_survival(
    sheet: pd.DataFrame, time: str, event: str, seen: str | None, patients: pd.Series
) -> Outcome:
    """Times and events, from columns with no blanks. `seen` is the value that marks an event, if given."""
    times = np.asarray(to_numbers(sheet[time]), dtype=float)
    if (bad := np.flatnonzero(~np.isfinite(times) | (times < 0))).size:
        raise InputError(
            f"The sample '{sheet['sample'].iloc[bad[0]]}' has {time} {times[bad[0]]:g}. "
            "A follow-up time cannot be negative or infinite: correct it, or leave it blank."
        )
    outcome = Outcome("survival", times, events=_read_events(sheet[event], seen), name=time)
    differing = pd.Series(outcome.codes()).groupby(patients.to_numpy()).nunique().loc[lambda count: count > 1]
    if len(differing):
        raise InputError(
            f"The patient '{differing.index[0]}' has two different outcomes in the columns {time} and "
            f"{event}. Give all of a patient's samples the same time and event."
        )
    return outcome


def _read_events(column: pd.Series, seen: str | None) -> np.ndarray:
    words = column.map(spelling_key)
    if seen is not None:
        if spelling_key(seen) not in set(words):
            raise InputError(f"--event: no sample has {column.name} '{seen}'. {nearest_name(seen, column)}")
        return (words == spelling_key(seen)).to_numpy()
    meanings = STATUS if re.search(REVERSED_NAME, str(column.name).casefold()) else STATUS | YES_NO
    # cBioPortal writes "1:DECEASED".
    events = words.str.replace(r"^[01]:\s*", "", regex=True).map(meanings)
    if events.isna().any():
        values = sorted(set(column))
        raise InputError(
            f"The column '{column.name}' holds {listed(values)}, so it is not clear which value means that "
            f'the event happened. Name it, as in --event "{column.name}={values[-1]}".'
        )
    return events.to_numpy(dtype=bool)


def read_covariates(sheet: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Numbers as they are, and a 0/1 column for each value of a text column but its first."""
    parts = {}
    for name in columns:
        column = one_spelling(known_values(sheet[name]))
        values = column.dropna().drop_duplicates().sort_values()
        if len(values) < 2:
            raise InputError(f"The covariate '{name}' is the same in every sample. Leave it out.")
        if values.str.fullmatch(NUMBER).mean() > 0.75:
            parts[name] = np.asarray(to_numbers(column), dtype=float)
            continue
        if len(values) > MOST_COVARIATE_LEVELS:
            raise InputError(
                f"The covariate '{name}' has {len(values)} different words. "
                f"Give numbers, or at most {MOST_COVARIATE_LEVELS} categories."
            )
        for value in values.iloc[1:]:
            parts[f"{name} {value}"] = np.where(column.isna(), np.nan, column.fillna("") == value)
    return pd.DataFrame(parts)
