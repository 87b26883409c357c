"""Link each cell to its nearest cells."""

from numbers import Integral

import numpy as np
from scipy import sparse

from cellgraph.core.cells import Cells
from cellgraph.core.errors import InputError
from cellgraph.core.graph import CellGraph, Rule
from cellgraph.geometry.nearest import PointTree
from cellgraph.graphs.limits import refuse_dense, require_cells


def knn_graph(cells: Cells, k: int = 6, *, mutual: bool = False) -> CellGraph:
    """Link two cells if either is among the other's `k` nearest or, with `mutual`, if both are.

    Of cells equally far away, the one first by x, then y, then z counts as nearer.

    >>> cells = Cells([[0, 0], [1, 0], [5, 0]])
    >>> knn_graph(cells, k=1).edges.tolist(), knn_graph(cells, k=1, mutual=True).edges.tolist()
    ([[0, 1], [1, 2]], [[0, 1]])
    """
    require_cells(cells)
    if not isinstance(k, Integral) or k < 1:
        raise InputError(f"k must be a whole number from 1 up, not {k!r}.")
    size = len(cells)
    rule, k = Rule("knn", {"k": int(k), "mutual": mutual}), min(int(k), size - 1)
    if size < 2:
        return CellGraph.from_edges(cells, np.empty((0, 2)), rule)
    refuse_dense(cells, size * k / 2, f"k = {k}", "Give a smaller k.")
    nearest = np.sort(cell_tree(cells).neighbours(k)[1], axis=1)
    starts = np.arange(0, size * k + 1, k, dtype=np.int32)
    directed = sparse.csr_array((np.ones(size * k, np.float32), nearest.ravel(), starts), shape=(size, size))
    return CellGraph(directed.minimum(directed.T) if mutual else directed.maximum(directed.T), rule, cells)


def cell_tree(cells: Cells) -> PointTree:
    """The tree whose ties follow `cells.order`."""
    return PointTree(cells.points, None if cells.cell_type is None else cells.cell_type.codes)
