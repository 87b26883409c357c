"""Options of `tensor`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from cellgraph.core.errors import InputError
from cellgraph.settings.base import Names, Only, flag, split_commas
from cellgraph.settings.execution import SeedSettings

Method = Literal["svd", "tucker", "cp", "couple", "project"]
METHODS_OF_OPTION = {
    "unfold": ("svd",),
    "drop_outliers": ("tucker",),
    "acmtf": ("couple",),
    "starts": ("cp", "couple"),
    "optimiser": ("cp", "couple"),
}


class TensorSettings(SeedSettings):
    rank: Annotated[tuple[Annotated[int, Field(ge=1)], ...], BeforeValidator(split_commas)] = ()
    """Number of components; P,Q,R for tucker (default 3). Suggested for cp and couple, else 2."""

    series: Names = ()
    """Sheet columns that name what is followed across slices, such as cell_line,replicate."""

    slices: Names = ()
    """Third mode: by default the time, else the compartment. Two columns are crossed: compartment,label."""

    average: bool = False
    """Average the samples that share a series and a slice."""

    features: Names = ()
    """Features or families to use as they are, or `coupled-paper` (26). By default, all size-free ones."""

    centre: Literal["overall", "per-slice", "none"] | None = None
    """Mean taken from each feature. By default per-slice for compartments, none for .npy, else overall."""

    scale: Literal["features", "none"] | None = None
    """Whether each feature is scaled to a spread of 1. By default it is, except in .npy."""

    unfold: Annotated[int, Field(ge=0)] | None = None
    """svd: build the tensor and unfold it along this mode, counted from 0."""

    drop_outliers: bool = False
    """tucker: fit again without the outlying features."""

    acmtf: bool = False
    """couple: tell shared from unshared components."""

    sparsity: Annotated[float, Field(gt=0), Only("acmtf", (True,))] = 1e-3
    """How hard ACMTF pushes a component's weights to zero."""

    starts: Annotated[int, Field(ge=1, le=1000)] | None = None
    """cp, couple: number of starting points. By default 8, or one where it cannot be bettered."""

    optimiser: Literal["ncg", "lbfgs"] = "ncg"
    """cp, couple: nonlinear conjugate gradients, or L-BFGS."""

    label: str | None = None
    """Sheet column of the groups; by default `label`. It plays no part in the fit."""

    patient: str | None = None
    """Sheet column that says which samples come from one individual."""

    compartment: Names = ()
    """Use only these compartments: `all` for the whole tissue, or cell types."""

    where: Names = ()
    """Use only the samples with COLUMN=VALUE."""

    whole_organ: bool = False
    """Use the raw features, which grow with the specimen."""

    min_type_cells: Annotated[int, Field(ge=0)] = 30
    """A cell type's graph features count only in samples that have this many of its cells."""

    def check_for(self, method: str) -> None:
        """Refuse an option that `method` would ignore."""
        for name in self.given():
            if method not in METHODS_OF_OPTION.get(name, (method,)):
                raise InputError(f"{flag(name)} applies only to {' and '.join(METHODS_OF_OPTION[name])}.")
        if len(self.rank) > 1 and method != "tucker":
            raise InputError(f"--rank takes one number for {method}.")
