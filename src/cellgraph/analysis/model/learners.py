"""Which model the settings mean, and how it sees a cohort's columns."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from cellgraph.core import ALL, InputError, listed
from cellgraph.settings.analysis import ModelSettings
from cellgraph.stats.blend import Blend
from cellgraph.stats.classifiers import CLASSIFIERS
from cellgraph.stats.learners import Learner
from cellgraph.stats.splits import Rows
from cellgraph.stats.tuned import Tuned

BASELINE = "density and composition"
BASELINE_FAMILIES = ("density", "composition")
CLASSICAL = {"classes": "svm", "ordered": "svm", "number": "ridge", "survival": "cox"}
OUTCOME_WORDS = {"classes": "classes", "ordered": "grades", "number": "a number", "survival": "survival"}


def classifiers_for(kind: str) -> list[str]:
    return ["blend", *(name for name, classifier in CLASSIFIERS.items() if kind in classifier.outcomes)]


def selectors_for(kind: str) -> list[str]:
    of_classes = ["cfs", "relief", "fcbf", "consistency"] if kind in ("classes", "ordered") else []
    return ["none", "f-score", *of_classes]


def resolve(settings: ModelSettings, kind: str) -> ModelSettings:
    """The settings with their classifier named, once it is clear that they suit this kind of outcome."""
    settings = settings.stage(ModelSettings)
    classical = settings.selector != "none" or settings.balance != "thresholds"
    classifier = settings.classifier or (CLASSICAL[kind] if classical else "blend")
    choices: list[tuple[str, str, Collection[str]]] = [
        ("--classifier", classifier, classifiers_for(kind)),
        ("--selector", settings.selector, selectors_for(kind)),
        ("--balance", settings.balance, [settings.balance if CLASSICAL[kind] == "svm" else "thresholds"]),
    ]
    for option, value, known in choices:
        if value not in known:
            raise InputError(
                f"{option} {value} does not apply to {OUTCOME_WORDS[kind]}. Use {listed(known, 12, word='or')}."
            )
    if classifier == "blend" and classical:
        raise InputError(
            "--classifier blend chooses features and evens out classes by itself. "
            "Leave out --selector and --balance, or name another classifier."
        )
    return ModelSettings.model_validate(settings.given() | {"classifier": classifier})


def learner_for(settings: ModelSettings, columns: pd.DataFrame) -> Learner:
    """The learner of resolved settings, for features that `columns` describes in order."""
    if settings.classifier == "blend":
        return blend_for(columns)
    graphs = columns["graph"].to_numpy()
    names = sorted(set(graphs) - {""})
    if len(names) < 2:
        return Tuned(settings)
    views = {name: np.flatnonzero((graphs == name) | (graphs == "")) for name in names}
    return Tuned(settings, {"all graphs": np.arange(len(graphs)), **views})


def blend_for(columns: pd.DataFrame, covariates: int = 0) -> Blend:
    """The blend of these columns, and of some covariates that follow them."""
    given = tuple(range(len(columns), len(columns) + covariates))
    return Blend(_blocks(columns), simplest=BASELINE, given=given)


def _blocks(columns: pd.DataFrame) -> dict[str, Rows]:
    """Each family's columns. Those of the cell types stand apart, or they would outnumber the whole tissue's."""
    of_types = ~columns["compartment"].isin([ALL, ""])
    names = columns["family"].where(~of_types | of_types.all(), columns["family"] + " of cell types")
    names = names.mask(columns["family"].isin(BASELINE_FAMILIES), BASELINE).to_numpy()
    return {name: np.flatnonzero(names == name) for name in dict.fromkeys(names)}
