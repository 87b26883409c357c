"""Validate a cohort's model, and answer what a referee would ask about it."""

import numpy as np

from cellgraph.analysis.classification.result import Evaluation
from cellgraph.analysis.classification.sufficiency import FEWEST_PER_CLASS, learnable, unequal_sizes
from cellgraph.analysis.classification.tables import requested_tables
from cellgraph.analysis.classification.trials import Trials
from cellgraph.analysis.classification.wording import NO_GRAPHS, STAIN
from cellgraph.analysis.cohort import Cohort
from cellgraph.analysis.model import Model
from cellgraph.analysis.model.learners import BASELINE, BASELINE_FAMILIES
from cellgraph.core import InputError
from cellgraph.settings.analysis import ClassifySettings
from cellgraph.stats import Validation, batch_splits
from cellgraph.stats.splits import Split

MOST_BATCHES = 50


def evaluate(cohort: Cohort, settings: ClassifySettings) -> Evaluation:
    """How well the features predict the outcome. Raises `TooFew` where that cannot be said."""
    cohort, notes = learnable(cohort)
    notes += [] if settings.whole_organ else unequal_sizes(cohort)
    trials = Trials(cohort, settings)
    if not _can_train(trials.splits, cohort):
        raise InputError(
            f"--folds {settings.folds} leaves too few {cohort.individual}s to train on. Use more."
        )
    main = trials.run("Validating the model", permutations=trials.permutations)
    by_patient = _by_patient(trials, main)
    return Evaluation(
        trials=trials,
        validation=main,
        by_patient=by_patient,
        model=Model.of(cohort, trials.used, settings, main, by_patient),
        baselines=_baselines(trials),
        covariates=None if cohort.covariates is None else trials.with_covariates(),
        across_batches=None if cohort.batches is None else _across_batches(trials, notes),
        tables=requested_tables(trials, main),
        own_notes=tuple(notes),
    )


def _by_patient(trials: Trials, main: Validation) -> Validation | None:
    """Features are pooled and not scores, since what shows in one sample of several is lost in the scores."""
    pooled = trials.cohort.by_patient()
    if len(pooled) > len(set(pooled.patients)):
        return None
    if len(pooled) == len(trials.cohort):
        return main
    return Trials(pooled, trials.settings).run("Pooling each patient's samples")


def _baselines(trials: Trials) -> dict[str, Validation]:
    """The same model on simpler features."""
    columns, used = trials.cohort.columns, np.isin(np.arange(len(trials.cohort.columns)), trials.used)
    counting = columns["family"].isin(BASELINE_FAMILIES).to_numpy()
    graph, stain = ((columns["role"] == role).to_numpy() for role in ("graph", "stain"))
    members = {
        BASELINE: counting,
        NO_GRAPHS: used & ~graph & (used & ~graph & ~counting).any(),
        STAIN: stain,
    }
    return {
        name: trials.run(name.capitalize(), np.flatnonzero(own))
        for name, own in members.items()
        if own.any() and (own != used).any()
    }


def _across_batches(trials: Trials, notes: list[str]) -> Validation | None:
    cohort = trials.cohort
    assert cohort.batches is not None
    splits = batch_splits(cohort.batches, cohort.patients)
    if len(splits) > MOST_BATCHES:
        reason = f"there are over {MOST_BATCHES} batches"
    elif not _can_train(splits, cohort):
        reason = "that leaves too few to train on" if len(splits) > 1 else "there is only one"
    else:
        return trials.run("Leaving out each batch", splits=splits)
    notes.append(f"No model was tested with a batch left out, since {reason}.")
    return None


def _can_train(splits: list[Split], cohort: Cohort) -> bool:
    return all(len(set(cohort.patients[train])) >= FEWEST_PER_CLASS for train, _ in splits)
