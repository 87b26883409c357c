"""Whether a cohort has enough patients to learn from and to test on."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cellgraph.analysis.cohort import Cohort
from cellgraph.analysis.errors import TooFew
from cellgraph.core import ALL, counted, listed, quoted
from cellgraph.stats import Outcome

FEWEST_PER_CLASS = 3
FEWEST_PATIENTS = {"classes": 4, "ordered": 6, "number": 8, "survival": 8}
FEWEST_EVENTS = 8
MOST_CLASSES = 30
UNEQUAL_SIZES = 2


def learnable(cohort: Cohort) -> tuple[Cohort, list[str]]:
    """The rows that a model is tested on, and what was left out. For survival, a row is a patient."""
    outcome = cohort.require_outcome()
    notes: list[str] = []
    if outcome.events is not None:
        cohort = cohort.by_patient()
        events = int(np.count_nonzero(np.asarray(cohort.require_outcome().events)))
        if events < FEWEST_EVENTS:
            raise TooFew(
                f"There are too few events to predict survival: {events} among "
                f"{counted(len(cohort), cohort.individual)}, where at least {FEWEST_EVENTS} are needed."
            )
    if len(np.unique(outcome.codes())) < 2:
        value = outcome.classes[0] if outcome.has_classes else f"{outcome.values[0]:g}"
        raise TooFew(f"Every sample has the {outcome.name} '{value}', so there is nothing to tell apart.")
    if outcome.kind == "classes":
        cohort = _without_small_classes(cohort, notes)
    count, fewest = len(set(cohort.patients)), FEWEST_PATIENTS[outcome.kind]
    if count < fewest:
        raise TooFew(
            f"There are too few {cohort.individual}s to test a model: {count}, where at least {fewest} are needed."
        )
    return cohort, notes


def unequal_sizes(cohort: Cohort) -> list[str]:
    """A caution where one class has far smaller samples, which no form of the features wholly hides."""
    outcome, table = cohort.require_outcome(), cohort.table
    if not outcome.has_classes or cohort.by_compartment or "nodes" not in table:
        return []
    cells = table[table["compartment"] == ALL].groupby("sample")["nodes"].first().reindex(cohort.samples)
    typical = cells.groupby(outcome.labels).median()
    if not typical.max() >= UNEQUAL_SIZES * typical.min():
        return []
    return [
        f"A typical '{typical.idxmin()}' sample has {typical.min():,.0f} cells and a typical '{typical.idxmax()}' "
        f"sample {typical.max():,.0f}. If that comes from how much tissue was imaged, a model can learn it. "
        "Compare regions of one size."
    ]


def _without_small_classes(cohort: Cohort, notes: list[str]) -> Cohort:
    outcome = cohort.require_outcome()
    sizes = pd.Series(cohort.patients).groupby(outcome.labels).nunique()
    small = sizes[sizes < FEWEST_PER_CLASS]
    found = listed(f"'{name}' has {count}" for name, count in small.items())
    if len(sizes) - len(small) < 2:
        raise TooFew(
            f"There are too few {cohort.individual}s to test a model: {found}, "
            f"and two classes need at least {FEWEST_PER_CLASS} each."
        )
    if len(sizes) - len(small) > MOST_CLASSES:
        raise TooFew(
            f"The column '{outcome.name}' has {len(sizes)} classes, and at most {MOST_CLASSES} can be told apart. "
            "Name another with --label, or choose some with --where."
        )
    if small.empty:
        return cohort
    notes.append(
        f"The model leaves out {quoted(small.index)}, since a class needs {FEWEST_PER_CLASS} "
        f"{cohort.individual}s: {found}."
    )
    kept = cohort.take(~np.isin(outcome.labels, small.index))
    return replace(kept, outcome=Outcome.of_labels(kept.require_outcome().labels, name=outcome.name))
