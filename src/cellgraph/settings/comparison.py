"""Options of `compare` and `correlate`."""

from typing import Annotated, Literal

from pydantic import Field

from cellgraph.settings.analysis import CohortSettings
from cellgraph.settings.base import Names


class DiscoverySettings(CohortSettings):
    fdr: Annotated[float, Field(gt=0, lt=1)] = 0.05
    """False discovery rate: a q-value under this counts as a finding."""


class CompareSettings(DiscoverySettings):
    plot: Names = ()
    """Features to plot by group and compartment, besides the top ones."""


class CorrelateSettings(DiscoverySettings):
    correlation: Literal["pearson", "spearman"] = "pearson"
    """How two features are correlated. `spearman` uses ranks, so one extreme patient cannot decide it."""

    feature_clusters: Annotated[int, Field(ge=2, le=20)] = 4
    """Number of k-means clusters of features."""

    uncorrected: bool = False
    """Call a correlation significant by its own p-value, as the salivary-gland paper does, not its q-value."""
