"""Link cells whose outlines touch in a label image."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cellgraph.core.cells import Cells
from cellgraph.core.errors import InputError
from cellgraph.core.graph import CellGraph, Rule
from cellgraph.core.tissue import Tissue
from cellgraph.geometry.neighbours import SLACK
from cellgraph.graphs.limits import positive, refuse_dense

_WIDEST_GAP_PIXELS = 50
_PIXELS_AT_ONCE = 2**24


def contact_graph(source: Tissue | ArrayLike, gap: float = 0.0) -> CellGraph:
    """Link two cells if their pixels share a side, or have at most `gap` of space between them.

    `source` is a `Tissue` with labels, or a label array ([z,] y, x), whose cells are its labels in rising
    order. The space between two pixels is the distance of their centres less one pixel's step.

    >>> contact_graph(np.array([[1, 2, 0, 7]])).edges.tolist()
    [[0, 1]]
    >>> contact_graph(np.array([[1, 2, 0, 7]]), gap=1).edges.tolist()
    [[0, 1], [1, 2]]
    """
    tissue = source if isinstance(source, Tissue | Cells) else _labelled(np.asarray(source))
    if isinstance(tissue, Cells) or tissue.labels is None:
        raise InputError(
            "The contact rule needs the cells' outlines, from an image or a label image. "
            "For a table of cells, use the delaunay or radius rule."
        )
    gap = positive(gap, "The gap") if gap else 0.0
    offsets = _offsets(np.array(tissue.spacing), gap)
    labels, reach = tissue.labels, int(np.abs(offsets[:, 0]).max())
    step = max(1, 4 * reach, _PIXELS_AT_ONCE // max(1, math.prod(labels.shape[1:])))
    bands = (np.asarray(labels[first : first + step + reach]) for first in range(0, len(labels), step))
    keys = np.unique(np.concatenate([np.empty(0, np.int64), *(_touching(band, offsets) for band in bands)]))
    edges = np.column_stack([keys >> 32, keys & 0xFFFFFFFF]) - 1
    if edges.max(initial=-1) >= len(tissue.cells):
        raise InputError(f"The labels run to {edges.max() + 1}, but there are {len(tissue.cells)} cells.")
    refuse_dense(tissue.cells, len(edges), f"A gap of {gap:g}", "Give a smaller gap.")
    return CellGraph.from_edges(tissue.cells, edges, Rule("contact", {"gap": gap}))


def _labelled(labels: NDArray) -> Tissue:
    if labels.ndim not in (2, 3) or labels.dtype.kind not in "iu" or labels.min(initial=0) < 0:
        raise InputError("A label image has 2 or 3 axes, with 0 for background and a whole number per cell.")
    where = np.nonzero(labels)
    names, rows, sizes = np.unique(labels[where], return_inverse=True, return_counts=True)
    points = np.column_stack([np.bincount(rows, axis) / sizes for axis in where[::-1]])
    consecutive = np.zeros(labels.shape, np.int32)
    consecutive[where] = rows + 1
    return Tissue(Cells(points).assign(label=names), labels=consecutive)


def _offsets(spacing: NDArray, gap: float) -> NDArray:
    """The steps to the pixels in contact, one of each opposite pair."""
    reach = (gap * SLACK // spacing).astype(int) + 1
    if reach.max() > _WIDEST_GAP_PIXELS + 1:
        raise InputError(
            f"A gap of {gap:g} is over {_WIDEST_GAP_PIXELS} pixels. Use the radius rule instead."
        )
    steps = np.indices(2 * reach + 1).reshape(len(reach), -1).T - reach
    steps = steps[len(steps) // 2 + 1 :]
    space = np.linalg.norm(steps * spacing, axis=1) * (1 - 1 / np.linalg.norm(steps, axis=1))
    return steps[space <= gap * SLACK]


def _touching(labels: NDArray, offsets: NDArray) -> NDArray:
    """A key for each pair of labels in contact. The nearest pixels of two cells lie on their rims."""
    padded = np.pad(labels, [(reach, reach) for reach in np.abs(offsets).max(axis=0)])
    flat, strides = padded.ravel(), np.cumprod([1, *padded.shape[:0:-1]])[::-1]
    on_rim = np.zeros(len(flat), bool)
    for side in strides:
        changes = flat[side:] != flat[:-side]
        on_rim[side:] |= changes
        on_rim[:-side] |= changes
    rim = np.flatnonzero(on_rim & (flat > 0))
    own, keys = flat[rim].astype(np.int64), []
    for step in offsets @ strides:
        other = flat[rim + step]
        meets = (other != own) & (other > 0)
        a, b = own[meets], other[meets].astype(np.int64)
        keys.append(np.unique(np.minimum(a, b) << 32 | np.maximum(a, b)))
    return np.concatenate(keys)
