"""Options of the feature families that describe cell types."""

from typing import Annotated

from pydantic import Field

from cellgraph.settings.execution import SeedSettings


class FamilySettings(SeedSettings):
    neighbourhoods: Annotated[int, Field(ge=1, le=50)] = 8
    """Number of cellular neighbourhoods to find in the study."""

    neighbourhood_cells: Annotated[int, Field(ge=2, le=200)] = 10
    """Number of nearest cells, the cell itself included, whose types make up its neighbourhood."""
