"""Link near cells that are alike."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cellgraph.core.cells import Cells
from cellgraph.core.errors import InputError
from cellgraph.core.graph import CellGraph, Rule
from cellgraph.geometry.neighbours import SLACK
from cellgraph.graphs.columns import cell_column
from cellgraph.graphs.limits import positive
from cellgraph.graphs.radius import radius_graph

_SIZE_AND_SHAPE = ("area", "volume", "eccentricity")


def similar_graph(
    cells: Cells,
    columns: str | Sequence[str] = (),
    *,
    radius: float | str | None = None,
    tolerance: float = 0.25,
) -> CellGraph:
    """Link cells within `radius` that are alike in every one of `columns`; by default, size and shape.

    Two numbers are alike if they differ by at most `tolerance` times the larger; text must be equal.
    A cell with a missing value is like no other.

    >>> cells = Cells([[0, 0], [1, 0], [2, 0]]).assign(area=[100, 80, 20])
    >>> similar_graph(cells, radius=5).edges.tolist()
    [[0, 1]]
    """
    near = radius_graph(cells, radius)
    tolerance = positive(tolerance, "The tolerance") if tolerance else 0.0
    names = [columns] if isinstance(columns, str) else list(columns)
    names = names or [str(name) for name in cells.table if str(name).casefold() in _SIZE_AND_SHAPE]
    if not names and len(cells):
        raise InputError("These cells have no size or shape. Name the columns to compare with --alike.")
    edges = near.edges
    for name in names if len(cells) else ():
        column = cell_column(cells, name)
        if pd.api.types.is_numeric_dtype(column):
            a, b = column.to_numpy(float, na_value=np.nan)[edges.T]
            with np.errstate(invalid="ignore"):
                edges = edges[np.abs(a - b) <= tolerance * SLACK * np.maximum(np.abs(a), np.abs(b))]
        else:
            a, b = pd.factorize(column)[0][edges.T]
            edges = edges[(a == b) & (a >= 0)]
    rule = Rule("similar", {**near.rule.parameters, "columns": names, "tolerance": tolerance})
    return CellGraph.from_edges(cells, edges, rule)
