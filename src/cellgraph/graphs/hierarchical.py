"""Two levels: glands as the components of a cell graph, and a graph between the glands."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from cellgraph.core.cells import Cells
from cellgraph.core.graph import CellGraph
from cellgraph.graphs.delaunay import gabriel_graph
from cellgraph.graphs.limits import cells_of
from cellgraph.graphs.radius import spacing_multiple


def hierarchical_graphs(
    graph: CellGraph, link: Callable[[Cells], CellGraph] = gabriel_graph, *, min_cells: int = 3
) -> dict[str, CellGraph]:
    """The graph of `cells`, and that of `glands`: its components of `min_cells` or more, joined by `link`.

    Each cell gains the column `gland`, its row among the glands or -1. A gland lies at its cells' centroid,
    and has `gland_cells`, `gland_radius` (their root mean square distance from it) and their commonest type.
    """
    glands, gland_of = find_glands(graph, min_cells)
    lower = replace(graph, cells=cells_of(graph).assign(gland=gland_of))
    return {"cells": lower, "glands": link(glands)}


def find_glands(graph: CellGraph, min_cells: int) -> tuple[Cells, NDArray[np.intp]]:
    """The glands, in the coordinate order of their first cells, and each cell's gland."""
    cells = cells_of(graph)
    component = connected_components(graph.adjacency, directed=False)[1][cells.order]
    component = pd.factorize(component)[0]
    sizes = np.bincount(component)
    is_gland = sizes >= min_cells
    gland = np.empty(len(cells), np.intp)
    gland[cells.order] = np.where(is_gland, np.cumsum(is_gland) - 1, -1)[component]
    members = cells.order[gland[cells.order] >= 0]
    owner, points, sizes = gland[members], cells.points[members], sizes[is_gland]
    centres = np.column_stack([np.bincount(owner, axis) / sizes for axis in points.T])
    spread = np.sqrt(np.bincount(owner, ((points - centres[owner]) ** 2).sum(axis=1)) / sizes)
    table = pd.DataFrame({"gland_cells": sizes, "gland_radius": spread})
    if cells.cell_type is not None and len(members):
        votes = sparse.csr_array((np.ones(len(members)), (owner, cells.cell_type.codes[members])))
        table["cell_type"] = cells.cell_type.categories[votes.argmax(axis=1)]
    return Cells(centres, unit=cells.unit, table=table, sample=cells.sample), gland


def touching_distance(samples: Iterable[Cells]) -> float:
    """A radius that joins the cells of a packed sheet or ring, but not cells scattered at that density."""
    return spacing_multiple(samples, neighbour=2, times=1.5)
