"""Options of the analyses: which rows and features count, what is predicted, and how that is tested."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from cellgraph.settings.base import Names, Only, split_commas
from cellgraph.settings.execution import CoreSettings, SeedSettings

SelectorName = Literal["none", "f-score", "cfs", "relief", "fcbf", "consistency"]
ClassifierName = Literal[
    "blend",
    "svm",
    "linear-svm",
    "lda",
    "qda",
    "naive-bayes",
    "knn",
    "neural-network",
    "logistic",
    "ridge",
    "cox",
]
TableName = Literal["selectors", "classifiers", "families", "top-features", "all"]


class CohortSettings(SeedSettings):
    """How the sample sheet and the feature table are read together."""

    label: str | None = None
    """Sheet column to explain; by default `label`. `compartment` compares the compartments of each sample."""

    patient: str | None = None
    """Sheet column that says which samples come from one individual."""

    batch: str | None = None
    """Sheet column of the site, scanner or staining run, to rule it out as the cause."""

    compartment: Names = ()
    """Use only these compartments: `all` for the whole tissue, or cell types."""

    where: Names = ()
    """Use only the samples with COLUMN=VALUE. Repeat a column to allow several values."""

    whole_organ: bool = False
    """Use the raw features, which grow with the specimen, for studies where size is the biology."""

    min_type_cells: Annotated[int, Field(ge=0)] = 30
    """A cell type's graph features count only in samples that have this many of its cells."""

    outcome: Literal["classes", "number"] | None = None
    """How to read a numeric label. By default, one with many values is a number."""

    order: Names = ()
    """The labels from lowest to highest, where they are ordered grades."""

    time: str | None = None
    """Sheet column of the follow-up time, for survival."""

    event: str | None = None
    """Sheet column that says whether the event was seen. COLUMN=VALUE names the value that means it was."""

    covariates: Names = ()
    """Sheet columns that the clinic already knows, to test what the tissue adds to them."""

    @model_validator(mode="after")
    def _one_outcome(self) -> Self:
        if (self.time is None) != (self.event is None):
            raise ValueError("Survival needs both --time and --event")
        if self.time and (self.label or self.order or self.outcome):
            raise ValueError(
                "--time and --event are the outcome, so leave out --label, --order and --outcome"
            )
        if self.order and self.outcome:
            raise ValueError("--order makes the labels grades, so leave out --outcome")
        return self


class ModelSettings(SeedSettings):
    """What is fitted inside each fold."""

    classifier: ClassifierName | None = None
    """The model. By default `blend`; with --selector or --balance, `svm` (`ridge` for a number, `cox` for survival)."""

    selector: SelectorName = "none"
    """How features are chosen inside each training fold."""

    top_features: Annotated[Annotated[int, Field(ge=1)] | None, Only("selector", ("f-score", "relief"))] = (
        None
    )
    """Number of best-ranked features to keep. By default it is tuned inside the folds."""

    relief_neighbours: Annotated[int, Field(ge=1), Only("selector", ("relief",))] = 10
    """Neighbours per class. One gives the original Relief."""

    consistency_search: Annotated[Literal["best-first", "las-vegas"], Only("selector", ("consistency",))] = (
        "best-first"
    )
    """How subsets of features are searched."""

    balance: Literal["thresholds", "weights", "under", "over", "none"] = "thresholds"
    """How unequal classes are evened out: weights and tuned thresholds, weights alone, or resampling."""


class ValidationSettings(SeedSettings):
    """How a model is tested. A patient is never on both sides of a split."""

    folds: Annotated[int, Field(ge=2)] | Literal["leave-one-out"] | None = None
    """Number of folds, or `leave-one-out`. By default 10, or one per patient in a small cohort."""

    repeats: Annotated[int, Field(ge=1, le=100)] | None = None
    """Number of different splits into folds. By default 3 for `blend` on up to 100 patients, else 1."""

    permutations: Annotated[int, Field(ge=0, le=100_000)] | None = None
    """Number of label shuffles behind the p-value. By default 499 for `blend`, else 199."""


class ClassifySettings(ValidationSettings, ModelSettings, CohortSettings):
    model_families: Names = ()
    """Feature families that the model may use. By default, all but those that follow the stain."""

    tables: Annotated[tuple[TableName, ...], BeforeValidator(split_commas)] = ()
    """Further comparisons to add to the report."""


class ClassifyCommandSettings(CoreSettings, ClassifySettings):
    pass
