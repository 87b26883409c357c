"""Validating many models of one cohort on the same folds, so that their figures can be set side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph.analysis.cohort import Cohort
from cellgraph.analysis.errors import TooFew
from cellgraph.analysis.model.learners import blend_for, learner_for, resolve
from cellgraph.core import InputError, nearest_name
from cellgraph.runner import progress
from cellgraph.settings.analysis import ClassifySettings, ModelSettings
from cellgraph.stats import Validation, patient_splits, validate
from cellgraph.stats.learners import Learner
from cellgraph.stats.splits import Rows, Split

MOST_PATIENTS_REPEATED = 100
REPEATS = 3
PERMUTATIONS, CLASSICAL_PERMUTATIONS = 499, 199


@dataclass(frozen=True, eq=False)
class Trials:
    cohort: Cohort
    settings: ClassifySettings

    @cached_property
    def model(self) -> ModelSettings:
        return resolve(self.settings, self.cohort.require_outcome().kind)

    @cached_property
    def used(self) -> Rows:
        """The columns of the main model."""
        families = self.cohort.columns["family"]
        wanted = {name.casefold() for name in self.settings.model_families} or {"default"}
        for name in sorted(wanted - {*families, "default", "all"}):
            raise InputError(
                f"--model-families: the table has no usable family '{name}'. {nearest_name(name, families)}"
            )
        by_default = (self.cohort.columns["role"] != "stain") & ("default" in wanted)
        used = np.flatnonzero(families.isin(wanted) | by_default | ("all" in wanted))
        if not len(used):
            raise TooFew("Only colour and texture differ between the samples. See --model-families.")
        return used

    @cached_property
    def splits(self) -> list[Split]:
        count, folds = len(set(self.cohort.patients)), self.settings.folds
        cheap = self.model.classifier == "blend" and count <= MOST_PATIENTS_REPEATED
        return patient_splits(
            self.cohort.patients,
            count if folds == "leave-one-out" else folds,
            repeats=self.settings.repeats or (REPEATS if cheap else 1),
            seed=self.settings.seed,
        )

    @property
    def permutations(self) -> int:
        if self.settings.permutations is not None:
            return self.settings.permutations
        return PERMUTATIONS if self.model.classifier == "blend" else CLASSICAL_PERMUTATIONS

    def run(
        self, name: str, columns: Rows | None = None, model: ModelSettings | None = None, **options: Any
    ) -> Validation:
        """Validate the main model, or one with other columns or settings. `options` are those of `validate`."""
        columns = self.used if columns is None else columns
        learner = learner_for(model or self.model, self.cohort.columns.iloc[columns])
        return self._validate(name, self.cohort.features.to_numpy()[:, columns], learner, **options)

    def with_covariates(self) -> tuple[Validation, Validation]:
        """The covariates alone, and with the tissue. Both fit the covariates alike, so only the tissue differs."""
        assert self.cohort.covariates is not None
        known, tissue = self.cohort.covariates.to_numpy(float), self.cohort.features.to_numpy()[:, self.used]
        about = self.cohort.columns.iloc[self.used]
        nothing = np.zeros((len(known), 1))
        return (
            self._validate("Covariates", np.hstack([nothing, known]), blend_for(about[:1], known.shape[1])),
            self._validate(
                "Covariates and tissue", np.hstack([tissue, known]), blend_for(about, known.shape[1])
            ),
        )

    def _validate(
        self, name: str, values: NDArray, learner: Learner, splits: Sequence[Split] = (), **options: Any
    ) -> Validation:
        cohort, splits = self.cohort, splits or self.splits
        with progress(name, total=len(splits)) as advance:
            return validate(
                values,
                cohort.require_outcome(),
                cohort.patients,
                learner,
                splits=splits,
                batches=cohort.batches,
                seed=self.settings.seed,
                advance=advance,
                **options,
            )


def figures_table(validations: dict[Any, Validation], heading: str) -> pd.DataFrame:
    """A row per model, with its figure and that figure's 95% interval."""
    rows = [
        {heading: name, validation.metric.key: validation.value}
        | dict(zip(("low", "high"), validation.interval(), strict=True))
        for name, validation in validations.items()
    ]
    return pd.DataFrame(rows)
