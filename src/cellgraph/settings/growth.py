"""Options of `grow`."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from cellgraph.settings.base import Names
from cellgraph.settings.execution import ExecutionSettings, SeedSettings
from cellgraph.settings.reading import ReadSettings
from cellgraph.settings.segmentation import SegmentSettings

Length = Annotated[float, Field(gt=0)]
FASTEST_MITOSIS = 0.2


class GrowthSettings(SeedSettings):
    """Every option that can change a simulation."""

    steps: Annotated[int, Field(ge=0, le=1000)] | None = None
    """Number of steps. By default 30, or as far as the last observed step."""

    egf: Annotated[float, Field(ge=0)] = 1.0
    """Relative EGF. More gives faster mitosis, smaller buds and slower, shorter-lived clefts."""

    mitosis_rate: Annotated[float, Field(ge=0, le=FASTEST_MITOSIS)] | None = None
    """Share of the cells that try to divide in a step at EGF 1. By default 0.03, or fitted to later images."""

    cleft_rate: Annotated[float, Field(ge=0)] | None = None
    """Depth that a cleft gains in a step at EGF 1. By default half a cell diameter, or fitted to later images."""

    cleft_steps: Annotated[int, Field(ge=0)] = 40
    """At EGF 1, a cleft stops deepening after a half to one and a half times this many steps."""

    bud_size: Annotated[float, Field(ge=10)] = 26.0
    """At EGF 1, a cleft starts in a bud whose free surface is this many cells long."""

    candidates: Annotated[int, Field(ge=1, le=50)] = 5
    """Number of places tried for each daughter cell."""

    cell_diameter: Length | None = None
    """Least distance from a parent to its daughter. By default, the spacing of the first cells."""

    radius: Length | None = None
    """Link radius, and so the longest edge. By default as in `run`, but from 1.5 to 4 cell diameters."""

    collagen: str | None = None
    """Makes the edges springs, stiffer where there is collagen: a channel of the first image, or an image file."""

    stiffness: Annotated[float, Field(ge=1, le=1000)] = 10.0
    """How many times stiffer a spring is in the brightest collagen than in none."""

    families: Names = ()
    """Feature families to add to features.csv at every step, such as global or all. They take longer."""


class GrowSettings(ExecutionSettings, SegmentSettings, ReadSettings, GrowthSettings):
    replicates: Annotated[int, Field(ge=1, le=1000)] | None = None
    """Number of seeded runs, whose spread gives the bands. By default 1, or 10 with later images."""

    step_time: Length | None = None
    """Length of a step, in the unit of the sheet's times. By default the steps span the observed times."""

    mask: Path | None = None
    """The gland at the start, as a mask image, GeoJSON or a table of its outline. Cells outside it are left out."""

    compartment: str | None = None
    """The cell type that is the gland. By default the marker's or mask's side, the epithelium, or all cells."""

    sample: str | None = None
    """The sample to grow, where the input holds several glands."""
