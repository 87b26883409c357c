"""Discretisation, and measures of discretised features, with the conventions of Weka 3.6."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

type Bins = NDArray[np.int64]


class Discretiser:
    """Fayyad and Irani's cuts, for any number of labellings of the same rows."""

    def __init__(self, values: NDArray) -> None:
        self.orders = np.ascontiguousarray(np.argsort(values.T, axis=1, kind="stable"))
        self.ordered = np.ascontiguousarray(np.take_along_axis(values.T, self.orders, axis=1), dtype=float)
        counts = np.arange(len(values) + 1)
        self.n_log_n = counts * np.log2(counts.clip(1))

    def bins(self, labels: NDArray[np.int64]) -> tuple[NDArray[np.intp], Bins]:
        """The features that have a cut, and their (features, rows) bins. The others say nothing."""
        return _discretise(self.ordered, self.orders, labels, self.n_log_n)


@njit(cache=True, nogil=True)
def _discretise(
    ordered: NDArray, orders: NDArray, labels: NDArray, n_log_n: NDArray
) -> tuple[NDArray, NDArray]:
    width, rows = ordered.shape
    kept, bins, count = np.empty(width, np.intp), np.empty((width, rows), np.int64), 0
    sorted_labels, starts = np.empty(rows, np.int64), np.zeros(rows + 1, np.bool_)
    sides = np.empty((2, labels.max() + 1), np.int64)
    for feature in range(width):
        for i in range(rows):
            sorted_labels[i] = labels[orders[feature, i]]
        starts.fill(False)
        first, stop, level = 0, rows, 0
        while first < rows:
            cut = _best_cut(ordered[feature], sorted_labels, first, stop, sides, n_log_n)
            if cut:
                starts[cut], stop = True, cut
                continue
            if stop - first == rows:
                break
            for i in range(first, stop):
                bins[count, orders[feature, i]] = level
            first, stop, level = stop, stop + 1, level + 1
            while stop < rows and not starts[stop]:
                stop += 1
        if level:
            kept[count] = feature
            count += 1
    return kept[:count], bins[:count]


@njit(cache=True, nogil=True)
def _best_cut(
    values: NDArray, labels: NDArray, first: int, stop: int, sides: NDArray, n_log_n: NDArray
) -> int:
    """Where a run of sorted values is best cut, or 0 if no cut pays for its description."""
    sides.fill(0)
    for i in range(first, stop):
        sides[1, labels[i]] += 1
    size = stop - first
    whole, classes = _entropy(sides[1], n_log_n)
    least, cut, candidates, terms = size * whole, 0, 0, n_log_n[size] - size * whole
    for i in range(first, stop - 1):
        left, right = sides[0, labels[i]], sides[1, labels[i]]
        terms += n_log_n[left + 1] - n_log_n[left] + n_log_n[right - 1] - n_log_n[right]
        sides[0, labels[i]], sides[1, labels[i]] = left + 1, right - 1
        if values[i] < values[i + 1]:
            candidates += 1
            bits = n_log_n[i + 1 - first] + n_log_n[stop - i - 1] - terms
            if bits < least - 1e-9:
                least, cut = bits, i + 1
    if not cut:
        return 0
    for i in range(cut, stop - 1):
        sides[0, labels[i]] -= 1
        sides[1, labels[i]] += 1
    below, classes_below = _entropy(sides[0], n_log_n)
    above, classes_above = _entropy(sides[1], n_log_n)
    cost = np.log2(3.0**classes - 2) - (classes * whole - classes_below * below - classes_above * above)
    return cut if size * whole - least > np.log2(candidates) + cost else 0


@njit(cache=True, nogil=True)
def _entropy(counts: NDArray, n_log_n: NDArray) -> tuple[float, int]:
    total, terms, present = 0, 0.0, 0
    for count in counts:
        total += count
        terms += n_log_n[count]
        present += count > 0
    return (n_log_n[total] - terms) / total, present


@njit(cache=True, nogil=True)
def symmetrical_uncertainties(bins: Bins, other: NDArray[np.int64]) -> NDArray:
    """Between each row of `bins` and `other`: twice their mutual information over their entropies."""
    rows, levels = len(other), other.max() + 1
    n_log_n = np.zeros(rows + 1)
    for count in range(1, rows + 1):
        n_log_n[count] = count * np.log2(count)
    counts = np.zeros(levels, np.int64)
    for value in other:
        counts[value] += 1
    other_entropy = _entropy(counts, n_log_n)[0]
    result = np.zeros(len(bins))
    for feature in range(len(bins)):
        own = np.zeros(bins[feature].max() + 1, np.int64)
        joint = np.zeros(len(own) * levels, np.int64)
        for i in range(rows):
            own[bins[feature, i]] += 1
            joint[bins[feature, i] * levels + other[i]] += 1
        both = _entropy(own, n_log_n)[0] + other_entropy
        if both > 0:
            result[feature] = 2 * (both - _entropy(joint, n_log_n)[0]) / both
    return result


@njit(cache=True, nogil=True)
def consistencies(bins: Bins, members: NDArray[np.intp], labels: NDArray[np.int64]) -> NDArray:
    """The share of rows in their pattern's majority class, for `members` plus each one feature in turn."""
    rows, classes, levels = len(labels), labels.max() + 1, bins.max() + 1
    patterns, names = np.zeros(rows, np.int64), np.empty(rows * levels, np.int64)
    count = 1
    for member in members:
        names[: count * levels].fill(-1)
        count = 0
        for i in range(rows):
            key = patterns[i] * levels + bins[member, i]
            if names[key] < 0:
                names[key] = count
                count += 1
            patterns[i] = names[key]
    result, table = np.zeros(len(bins)), np.empty((count * levels, classes), np.int64)
    for feature in range(len(bins)):
        table.fill(0)
        for i in range(rows):
            table[patterns[i] * levels + bins[feature, i], labels[i]] += 1
        agreeing = 0
        for pattern in range(len(table)):
            agreeing += table[pattern].max()
        result[feature] = agreeing / rows
    return result
