"""One graph for each marker, over the cells that are positive for it."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph.core.cells import Cells
from cellgraph.core.errors import InputError
from cellgraph.core.graph import CellGraph
from cellgraph.graphs.columns import CHANNEL_PREFIX, cell_column
from cellgraph.graphs.limits import require_cells
from cellgraph.graphs.radius import choose_radius, radius_graph
from cellgraph.graphs.survey import survey
from cellgraph.graphs.thresholds import positive_threshold

Markers = str | Sequence[str] | Mapping[str, float | None]

_CELLS_SURVEYED = 10_000
_CALLS = dict.fromkeys(("positive", "pos", "true", "yes", "+"), 1)
_CALLS |= dict.fromkeys(("negative", "neg", "false", "no", "-"), 0)


def marker_graphs(
    cells: Cells, markers: Markers = (), link: Callable[[Cells], CellGraph] | None = None
) -> dict[str, CellGraph]:
    """For each marker, the graph that `link` makes of the cells above its threshold, with their `input_row`.

    `markers` names columns or channels, or maps them to thresholds; a missing threshold is found.
    By default they are all channels, and `link` is the radius rule.

    >>> cells = Cells([[0, 0], [1, 0], [2, 0]]).assign(CD3=[9, 1, 8])
    >>> marker_graphs(cells, {"CD3": 5})["CD3"].cells.table.input_row.tolist()
    [0, 2]
    """
    require_cells(cells)
    radius = None if link else choose_radius([cells])
    graphs = {}
    for name, threshold in marker_thresholds([cells], markers).items():
        rows = np.flatnonzero(_levels(cells, name) > threshold)
        positives = cells.take(rows).assign(input_row=rows)
        graphs[name] = link(positives) if link else radius_graph(positives, radius)
    return graphs


def marker_thresholds(samples: Iterable[Cells], markers: Markers = ()) -> dict[str, float]:
    """Each marker's threshold: the one given, or one found from the cells of all samples together."""
    names = [markers] if isinstance(markers, str) else list(markers)
    if not names:
        columns = dict.fromkeys(str(column) for cells in samples for column in cells.table)
        names = [name.removeprefix(CHANNEL_PREFIX) for name in columns if name.startswith(CHANNEL_PREFIX)]
    if not names:
        raise InputError("Name the columns that hold the markers with --markers, as NAME or NAME=THRESHOLD.")
    given = {name: markers.get(name) if isinstance(markers, Mapping) else None for name in names}
    unknown = [name for name in names if given[name] is None]

    def some_levels(cells: Cells) -> NDArray:
        levels = np.sort([_levels(cells, name) for name in unknown], axis=1)
        return levels[:, :: max(1, len(cells) // _CELLS_SURVEYED)].copy()

    surveyed = survey(filter(len, samples), some_levels) if unknown else []
    pooled = dict(zip(unknown, np.hstack([np.empty((len(unknown), 0)), *surveyed]), strict=True))
    return {name: _found(pooled[name]) if level is None else float(level) for name, level in given.items()}


def _found(levels: NDArray) -> float:
    return 0.5 if np.isin(levels[~np.isnan(levels)], (0, 1)).all() else positive_threshold(levels)


def _levels(cells: Cells, name: str) -> NDArray[np.float64]:
    """A marker's intensities, or 1 and 0 where the column holds calls such as Positive or CD8+."""
    if not len(cells):
        return np.empty(0)
    column = cell_column(cells, name)
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    text = column.astype("string").str.strip().str.casefold().replace("", pd.NA)
    calls = text.map(_CALLS).astype(float).fillna(text.str[-1].map(_CALLS).astype(float))
    if (unread := text.notna() & calls.isna()).any():
        raise InputError(
            f"The marker '{name}' must hold numbers, or calls such as positive and negative, "
            f"not {column[unread].iloc[0]!r}."
        )
    return calls.to_numpy()
