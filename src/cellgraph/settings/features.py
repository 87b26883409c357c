"""Options of the features."""

from typing import Annotated, Literal

from pydantic import Field

from cellgraph.settings.base import Names
from cellgraph.settings.families import FamilySettings

ALWAYS_EXACT = 1000


class FeatureSettings(FamilySettings):
    families: Names = ()
    """Feature families to measure, separated by commas. `default` stands for the usual ones, `all` for all."""

    exact: bool = False
    """Turn every estimate off. Time then grows with the square of the number of cells, or faster."""

    estimate_above: Annotated[int, Field(ge=ALWAYS_EXACT)] = 15_000
    """Number of cells in a connected piece above which its path features are estimated."""

    representatives: Literal["thirds", "k-means"] = "thirds"
    """How the three representative cells are found: thirds by degree, or k-means on all per-cell values."""

    hops: Annotated[int, Field(ge=1, le=10)] = 2
    """How far the knn features look from each cell, in links and in link radii."""
