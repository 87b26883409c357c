"""Cellular neighbourhoods: cells clustered by the types around them, across a study and without labels."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph.core import Cells, InputError
from cellgraph.features.cell_types import refuse_many_types
from cellgraph.features.declare import Family, Feature, Subject
from cellgraph.geometry.clusters import cluster_centres, nearest_centre
from cellgraph.geometry.nearest import PointTree
from cellgraph.graphs.knn import cell_tree
from cellgraph.settings.families import FamilySettings

_CELLS_FITTED = 30_000
_FEWEST_PER_SAMPLE = 100
_CELLS_AT_ONCE = 2**16


@dataclass(frozen=True)
class Neighbourhoods:
    """The centres of a study's neighbourhoods: the shares of `types` among a cell's `window` nearest."""

    types: list[str]
    window: int
    centres: list[list[float]]

    @classmethod
    def from_study(cls, study: Mapping[str, Any]) -> Neighbourhoods | None:
        return cls(**study["neighbourhoods"]) if study.get("neighbourhoods") else None

    @property
    def composition(self) -> pd.DataFrame:
        """A row per neighbourhood, numbered from 1, and a column per type."""
        return pd.DataFrame(self.centres, range(1, len(self.centres) + 1), self.types)

    def assign(self, cells: Cells, rows: NDArray | None = None) -> NDArray[np.intp]:
        """The neighbourhood of each cell, or of those in `rows`. A type that the study lacked counts for none."""
        tree, numbers = cell_tree(cells), np.zeros(len(cells), np.intp)
        asked = cells.order if rows is None else rows
        for first in range(0, len(asked), _CELLS_AT_ONCE):
            some = asked[first : first + _CELLS_AT_ONCE]
            shares = _shares_around(cells, tree, some, self.window).reindex(columns=self.types, fill_value=0)
            numbers[some] = nearest_centre(shares.to_numpy(), np.array(self.centres)) + 1
        return numbers if rows is None else numbers[rows]


def find_neighbourhoods(
    samples: Sequence[Cells], count: int = 8, *, window: int = 10, seed: int = 0
) -> Neighbourhoods:
    """Cluster the cells of all samples by k-means on the types of their `window` nearest cells.

    Each sample gives at most the same number of cells. Neighbourhoods are ordered by their main type.
    """
    each, parts = max(_FEWEST_PER_SAMPLE, _CELLS_FITTED // max(len(samples), 1)), []
    for cells in samples:
        if cells.types:
            rows = cells.order[np.linspace(0, len(cells) - 1, min(each, len(cells))).astype(int)]
            parts.append(_shares_around(cells, cell_tree(cells), rows, window))
    if not parts:
        raise InputError("Neighbourhoods need cell types. Give the cells a cell_type column.")
    shares = pd.concat(parts).fillna(0).sort_index(axis=1)
    centres = cluster_centres(shares.to_numpy(), count, seed).round(3).clip(0) + 0.0
    centres = centres[np.lexsort([-centres.max(axis=1), centres.argmax(axis=1)])]
    return Neighbourhoods(list(shares.columns), window, centres.tolist())


def shared_type_values(samples: Sequence[Cells], settings: FamilySettings) -> dict[str, Any]:
    """What the families need to know of the whole study, as plain data: its types and neighbourhoods."""
    types = sorted({name for cells in samples for name in cells.types})
    refuse_many_types(len(types))
    if len(types) < 2:
        return {"types": types}
    window, seed = settings.neighbourhood_cells, settings.seed
    found = find_neighbourhoods(samples, settings.neighbourhoods, window=window, seed=seed)
    return {"types": types, "neighbourhoods": asdict(found)}


def share_name(number: int | str) -> str:
    return f"neighbourhood_{number}_share"


def _shares_around(cells: Cells, tree: PointTree, rows: NDArray, window: int) -> pd.DataFrame:
    if cells.cell_type is None:
        raise InputError("Neighbourhoods need cell types. Give the cells a cell_type column.")
    window, types = min(window, len(cells)), len(cells.types)
    around = cells.cell_type.codes[tree.query(cells.points[rows], window)[1]]
    counts = np.bincount(
        (np.arange(len(rows))[:, None] * types + around).ravel(), minlength=len(rows) * types
    )
    return pd.DataFrame(counts.reshape(-1, types) / window, columns=cells.types)


def _compute(sample: Subject) -> dict[str, float]:
    # Centres found in one sample alone would not mean the same in the next, so there is no fallback.
    found, cells, rows = Neighbourhoods.from_study(sample.study), sample.cells, None
    if found is None or "gland_cells" in cells.table:
        return {}
    if sample.tissue is not None and len(sample.tissue.cells) > len(cells) and "input_row" in cells.table:
        # A marker's graph holds only some cells, but all the tissue's cells make their surroundings.
        cells, rows = sample.tissue.cells, cells.table["input_row"].to_numpy()
    counts = np.bincount(found.assign(cells, rows), minlength=len(found.centres) + 1)
    return {share_name(number): counts[number] / len(sample) for number in range(1, len(counts))}


FAMILY = Family(
    "neighbourhoods",
    "The share of the tissue in each of the study's recurring mixtures of cell types.",
    (Feature(share_name("{number}"), "Share of the cells that lie in neighbourhood {number}."),),
    _compute,
    needs=("coordinates", "types"),
    whole_only=True,
    role="cells",
)
