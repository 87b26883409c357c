"""Let a function of two cells decide their edge."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from cellgraph.core.cells import Cells
from cellgraph.core.errors import InputError
from cellgraph.core.graph import CellGraph, Rule
from cellgraph.graphs.limits import require_cells
from cellgraph.graphs.radius import radius_graph

type EdgeFunction = Callable[[pd.DataFrame, pd.DataFrame], ArrayLike]

_PAIRS_AT_ONCE = 2**18


def custom_graph(cells: Cells, link: EdgeFunction, radius: float | str | None = None) -> CellGraph:
    """Ask `link(a, b)` about the pairs of cells within `radius`; infinity asks about all pairs.

    `a` and `b` are tables with a row per pair, and hold x, y[, z] and the cells' columns. The function
    returns a value per pair: true or false, or a weight, where 0 and NaN mean no edge.

    >>> cells = Cells([[0, 0], [1, 0], [2, 0]], cell_type=["T", "B", "T"])
    >>> custom_graph(cells, lambda a, b: a.cell_type == b.cell_type, radius=5).edges.tolist()
    [[0, 2]]
    """
    require_cells(cells)
    everything = radius == math.inf
    if everything:
        radius = float(np.ptp(cells.points, axis=0).sum()) + 1 if len(cells) else 1.0
    candidates = radius_graph(cells, radius)
    pairs, table = ordered_edges(candidates), cells.to_frame()
    parts = (pairs[first : first + _PAIRS_AT_ONCE] for first in range(0, len(pairs), _PAIRS_AT_ONCE))
    answers = np.concatenate([np.empty(0, bool), *(_ask(link, table, part) for part in parts)])
    keep = np.nan_to_num(answers) != 0
    parameters = {"link": getattr(link, "__name__", type(link).__name__)}
    rule = Rule("custom", parameters if everything else parameters | dict(candidates.rule.parameters))
    return CellGraph.from_edges(cells, pairs[keep], rule, None if answers.dtype == bool else answers[keep])


def ordered_edges(graph: CellGraph) -> NDArray:
    """Each edge once, with its ends and the edges in coordinate order, whatever the order of the rows."""
    assert graph.cells is not None
    ranks = np.empty(len(graph), np.int64)
    ranks[graph.cells.order] = np.arange(len(graph))
    ends = np.sort(ranks[graph.edges], axis=1)
    keys = np.sort(ends[:, 0] << 32 | ends[:, 1])
    return graph.cells.order[np.column_stack([keys >> 32, keys & 0xFFFFFFFF])]


def _ask(link: EdgeFunction, table: pd.DataFrame, pairs: NDArray) -> NDArray:
    answers = np.asarray(link(*(table.take(rows).reset_index(drop=True) for rows in pairs.T)))
    if answers.shape != (len(pairs),) or answers.dtype.kind not in "biuf" or np.isinf(answers).any():
        raise InputError(
            f"The edge function got {len(pairs):,} pairs as two tables, and must return a truth value or a "
            f"finite weight for each. It returned {answers.dtype} values of shape {answers.shape}."
        )
    return answers
