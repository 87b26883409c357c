"""Feature maps: the features in square windows across a tissue."""

import itertools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from cellgraph.core import CellGraph, InputError, round_to_step
from cellgraph.features.declare import Subject
from cellgraph.features.measuring import (
    estimated_names,
    measure_subject,
    number_table,
    settings_for,
    whole_sample,
)
from cellgraph.features.parallel import thread_pools
from cellgraph.features.registry import chosen_families

MAP_FAMILIES = ("global", "spectral", "local", "further")
DEFAULT_RADII = 10
DEFAULT_WINDOWS = 2_500
MOST_WINDOWS = 250_000
MOST_OVERLAPS = 8


def feature_map(
    graph: CellGraph,
    *,
    window: float | None = None,
    step: float | None = None,
    families: str | Iterable[str] | None = None,
    advance: Callable[[float], None] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The features of the graph within each square of side `window`, through the whole depth in 3D.

    The squares start `step` apart, by default side by side, and those without cells are left out.
    The default side is ten link radii, or more where that would give over 2,500 squares.
    The columns are `row`, `col`, the centre `x` and `y`, `window`, `unit`, `estimated` and the features.
    `advance` is called with shares of the work that add up to 1. The options are those of `measure`.

    >>> import cellgraph as cg
    >>> graph = cg.radius_graph(cg.Cells([[0, 0], [1, 0], [12, 0]]), radius=1)
    >>> feature_map(graph, window=10)[["col", "x", "nodes", "edges"]]
       col     x  nodes  edges
    0    0   5.0    2.0    1.0
    1    1  15.0    1.0    0.0
    """
    sample = whole_sample(graph, settings_for(families, options))
    if not sample.has("coordinates") or not len(sample):
        raise InputError("A feature map needs cells with coordinates, and this graph has none.")
    chosen = chosen_families(sample.settings.families, MAP_FAMILIES)
    corner = sample.points[:, :2].min(axis=0)
    offsets = sample.points[:, :2] - corner
    if window is None:
        fitting = np.sqrt(offsets.max(axis=0).prod() / DEFAULT_WINDOWS)
        window = round_to_step(float(np.nanmax([DEFAULT_RADII * sample.radius, fitting])) or 1.0)
    step = window if step is None else step
    members = _members(offsets, window, step)

    places, rows = [], []
    with thread_pools().limit(limits=1):
        for (row, col), cells in members.items():
            piece = Subject(sample.whole.take(sample.rows[cells]), np.arange(len(cells)), sample.settings)
            piece.radius = sample.radius
            values = measure_subject(piece, chosen)
            x, y = corner + np.array([col, row]) * step + window / 2
            place = {
                "row": row,
                "col": col,
                "x": x,
                "y": y,
                "window": window,
                "unit": sample.cells.unit or "",
            }
            places.append(place | {"estimated": " ".join(estimated_names(piece, values))})
            rows.append(values)
            if advance is not None:
                advance(1 / len(members))
    return pd.concat([pd.DataFrame(places), number_table(rows)], axis=1)


def _members(offsets: np.ndarray, window: float, step: float) -> dict[tuple[int, int], np.ndarray]:
    """The cells of each window by its row and column, both in order."""
    if not 0 < window < np.inf or not window / MOST_OVERLAPS <= step <= window:
        raise InputError(
            f"A map's window must be a positive length, and its step between 1/{MOST_OVERLAPS} of that and all "
            f"of it, not {window:g} and {step:g}."
        )
    last = np.floor(offsets / step).astype(np.int64)
    parts = []
    for back in itertools.product(range(int(np.ceil(window / step))), repeat=2):
        place = last - back
        inside = np.flatnonzero(((place >= 0) & (offsets - place * step < window)).all(axis=1))
        parts.append(pd.DataFrame({"row": place[inside, 1], "col": place[inside, 0], "cell": inside}))
    pairs = pd.concat(parts)
    groups, cells = pairs.groupby(["row", "col"]), pairs["cell"].to_numpy()
    if groups.ngroups > MOST_WINDOWS:
        raise InputError(
            f"A window of {window:g} with a step of {step:g} gives {groups.ngroups:,} windows; the most is "
            f"{MOST_WINDOWS:,}. Use a larger window or step."
        )
    return {place: np.sort(cells[indices]) for place, indices in sorted(groups.indices.items())}
