"""Nuclear morphology: the size and shape of the nuclei, from the cells' columns."""

import math

import numpy as np
from numpy.typing import NDArray

from cellgraph.features.declare import Family, Feature, Subject

_MEASURES = {
    "area": ("area", "area"),
    "volume": ("volume", "volume"),
    "perimeter": ("perimeter", "length"),
    "major_axis": ("length", "length"),
    "minor_axis": ("width", "length"),
    "eccentricity": ("eccentricity (0 is round)", ""),
    "solidity": ("solidity (1 is convex)", ""),
    "roundness": ("roundness (4π area / perimeter²)", ""),
    "sphericity": ("sphericity (1 is a ball)", ""),
}
_STATISTICS = {"mean": "Mean", "std": "Standard deviation", "p90": "90th percentile"}


def _columns(sample: Subject) -> dict[str, NDArray]:
    table = sample.cells.table
    named = {str(name).casefold(): name for name, dtype in table.dtypes.items() if dtype.kind in "iuf"}
    wanted = [name for name in (*_MEASURES, "orientation") if name in named]
    columns = {name: table[named[name]].to_numpy(float, na_value=np.nan) for name in wanted}
    if "area" in columns and "perimeter" in columns:
        outline = np.where(columns["perimeter"] > 0, columns["perimeter"], np.nan)
        columns["roundness"] = 4 * math.pi * columns["area"] / outline**2
    return columns


def _compute(subject: Subject) -> dict[str, float]:
    columns = subject.sample.once(_columns)
    values: dict[str, float] = {}
    for name in filter(columns.__contains__, _MEASURES):
        known = np.sort(columns[name][subject.rows])
        known = known[np.isfinite(known)]
        if len(known):
            top = np.interp(0.9 * (len(known) - 1), np.arange(len(known)), known)
            found = zip(_STATISTICS, (known.mean(), known.std(), top), strict=True)
            values |= {f"nucleus_{name}_{statistic}": float(value) for statistic, value in found}
    size = next((name for name in ("volume", "area") if values.get(f"nucleus_{name}_mean", 0) > 0), None)
    if size:
        values["nucleus_size_variation"] = values[f"nucleus_{size}_std"] / values[f"nucleus_{size}_mean"]
    if subject.parent is None and columns:
        values |= _between_neighbours(subject, columns, size)
    return values


def _between_neighbours(sample: Subject, columns: dict[str, NDArray], size: str | None) -> dict[str, float]:
    ends, per_edge = sample.whole.edges.T, {}
    if size:
        a, b = np.where(columns[size] > 0, columns[size], np.nan)[ends]
        per_edge["nucleus_size_contrast"] = np.abs(a - b) / (a + b)
    if "orientation" in columns:
        a, b = columns["orientation"][ends]
        in_degrees = (np.abs(columns["orientation"]) > 2 * math.pi).any()
        per_edge["nucleus_alignment"] = np.cos(2 * (np.radians(a - b) if in_degrees else a - b))
    known = {name: np.sort(values[np.isfinite(values)]) for name, values in per_edge.items()}
    return {name: float(values.mean()) if len(values) else math.nan for name, values in known.items()}


FAMILY = Family(
    "nuclei",
    "The size and shape of the nuclei.",
    (
        *(
            Feature(f"nucleus_{name}_{statistic}", f"{summary} of the nuclei's {meaning}.", unit)
            for name, (meaning, unit) in _MEASURES.items()
            for statistic, summary in _STATISTICS.items()
        ),
        Feature("nucleus_size_variation", "Standard deviation of the nuclei's size, over its mean."),
        Feature("nucleus_size_contrast", "Mean difference in size of two linked nuclei, over their sum."),
        Feature("nucleus_alignment", "1 if linked nuclei point the same way, 0 if at random."),
    ),
    _compute,
    needs=("coordinates",),
    role="cells",
)
