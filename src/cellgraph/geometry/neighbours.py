"""All pairs of points within a distance, found on a sparse grid."""

import itertools
import math

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

SLACK = 1 + 1e-9
"""Widens every radius, so that rounding cannot break a link of exactly that length."""

_PROBES = 256
_LONGEST_INSERTION_SORT = 48


class NeighbourGrid:
    """Points sorted into bins as wide as `radius`, so that only adjacent bins need searching.

    `p` is the order of the Lp metric. Only occupied bins are stored: a far outlier costs nothing.
    `order` lists the points bin by bin.

    >>> NeighbourGrid(np.array([[0, 0], [3, 4], [9, 9]]), 5).counts()
    array([1, 1, 0], dtype=int32)
    """

    def __init__(self, points: NDArray, radius: float, p: float = 2.0) -> None:
        points = np.asarray(points, np.float64)
        self._p = float(p)
        self._radius = radius * SLACK
        keys, self._offsets = _bin_keys(points, self._radius)
        self.order = np.argsort(keys, kind="stable").astype(np.int32)
        self._keys = keys[self.order]
        self._xyz = np.zeros((3, len(points)))
        self._xyz[: points.shape[1]] = points.take(self.order, axis=0).T

    def mean_degree(self) -> float:
        """The mean number of neighbours, estimated from a few points however large the radius is."""
        step = max(1, len(self._keys) // _PROBES)
        return float(self._search(step=step)[self.order[::step]].mean()) if len(self._keys) else 0.0

    def counts(self) -> NDArray[np.int32]:
        """The number of other points within the radius of each point."""
        return self._search()

    def adjacency(self) -> sparse.csr_array:
        """The symmetric matrix with a one for each pair within the radius."""
        counts = self.counts()
        indptr = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)
        indices = np.empty(indptr[-1], np.int32)
        self._search(indptr=indptr, indices=indices)
        matrix = sparse.csr_array((np.ones(len(indices), np.float32), indices, indptr), (len(counts),) * 2)
        matrix.has_sorted_indices = counts.max(initial=0) <= _LONGEST_INSERTION_SORT
        matrix.sort_indices()
        return matrix

    def label_counts(self, labels: NDArray, label_count: int) -> NDArray[np.int64]:
        """Entry [a, b] counts the ordered pairs within the radius that have the labels a and b."""
        totals = np.zeros((label_count, label_count), np.int64)
        self._search(tally=(labels[self.order].astype(np.int32), totals))
        return totals

    def windows(self) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """For each point of `order`, the starts and stops of the runs of `order` that hold its candidates."""
        middle = self._keys + self._offsets[:, np.newaxis]
        return self._keys.searchsorted(middle - 1), self._keys.searchsorted(middle + 2)

    def _search(
        self,
        *,
        step: int = 1,
        indptr: NDArray | None = None,
        indices: NDArray | None = None,
        tally: tuple[NDArray, NDArray] | None = None,
    ) -> NDArray[np.int32]:
        unused = np.empty(0, np.int32)
        counts = np.zeros(len(self._keys), np.int32)
        rows = (unused, unused) if indptr is None else (indptr, indices)
        grid = (self._xyz, self._keys, self._offsets, self.order, self._radius, self._p)
        scratch = (np.empty(len(counts) + 1, np.int32), np.zeros((2, len(self._offsets)), np.int64))
        _search(*grid, step, counts, *rows, *(tally or (unused, np.empty((0, 0), np.int64))), *scratch)
        return counts


def _bin_keys(points: NDArray, width: float) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """A key for each point's bin, and the key offsets of the adjacent rows of bins.

    The bins adjacent to key k have the keys k + offset + (-1, 0, 1).
    """
    keys, strides, stride = np.zeros(len(points), np.int64), [], 1
    for values in points.T if len(points) else ():
        # The margin keeps two points within `width` in adjacent bins despite rounding.
        bins = np.floor((values - values.min()) / (width * (1 + 1e-6)))
        if bins.max() > min(2**20, 2 ** (60 // points.shape[1])):
            occupied, position = np.unique(bins, return_inverse=True)
            bins = np.concatenate([[0], np.cumsum(np.minimum(np.diff(occupied), 2))])[position]
        keys += bins.astype(np.int64) * stride
        strides.append(stride)
        stride *= int(bins.max()) + 3
    steps = itertools.product(*((0, -stride, stride) for stride in strides[1:]))
    return keys, np.array([sum(step) for step in steps], np.int64)


@njit(cache=True, nogil=True, error_model="numpy")
def _search(
    xyz: NDArray,
    keys: NDArray,
    offsets: NDArray,
    order: NDArray,
    radius: float,
    p: float,
    step: int,
    counts: NDArray,
    indptr: NDArray,
    indices: NDArray,
    labels: NDArray,
    totals: NDArray,
    found: NDArray,
    window: NDArray,
) -> None:
    """Count each point's neighbours; list them if `indptr` is given, and tally them if `labels` is."""
    size = len(keys)
    x, y, z = xyz[0], xyz[1], xyz[2]
    for i in range(0, size, step):
        count = 0
        for row in range(len(offsets)):
            start, stop, middle = window[0, row], window[1, row], keys[i] + offsets[row]
            while start < size and keys[start] < middle - 1:
                start += 1
            while stop < size and keys[stop] <= middle + 1:
                stop += 1
            window[0, row], window[1, row] = start, stop
            for signed in range(start, stop):
                j = np.uint32(signed)
                dx, dy, dz = abs(x[j] - x[i]), abs(y[j] - y[i]), abs(z[j] - z[i])
                if p == 2:
                    near = dx * dx + dy * dy + dz * dz <= radius * radius
                elif p == math.inf:
                    near = max(dx, dy, dz) <= radius
                else:
                    near = (dx / radius) ** p + (dy / radius) ** p + (dz / radius) ** p <= 1
                found[np.uint32(count)] = signed
                count += near & (signed != i)
        counts[order[i]] = count
        if len(labels):
            for k in range(count):
                totals[labels[i], labels[found[k]]] += 1
        if len(indptr):
            first = indptr[order[i]]
            for k in range(count):
                neighbour, place = order[found[k]], first + k
                while count <= _LONGEST_INSERTION_SORT and place > first and indices[place - 1] > neighbour:
                    indices[place] = indices[place - 1]
                    place -= 1
                indices[place] = neighbour
