"""Cells per area of tissue, or per volume in 3D."""

import math

import numpy as np

from cellgraph.core import ALL
from cellgraph.features.cell_types import type_counts
from cellgraph.features.declare import Family, Feature, Subject
from cellgraph.geometry.shape import occupied_size


def _tissue_size(sample: Subject) -> float:
    tissue = sample.tissue
    if tissue is not None and ALL in tissue.masks:
        return np.count_nonzero(tissue.masks[ALL]) * math.prod(tissue.mask_spacing)
    # A marker's graph holds only some cells, but the tissue is where any cell is.
    cells = tissue.cells if tissue is not None and "input_row" in sample.cells.table else sample.cells
    return occupied_size(cells.points[cells.order], sample.radius) if sample.radius > 0 else 0.0


def _compute(sample: Subject) -> dict[str, float]:
    size = _tissue_size(sample) or math.nan
    counts = sample.once(type_counts) if sample.has("types") else {}
    return {"density": len(sample) / size} | {
        f"density_{name}": count / size for name, count in counts.items()
    }


FAMILY = Family(
    "density",
    "How many cells there are for the tissue's size, whatever their arrangement.",
    (
        Feature("density", "Cells per area of tissue; per volume in 3D.", "cells per area"),
        Feature("density_{type}", "{type} cells per area of tissue; per volume in 3D.", "cells per area"),
    ),
    _compute,
    needs=("coordinates",),
    whole_only=True,
    role="baseline",
)
