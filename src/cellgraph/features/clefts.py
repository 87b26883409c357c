"""The buds and clefts of a compartment's largest piece."""

import numpy as np

from cellgraph.features.declare import Family, Feature, Size, Subject
from cellgraph.features.shape import compartment_mask
from cellgraph.geometry.clefts import LEAST_PIXELS, cleft_summary, ring_clefts
from cellgraph.geometry.rings import cell_diameter, cells_ring, mask_ring

MOST_CELLS_SIZED = 2_000


def _compute(subject: Subject) -> dict[str, float]:
    mask, asked = compartment_mask(subject), {name.casefold() for name in subject.settings.families}
    # Most cell types of a table are scattered, and have no outline worth drawing unasked.
    if subject.cells.ndim == 3 or (mask is None and not asked & {"clefts", "all"}):
        return {}
    points = subject.points
    nearest = np.argsort(np.abs(points - points[len(points) // 2]).max(axis=1), kind="stable")
    diameter = cell_diameter(points[nearest[:MOST_CELLS_SIZED]])
    if np.isnan(diameter):
        return {}
    if mask is not None and subject.tissue is not None:
        spacing = subject.tissue.mask_spacing
        ring, min_depth = mask_ring(mask, spacing), max(diameter, LEAST_PIXELS * max(spacing))
    else:
        ring, min_depth = cells_ring(points, diameter), diameter
    return {} if ring is None else cleft_summary(ring_clefts(ring, min_depth))


FAMILY = Family(
    "clefts",
    "Clefts at least one cell deep in the largest piece of a 2D mask. Name it to draw outlines from cells too.",
    (
        Feature("buds", "Number of lobes between clefts; 1 where there is no cleft.", "", Size.GROWS),
        Feature("clefts", "Number of clefts.", "", Size.GROWS),
        Feature("mean_cleft_depth", "Mean depth of the clefts below their flanks.", "length", Size.GROWS),
        Feature("max_cleft_depth", "Depth of the deepest cleft.", "length", Size.GROWS),
        Feature(
            "mean_cleft_angle", "Mean angle between a cleft's flanks, from its centre.", "degrees", Size.GROWS
        ),
    ),
    _compute,
    needs=("coordinates",),
)
