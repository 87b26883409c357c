"""Two levels: glands as the components of a cell graph, and a graph between the glands."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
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
    cells = cells_of(graph)
    component = connected_components(graph.adjacency, directed=False)[1][cells.order]
    component = pd.factorize(component)[0]  # numbered in coordinate order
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
    glands = Cells(centres, unit=cells.unit, table=table, sample=cells.sample)
    lower = CellGraph(graph.adjacency, graph.rule, cells.assign(gland=gland), graph.weighted)
    return {"cells": lower, "glands": link(glands)}


def touching_distance(samples: Sequence[Cells]) -> float:
    """A radius that joins the cells of a packed sheet or ring, but not cells scattered at that density."""
    return spacing_multiple(samples, neighbour=2, times=1.5)
