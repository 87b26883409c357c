"""What a hierarchical graph knows of its glands, beyond the graph between them."""

import pandas as pd

from cellgraph.features.declare import Family, Feature, Subject


def _compute(subject: Subject) -> dict[str, float]:
    table, values = subject.cells.table, {}
    if "gland" in table and pd.api.types.is_signed_integer_dtype(table["gland"]):
        values["gland_membership"] = float((table["gland"].to_numpy()[subject.rows] >= 0).mean())
    if "gland_cells" in table and "gland_radius" in table:
        for name in ("gland_cells", "gland_radius"):
            sizes = table[name].to_numpy(float)[subject.rows]
            values |= {f"{name}_mean": sizes.mean(), f"{name}_std": sizes.std()}
    return values


FAMILY = Family(
    "glands",
    "The size of the glands, in a hierarchical graph.",
    (
        Feature("gland_membership", "Share of the cells that belong to a gland."),
        Feature("gland_cells_mean", "Mean number of cells in a gland.", "cells"),
        Feature("gland_cells_std", "Standard deviation of the number of cells in a gland.", "cells"),
        Feature("gland_radius_mean", "Mean radius of a gland.", "length"),
        Feature("gland_radius_std", "Standard deviation of the glands' radii.", "length"),
    ),
    _compute,
    needs=("coordinates",),
)
