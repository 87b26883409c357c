"""A compartment's graph, renumbered for the kernels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cellgraph.features.declare import Subject


@dataclass(frozen=True, eq=False)
class Network:
    """Neighbour lists whose components are consecutive, from the smallest to the largest.

    Cell i's neighbours are `neighbours[offsets[i]:offsets[i + 1]]`, sorted, and component c holds the cells
    from `starts[c]` to `starts[c + 1]`. `rows` are the cells' rows in the graph that they were taken from.
    `points` has three columns, or none for a graph without coordinates.
    """

    offsets: NDArray[np.uint32]
    neighbours: NDArray[np.uint32]
    starts: NDArray[np.intp]
    rows: NDArray[np.intp]
    points: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def lists(self) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
        return self.offsets, self.neighbours

    @cached_property
    def degrees(self) -> NDArray[np.intp]:
        return (self.offsets[1:] - self.offsets[:-1]).astype(np.intp)

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        return self.starts[1:] - self.starts[:-1]

    @cached_property
    def owners(self) -> NDArray[np.uint32]:
        """The cell that each entry of `neighbours` belongs to."""
        return np.repeat(np.arange(len(self), dtype=np.uint32), self.degrees)

    def components_up_to(self, size: float) -> int:
        """How many components have at most this many cells."""
        return int(self.sizes.searchsorted(size, "right"))

    def part(self, first: int, last: int) -> Network:
        """The components from `first` up to `last`."""
        if (first, last) == (0, len(self.sizes)):
            return self
        start, stop = self.starts[first], self.starts[last]
        offsets = self.offsets[start : stop + 1]
        neighbours = self.neighbours[offsets[0] : offsets[-1]] - np.uint32(start)
        starts = self.starts[first : last + 1] - start
        return Network(
            offsets - offsets[0], neighbours, starts, self.rows[start:stop], self.points[start:stop]
        )

    @cached_property
    def compact(self) -> Network:
        """The cells of each component renumbered so that every half, quarter and so on lies close together.

        Its `rows` are this network's cells. Without coordinates, the order stays as it is.
        """
        order = np.arange(len(self))
        if self.points.size:
            _halve(self.points.copy(), order, self.starts, np.empty(128, np.int64))
        return Network(
            *_among(*self.lists, order, np.array([0, len(self)])), self.starts, order, self.points[order]
        )


def network(subject: Subject) -> Network:
    """The subject's network. Use it through `subject.once`."""
    return disjoint_union(*subject.sample.once(_whole), subject.rows, np.array([0, len(subject)]))[0]


def disjoint_union(
    offsets: NDArray, neighbours: NDArray, points: NDArray, rows: NDArray, bounds: NDArray
) -> tuple[Network, NDArray[np.intp]]:
    """One network of the graphs among `rows[bounds[g]:bounds[g + 1]]`, and each cell's place in `rows`."""
    lists = _among(offsets, neighbours, rows, bounds)
    order, sizes, visits = np.zeros((3, len(rows)), np.int64)
    sizes = sizes[: _breadth_first(*lists, order, sizes, visits)]
    order = order[np.repeat(sizes, sizes).argsort(kind="stable")]
    starts = np.concatenate([[0], np.sort(sizes).cumsum()])
    rows = rows[order]
    return Network(*_among(*lists, order, np.array([0, len(rows)])), starts, rows, points[rows]), order


def _whole(sample: Subject) -> tuple[NDArray, NDArray, NDArray]:
    graph = sample.whole
    points = np.zeros((len(graph), 0 if graph.cells is None else 3))
    if graph.cells is not None:
        points[:, : graph.cells.ndim] = graph.cells.points
    return graph.adjacency.indptr.astype(np.uint32), graph.adjacency.indices.astype(np.uint32), points


def _among(offsets: NDArray, neighbours: NDArray, rows: NDArray, bounds: NDArray) -> tuple[NDArray, NDArray]:
    """The neighbour lists among each group of rows, numbered by place in `rows`."""
    place, counts = np.zeros(len(offsets), np.uint32), np.zeros(len(rows) + 2, np.uint32)
    _enter_links(offsets, neighbours, rows, bounds, place, counts[1:], counts[:0])
    ends = counts.cumsum(dtype=np.uint32)
    found = np.empty(ends[-1], np.uint32)
    _enter_links(offsets, neighbours, rows, bounds, place, ends, found)
    return ends[:-1], found


@njit(cache=True, nogil=True)
def _enter_links(
    offsets: NDArray,
    neighbours: NDArray,
    rows: NDArray,
    bounds: NDArray,
    place: NDArray,
    ends: NDArray,
    found: NDArray,
) -> None:
    """Write each cell into its neighbours' lists, which leaves them sorted. With no room, only count."""
    for group in range(len(bounds) - 1):
        first, last = bounds[group], bounds[group + 1]
        for cell in range(first, last):
            place[rows[cell]] = cell + 1  # so that 0 is never in a group
        for cell in range(first, last):
            for entry in range(offsets[rows[cell]], offsets[rows[cell] + 1]):
                other = place[neighbours[entry]]
                if first < other <= last:
                    if len(found):
                        found[ends[other]] = cell
                    ends[other] += 1


@njit(cache=True, nogil=True)
def _breadth_first(
    offsets: NDArray, neighbours: NDArray, order: NDArray, sizes: NDArray, visits: NDArray
) -> int:
    """Count the components, and order each from one of its far ends, which keeps neighbours' numbers close."""
    start = end = components = 0
    for seed in range(len(order)):
        if visits[seed]:
            continue
        root = seed
        for visit in range(1, 3):
            order[start], visits[root] = root, visit
            head, end = start, start + 1
            while head < end:
                for entry in range(offsets[order[head]], offsets[order[head] + 1]):
                    other = neighbours[entry]
                    if visits[other] != visit:
                        order[end], visits[other] = other, visit
                        end += 1
                head += 1
            root = order[end - 1]
        sizes[components] = end - start
        components += 1
        start = end
    return components


@njit(cache=True, nogil=True)
def _halve(points: NDArray, order: NDArray, starts: NDArray, pending: NDArray) -> None:
    """Split each component at the median of its longest side, again and again, moving both arrays."""
    for component in range(len(starts) - 1):
        pending[0], pending[1], depth = starts[component], starts[component + 1], 2
        while depth:
            depth -= 2
            first, last = pending[depth], pending[depth + 1]
            if last - first <= 8:
                continue
            axis, longest = 0, -1.0
            for side in range(3):
                low = high = points[first, side]
                for cell in range(first, last):
                    low, high = min(low, points[cell, side]), max(high, points[cell, side])
                if high - low > longest:
                    axis, longest = side, high - low
            middle, left, right = (first + last) // 2, first, last - 1
            while left < right:
                pivot, up, down = points[middle, axis], left, right
                while up <= down:
                    while points[up, axis] < pivot:
                        up += 1
                    while points[down, axis] > pivot:
                        down -= 1
                    if up <= down:
                        order[up], order[down] = order[down], order[up]
                        for side in range(3):
                            points[up, side], points[down, side] = points[down, side], points[up, side]
                        up, down = up + 1, down - 1
                if down < middle:
                    left = up
                if middle < up:
                    right = down
            pending[depth + 1], pending[depth + 2], pending[depth + 3] = middle, middle, last
            depth += 4
