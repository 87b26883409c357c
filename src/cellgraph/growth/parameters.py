"""The values that one simulation runs with, from the options and the first gland."""

import math
from dataclasses import dataclass

from cellgraph import graphs
from cellgraph.core import Image, InputError, round_to_step, unit_label
from cellgraph.geometry.rings import AREA_PER_CELL, cell_diameter, ring_area
from cellgraph.growth.clefting import FASTEST
from cellgraph.growth.gland import MOST_CELLS, Gland
from cellgraph.growth.springs import Collagen
from cellgraph.settings.growth import GrowthSettings

STEPS = 30
MOST_CELL_ROWS = 10_000_000
MITOSIS_RATE = 0.03
CLEFT_RATE = 0.5
"""In cell diameters per step."""
RADII = (1.5, 4.0)
"""The range of the default link radius, in cell diameters."""


@dataclass(frozen=True)
class Parameters:
    """Lengths are in the gland's unit, and the rates are those at EGF 1. `spacing` is that of the cells."""

    settings: GrowthSettings
    steps: int
    spacing: float
    diameter: float
    radius: float
    mitosis_rate: float
    cleft_rate: float
    collagen: Collagen | None

    @classmethod
    def of(cls, start: Gland, settings: GrowthSettings, collagen: Image | None = None) -> Parameters:
        spacing, unit = cell_diameter(start.cells.points), unit_label(start.cells.unit)
        if ring_area(start.outline) > 3 * AREA_PER_CELL * spacing**2 * len(start.cells):
            raise InputError(
                "The cells fill under a third of their outline, and only solid glands are simulated. "
                "Check the mask and its scale."
            )
        diameter = settings.cell_diameter or spacing
        shortest, longest = (times * spacing for times in RADII)
        radius = settings.radius or graphs.choose_radius([start.cells])
        if not settings.radius and not shortest <= radius <= longest:
            radius = round_to_step(min(max(radius, shortest), longest))
        if not max(diameter, spacing) < radius <= 1.25 * longest:
            raise InputError(
                f"The link radius must be over one cell diameter ({max(diameter, spacing):.3g} {unit}) and at "
                f"most {1.25 * longest:.3g} {unit}, not {radius:g}. Check --radius and --cell-diameter."
            )
        chosen = cls(
            settings,
            STEPS if settings.steps is None else settings.steps,
            spacing,
            diameter,
            radius,
            MITOSIS_RATE if settings.mitosis_rate is None else settings.mitosis_rate,
            CLEFT_RATE * spacing if settings.cleft_rate is None else settings.cleft_rate,
            _collagen(start, settings, collagen),
        )
        if chosen.deepening > FASTEST * spacing:
            raise InputError(
                f"A cleft can gain at most {FASTEST * spacing:.3g} {unit} in a step. "
                "Lower --cleft-rate and take more steps."
            )
        return chosen

    @property
    def response(self) -> float:
        """To EGF: 0 with none, 1 at EGF 1, and never 2."""
        return 2 / (1 + 1 / self.settings.egf) if self.settings.egf else 0.0

    @property
    def mitosis(self) -> float:
        return self.mitosis_rate * self.response

    @property
    def deepening(self) -> float:
        return self.cleft_rate * (2 - self.response)

    @property
    def cleft_steps(self) -> float:
        return self.settings.cleft_steps * (2 - self.response)

    @property
    def bud_size(self) -> float:
        return self.settings.bud_size / math.sqrt(self.response) if self.response else math.inf

    def check_size(self, cells: int) -> None:
        if self.mitosis and self.steps > (most := math.log(MOST_CELLS / cells) / math.log1p(self.mitosis)):
            raise InputError(
                f"After {int(most)} steps the gland would pass the limit of {MOST_CELLS:,} cells. "
                "Lower --steps, --egf or --mitosis-rate."
            )
        if cells * sum((1 + self.mitosis) ** step for step in range(self.steps + 1)) > MOST_CELL_ROWS:
            raise InputError(f"All steps together would hold over {MOST_CELL_ROWS:,} cells. Lower --steps.")


def _collagen(start: Gland, settings: GrowthSettings, image: Image | None) -> Collagen | None:
    if image is not None:
        return Collagen.of(image, 0, settings.stiffness)
    if settings.collagen is None:
        if "stiffness" in settings.given():
            raise InputError("--stiffness applies only with --collagen.")
        return None
    if start.image is None:
        raise InputError("These cells come with no image, so --collagen must be an image and not a channel.")
    return Collagen.of(start.image, start.image.channel_index(settings.collagen), settings.stiffness)
