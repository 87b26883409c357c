"""What `classify` found, as numbers and tables."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cellgraph.analysis.classification import wording
from cellgraph.analysis.classification.tables import Tables
from cellgraph.analysis.classification.trials import Trials
from cellgraph.analysis.cohort import Cohort
from cellgraph.analysis.model import Model, save_model
from cellgraph.features import describe
from cellgraph.io import write_table
from cellgraph.stats import Validation
from cellgraph.stats.calibration import readable
from cellgraph.stats.metrics import BALANCED_ACCURACY, class_margins, confusions, ratio, roc_curve

if TYPE_CHECKING:
    from cellgraph.report import Section


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """`validation` is of the main model, and `model` is that model fitted to every row.

    `by_patient` is of the same model on each patient's mean features, where each patient has one outcome.
    `baselines` use simpler features. `covariates` holds the covariates alone, and with the tissue.
    """

    trials: Trials
    validation: Validation
    by_patient: Validation | None
    model: Model
    baselines: dict[str, Validation]
    covariates: tuple[Validation, Validation] | None
    across_batches: Validation | None
    tables: Tables
    own_notes: tuple[str, ...]

    def __repr__(self) -> str:
        return f"Evaluation({self.answer})"

    @property
    def cohort(self) -> Cohort:
        return self.trials.cohort

    @cached_property
    def answer(self) -> str:
        return wording.answer(self)

    @property
    def methods(self) -> str:
        return wording.methods(self)

    @property
    def notices(self) -> tuple[str, ...]:
        return (*self.cohort.notes, *self.own_notes)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Each row's outcome, and its prediction by the models that never saw its patient."""
        cohort, outcome = self.cohort, self.validation.outcome
        known = {"sample": cohort.samples, "patient": cohort.patients}
        if outcome.events is None:
            known["label"] = outcome.labels if outcome.has_classes else outcome.values
        else:
            known = {"patient": cohort.patients, "time": outcome.values, "event": outcome.events.astype(int)}
        return pd.DataFrame(known).join(readable(outcome, self.validation.scores, self.model.calibration))

    @property
    def confusion(self) -> pd.DataFrame:
        """Counts of samples, with a row per true class and a column per predicted one."""
        outcome = self.validation.outcome
        counts = confusions(outcome, self.validation.scores[None])[0].astype(int)
        return pd.DataFrame(counts, index=list(outcome.classes), columns=list(outcome.classes))

    @property
    def roc_curves(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """The false and true positive rates of each class against the rest."""
        outcome, margins = self.validation.outcome, class_margins(self.validation.scores)
        return {
            name: roc_curve(outcome.values == code, margins[:, code])
            for code, name in enumerate(outcome.classes)
        }

    @property
    def class_rates(self) -> pd.DataFrame:
        counts, outcome = self.confusion.to_numpy(), self.validation.outcome
        right, true, called = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
        return pd.DataFrame(
            {
                "class": outcome.classes,
                "samples": true,
                "patients": pd.Series(self.cohort.patients).groupby(outcome.values).nunique().to_numpy(),
                "sensitivity": right / true,
                "specificity": 1 - (called - right) / (counts.sum() - true),
                "precision": np.where(called > 0, ratio(right, called), np.nan),
                "auc": [np.trapezoid(true, false) for false, true in self.roc_curves.values()],
            }
        )

    @cached_property
    def selection(self) -> pd.DataFrame:
        """The share of folds in which the model, and each selector of the selectors' table, chose each feature."""
        about = self.model.columns
        choosers = {"model": self.validation, **self.tables.by_selector}
        choosers.pop("none", None)
        shares = pd.DataFrame({name: each.chosen_shares(len(about)) for name, each in choosers.items()})
        places = pd.Series(self.model.own_fit[1].features).reset_index().set_index(0)["index"] + 1
        table = shares.add_prefix("chosen_by_").assign(
            rank=places.astype("Int64"), overall=shares.mean(axis=1)
        )
        table.insert(0, "feature", about.index)
        table["family"] = about["family"].to_numpy()
        table["meaning"] = [
            declared.meaning if (declared := describe(name)) else "" for name in about["feature"]
        ]
        table = table[(table["overall"] > 0) | table["rank"].notna()]
        table = table.sort_values(["overall", "rank"], ascending=[False, True], kind="stable")
        return table.drop(columns="overall").reset_index(drop=True)

    def summary(self) -> dict[str, Any]:
        """The content of result.json."""
        main, outcome = self.validation, self.validation.outcome
        found: dict[str, Any] = {
            "outcome": outcome.kind,
            "metric": main.metric.key,
            "balanced_accuracy": None,
            "patient_balanced_accuracy": None,
            **_figures(main),
            "p_value": main.p_value,
            "smallest_p_value": main.smallest_p_value,
            "chance": main.chance,
        }
        if self.by_patient:
            found |= {f"patient_{key}": value for key, value in _figures(self.by_patient).items()}
        if outcome.has_classes:
            found |= {
                "classes": outcome.classes,
                "confusion_matrix": self.confusion.to_numpy().tolist(),
                "per_class": self.class_rates.set_index("class").to_dict("index"),
            }
        if outcome.kind == "ordered":
            found["trend_p_value"] = main.trend_p_value
        if outcome.events is not None:
            found["events"] = int(outcome.events.sum())
        alone, together = self.covariates or (None, None)
        return found | {
            "samples": int(self.cohort.table["sample"].nunique()),
            "patients": len(set(self.cohort.patients)),
            "classifier": self.trials.model.classifier,
            "selector": self.trials.model.selector,
            "parameters": self.model.own_fit[1].parameters,
            "selected_features": self.model.selected_features,
            "baselines": {
                name: _figures(other) | _gain(main, other) for name, other in self.baselines.items()
            },
            "covariates": alone
            and together
            and {"alone": _figures(alone), "with_tissue": _figures(together), **_gain(together, alone)},
            "leave_one_batch_out": self.across_batches and _figures(self.across_batches),
            "tables": {name: table.to_dict("records") for name, table in self.tables.figures.items()},
        }

    def sections(self, *, brief: bool = False) -> list[Section]:
        """The evidence for the answer. `brief` keeps only its main figures."""
        from cellgraph.analysis.classification.sections import sections

        return sections(self, brief=brief)

    def save(
        self,
        folder: Path,
        *,
        application: str | None = None,
        feature_settings: Mapping[str, Any] | None = None,
    ) -> None:
        """Write the model and the tables. The model then measures new samples as `application` does."""
        model = self.model
        if application:
            model = replace(model, application=application, feature_settings=feature_settings)
        save_model(model, folder)
        write_table(self.predictions, folder / "held_out.csv")
        write_table(self.selection, folder / "selection.csv")
        for name, table in self.tables.figures.items():
            write_table(table, folder / "tables" / f"{name}.csv")


def _figures(validation: Validation) -> dict[str, Any]:
    outcome = validation.outcome
    figures = {validation.metric.key: validation.value, "confidence_interval": list(validation.interval())}
    if outcome.kind == "ordered":
        figures["balanced_accuracy"] = BALANCED_ACCURACY.of(outcome, validation.scores)
    if outcome.kind == "number":
        errors = validation.predicted - outcome.values
        figures["r_squared"] = float(1 - (errors**2).mean() / outcome.values.var())
        figures["mean_absolute_error"] = float(abs(errors).mean())
    return figures


def _gain(validation: Validation, other: Validation) -> dict[str, Any]:
    gain, bounds = validation.gain_over(other)
    return {"difference": gain, "difference_interval": list(bounds)}
