"""The papers' tables. Each row is validated by itself, so the best of them flatters."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cellgraph.analysis.classification.trials import Trials, figures_table
from cellgraph.analysis.model.learners import CLASSICAL, classifiers_for, selectors_for
from cellgraph.settings.analysis import ModelSettings
from cellgraph.stats import Validation

TOP_COUNTS = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100)
ALL_TOGETHER = "all together"


@dataclass(frozen=True)
class Tables:
    """`figures` holds each table by its name in --tables, and `by_selector` the validations behind one."""

    figures: dict[str, pd.DataFrame] = field(default_factory=dict)
    by_selector: dict[str, Validation] = field(default_factory=dict)


def requested_tables(trials: Trials, main: Validation) -> Tables:
    asked, kind, tables = set(trials.settings.tables), main.outcome.kind, Tables()
    own = trials.model
    classical = own if own.classifier != "blend" else own.model_copy(update={"classifier": CLASSICAL[kind]})

    def varied(name: str, **changes: object) -> Validation:
        model: ModelSettings = classical.model_copy(update=changes)
        return main if model.model_dump() == own.model_dump() else trials.run(name, model=model)

    if asked & {"selectors", "all"}:
        tables.by_selector.update({name: varied(name, selector=name) for name in selectors_for(kind)})
        kept = [np.mean([len(one.features) for one in each.choices]) for each in tables.by_selector.values()]
        tables.figures["selectors"] = figures_table(tables.by_selector, "selector").assign(features=kept)
    if asked & {"classifiers", "all"}:
        names = classifiers_for(kind)[own.selector != "none" :]
        tables.figures["classifiers"] = figures_table(
            {name: varied(name, classifier=name) for name in names}, "classifier"
        )
    if asked & {"families", "all"}:
        tables.figures["families"] = _families(trials, main)
    if asked & {"top-features", "all"}:
        ranker = "relief" if own.selector == "relief" else "f-score"
        counts = sorted({min(count, len(trials.used)) for count in TOP_COUNTS})
        tables.figures["top-features"] = figures_table(
            {count: varied(f"Top {count}", selector=ranker, top_features=count) for count in counts},
            "features",
        )
    return tables


def _families(trials: Trials, main: Validation) -> pd.DataFrame:
    """Each family alone, and how much the main model gains from those that it has."""
    families = trials.cohort.columns["family"].to_numpy()
    members = {name: np.flatnonzero(families == name) for name in dict.fromkeys(families)}
    alone = {name: trials.run(name, columns) for name, columns in members.items()}
    gains = {}
    for name, columns in members.items():
        if 0 < len(rest := np.setdiff1d(trials.used, columns)) < len(trials.used):
            gain, bounds = main.gain_over(trials.run(f"Without {name}", rest))
            gains[name] = (gain, *bounds)
    table = figures_table(alone | {ALL_TOGETHER: main}, "family")
    table.insert(1, "features", [*map(len, members.values()), len(trials.used)])
    added = pd.DataFrame.from_dict(
        gains, orient="index", columns=["adds", "adds_low", "adds_high"], dtype=float
    )
    return table.join(added, on="family")
