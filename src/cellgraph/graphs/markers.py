"""One graph for each marker, over the cells that are positive for it."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph.core.cells import Cells
from cellgraph.core.errors import InputError
from cellgraph.core.graph import CellGraph
from cellgraph.graphs.columns import CHANNEL_PREFIX, cell_column
from cellgraph.graphs.limits import require_cells
from cellgraph.graphs.radius import choose_radius, radius_graph
from cellgraph.graphs.thresholds import positive_threshold

Markers = str | Sequence[str] | Mapping[str, float | None]

_CALLS = {
    "positive": 1,
    "pos": 1,
    "true": 1,
    "yes": 1,
    "+": 1,
    "negative": 0,
    "neg": 0,
    "false": 0,
    "no": 0,
    "-": 0,
}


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


def marker_thresholds(samples: Sequence[Cells], markers: Markers = ()) -> dict[str, float]:
    """Each marker's threshold: the one given, or one found from the cells of all samples together."""
    names = [markers] if isinstance(markers, str) else list(markers)
    columns = dict.fromkeys(str(column) for cells in samples for column in cells.table)
    names = names or [
        name.removeprefix(CHANNEL_PREFIX) for name in columns if name.startswith(CHANNEL_PREFIX)
    ]
    if not names:
        raise InputError("Name the columns that hold the markers with --markers, as NAME or NAME=THRESHOLD.")
    thresholds = {}
    for name in names:
        given = markers[name] if isinstance(markers, Mapping) and markers else None
        thresholds[name] = _found(samples, name) if given is None else float(given)
    return thresholds


def _found(samples: Sequence[Cells], name: str) -> float:
    levels, errors = [], []
    for cells in filter(len, samples):
        try:
            levels.append(_levels(cells, name))
        except InputError as error:  # That sample fails later, by itself.
            errors.append(error)
    if errors and not levels:
        raise errors[0]
    pooled = np.concatenate([np.empty(0), *levels])
    return 0.5 if np.isin(pooled[~np.isnan(pooled)], (0, 1)).all() else positive_threshold(pooled)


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
