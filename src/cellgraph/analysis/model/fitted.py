"""A model is its settings and training data. It is fitted again whenever it is used."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph.analysis import wide
from cellgraph.analysis.cohort import Cohort
from cellgraph.analysis.model.alignment import aligned
from cellgraph.analysis.model.learners import learner_for, resolve
from cellgraph.core import InputError, listed, unit_label
from cellgraph.settings.analysis import ClassifySettings
from cellgraph.stats import Outcome, Validation, fit_predict
from cellgraph.stats.calibration import calibrate, readable
from cellgraph.stats.learners import Choice
from cellgraph.stats.novelty import beyond_range, unusual_rows
from cellgraph.stats.splits import Rows

CHECKED_ROWS = 20
WATCHED_FEATURES = 10


@dataclass(frozen=True, eq=False)
class Model:
    """`columns` describes those of `features`, and `measured` names the features of the table they came from.

    `patient_calibration` is of the model of patients' mean features, where each patient has one outcome.
    `feature_settings` is what `application` needs to measure new samples alike.
    """

    settings: ClassifySettings
    features: NDArray[np.float64]
    columns: pd.DataFrame
    measured: tuple[str, ...]
    outcome: Outcome
    patients: Rows
    calibration: Mapping[str, float]
    patient_calibration: Mapping[str, float] | None
    unit: str | None
    application: str = "study"
    feature_settings: Mapping[str, Any] | None = None

    @classmethod
    def of(
        cls,
        cohort: Cohort,
        used: Rows,
        settings: ClassifySettings,
        validation: Validation,
        by_patient: Validation | None,
    ) -> Self:
        """The model of all of a cohort's rows and its `used` columns."""
        return cls(
            # --where may name samples, which a model must not carry.
            settings=settings.stage(ClassifySettings).model_copy(update={"where": ()}),
            features=cohort.features.to_numpy()[:, used],
            columns=cohort.columns.iloc[used],
            measured=tuple(str(name) for name in cohort.table if name not in wide.TEXT),
            outcome=validation.outcome,
            patients=validation.patients,
            calibration=calibrate(validation),
            patient_calibration=calibrate(by_patient) if by_patient else None,
            unit=cohort.unit,
        )

    @cached_property
    def own_fit(self) -> tuple[NDArray[np.float64], Choice]:
        """The scores of the first training rows, by which a refit is checked, and what the model chose."""
        return self._fit_and_score(self.features[:CHECKED_ROWS])

    @property
    def selected_features(self) -> list[str]:
        return list(self.columns.index[self.own_fit[1].features])

    def knows(self, columns: Iterable[object]) -> bool:
        """Whether a table with these columns holds most of the model's features."""
        return len(set(map(str, columns)) & set(self.measured)) > len(self.measured) / 2

    def predict(self, table: pd.DataFrame, patients: pd.Series | None = None) -> pd.DataFrame:
        """A row per sample of a feature table: its `prediction`, scores, and a `flag` where it is doubtful.

        `patients` is indexed by sample. It adds the `patient_` columns, from each patient's mean features.
        """
        new = aligned(table, self.measured, self.columns, self.settings)
        values = new.to_numpy(float)
        found = pd.concat([new.index.to_frame(index=False), self._readable(values)], axis=1)
        if patients is not None:
            found["patient"] = found["sample"].map(patients)
            means = pd.DataFrame(values).groupby(found["patient"]).mean()
            pooled = self._of_patients()._readable(means.to_numpy()).set_axis(means.index)
            found = found.join(pooled.add_prefix("patient_"), on="patient")
        return found.assign(flag=self._flags(values, table, found["sample"]))

    def scores(self, values: NDArray) -> NDArray[np.float64]:
        """The uncalibrated scores of rows that have the model's own `columns`."""
        return self._fit_and_score(values)[0]

    def _readable(self, values: NDArray) -> pd.DataFrame:
        found = readable(self.outcome, self.scores(values), self.calibration)
        return found.mask(np.broadcast_to(np.isnan(values).all(axis=1)[:, None], found.shape))

    def _of_patients(self) -> Self:
        if self.patient_calibration is None:
            raise InputError(
                f"This model cannot predict for a whole patient, since some that it learnt from had more than one "
                f"{self.outcome.name}. Leave out --samples."
            )
        patients, first_rows = np.unique(self.patients, return_index=True)
        return replace(
            self,
            features=pd.DataFrame(self.features).groupby(self.patients).mean().to_numpy(),
            outcome=self.outcome.take(first_rows),
            patients=patients,
            calibration=self.patient_calibration,
        )

    def _fit_and_score(self, new: NDArray) -> tuple[NDArray[np.float64], Choice]:
        learner = learner_for(resolve(self.settings, self.outcome.kind), self.columns)
        return fit_predict(self.features, self.outcome, self.patients, new, learner, seed=self.settings.seed)

    def _flags(self, values: NDArray, table: pd.DataFrame, samples: pd.Series) -> list[str]:
        watched = self.own_fit[1].features[:WATCHED_FEATURES]
        beyond = beyond_range(self.features[:, watched], values[:, watched])
        unusual = unusual_rows(self.features, self.patients, values)
        known = (~np.isnan(values)).sum(axis=1)
        sparse = known < np.quantile((~np.isnan(self.features)).sum(axis=1), 0.1) / 2
        units = table.groupby("sample")["unit"].first().fillna("") if "unit" in table else {}
        flags = []
        for row, sample in enumerate(samples):
            unit = units.get(sample, self.unit) or None
            reasons = {
                f"measured in {unit_label(unit)}, the training samples in {unit_label(self.unit)}": (
                    unit != self.unit
                ),
                "most features are missing" if known[row] else "no features": sparse[row] or not known[row],
                "unlike the training samples": unusual[row],
                f"far outside the training range in {listed(self.columns.index[watched[beyond[row]]], 3)}": (
                    beyond[row].any()
                ),
            }
            flags.append("; ".join(reason for reason, holds in reasons.items() if holds))
        return flags
