"""How many eigenvalues of a graph lie on each side of a value, without finding any.

By Sylvester's law, the pivots of a symmetric elimination have the signs of the eigenvalues. The cells are
eliminated block by block, and neighbouring blocks merge once only their rims are left. A pivot that would
be unstable waits for a later block, as in multifrontal solvers; adjacency matrices, with their zero
diagonal, have many.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cellgraph.features.network import Network

LEAF_CELLS = 192
PANEL = 96
STABILITY = 0.1
WIDEST_FRONT = 7000


def largest_block(graph: Network) -> int:
    """The most consecutive cells that can be eliminated together before the dense part grows too wide."""
    count, (lowest, highest) = len(graph), _reach(graph)
    block, bounds = count, np.array([0, count])
    while (size := int(np.diff(bounds).max())) > WIDEST_FRONT:
        halves = np.union1d(bounds, (bounds[:-1] + bounds[1:]) // 2)
        first, last = (np.repeat(ends, np.diff(halves)) for ends in (halves[:-1], halves[1:]))
        if np.add.reduceat((lowest < first) | (highest >= last), bounds[:-1]).max() > WIDEST_FRONT:
            block = size - size // 2
        bounds = halves
    return block


def eigenvalues_below(graph: Network, value: float, block: int) -> int:
    """How many eigenvalues of the normalised adjacency matrix are under `value`.

    No cell may be isolated. Links between blocks of more than `block` cells are left out.
    """
    lowest, highest = _reach(graph)
    place = np.zeros(len(graph), np.int64)
    negatives = 0

    def reduce(first: int, last: int, alone: bool) -> tuple[NDArray, NDArray]:
        nonlocal negatives
        middle = (first + last) // 2
        if last - first <= LEAF_CELLS:
            cells = np.arange(first, last)
            front, middle = np.diag(-value * graph.degrees[first:last]), -1
        else:
            apart = last - first > block
            (left, upper), (right, lower) = reduce(first, middle, apart), reduce(middle, last, apart)
            if apart:
                return left, upper
            cells = np.concatenate([left, right])
            front = np.zeros((len(cells), len(cells)))
            front[: len(left), : len(left)], front[len(left) :, len(left) :] = upper, lower
            del upper, lower
        _add_links(*graph.lists, cells, first, middle, last, place, front)
        ready = ((lowest[cells] >= first) & (highest[cells] < last)) | alone
        cells, front, found = _eliminate(cells, front, ready)
        negatives += found
        return cells, front

    reduce(0, len(graph), alone=True)
    return negatives


def _reach(graph: Network) -> tuple[NDArray, NDArray]:
    return graph.neighbours[graph.offsets[:-1]], graph.neighbours[graph.offsets[1:] - 1]


def _eliminate(cells: NDArray, front: NDArray, ready: NDArray) -> tuple[NDArray, NDArray, int]:
    """The cells that are left, their Schur complement, and the number of negative pivots."""
    negatives, pivots = 0, 1
    while pivots and ready.any():
        columns, multipliers = np.empty((2, PANEL + 2, len(cells)))
        left = np.ones(len(cells))
        pivots, found = _panel(front, ready, left, columns, multipliers)
        negatives += found
        kept = left.nonzero()[0]
        change = columns[:pivots].take(kept, axis=1).T @ multipliers[:pivots].take(kept, axis=1)
        _subtract_from(front, kept, change)
        cells, front, ready = cells[kept], change, ready[kept]
        if pivots < PANEL and not ready.all():
            break
    return cells, front, negatives


@njit(cache=True, nogil=True)
def _add_links(
    offsets: NDArray,
    neighbours: NDArray,
    cells: NDArray,
    first: int,
    middle: int,
    last: int,
    place: NDArray,
    front: NDArray,
) -> None:
    """Enter the block's links that cross `middle`, or all of them if that is negative."""
    for row in range(len(cells)):
        place[cells[row]] = row
    for row, cell in enumerate(cells):
        for entry in range(offsets[cell], offsets[cell + 1]):
            other = neighbours[entry]
            if first <= other < last and (middle < 0 or (cell < middle) != (other < middle)):
                front[row, place[other]] = 1.0


@njit(cache=True, nogil=True)
def _subtract_from(front: NDArray, kept: NDArray, change: NDArray) -> None:
    for row in range(len(kept)):
        source, target = front[kept[row]], change[row]
        for column in range(len(kept)):
            target[column] = source[np.uint32(kept[column])] - target[column]


@njit(cache=True, nogil=True, fastmath=True)
def _column(
    front: NDArray, cell: int, left: NDArray, columns: NDArray, multipliers: NDArray, pivots: int, slot: int
) -> float:
    """Put a cell's column, as the panel's pivots leave it, in `columns[slot]`. Return its diagonal apart."""
    column, source = columns[slot], front[cell]
    for row in range(len(left)):
        column[row] = source[row]
    for pivot in range(pivots):
        factor, earlier = multipliers[pivot, cell], columns[pivot]
        if factor:
            for row in range(len(left)):
                column[row] -= factor * earlier[row]
    for row in range(len(left)):
        column[row] *= left[row]
    diagonal, column[cell] = column[cell], 0.0
    return diagonal


@njit(cache=True, nogil=True, fastmath=True)
def _largest(column: NDArray) -> float:
    largest = 0.0
    for row in range(len(column)):
        largest = max(largest, abs(column[row]))
    return largest


@njit(cache=True, nogil=True, error_model="numpy")
def _panel(
    front: NDArray, ready: NDArray, left: NDArray, columns: NDArray, multipliers: NDArray
) -> tuple[int, int]:
    """Take stable pivots of one or two ready cells until the panel is full. Count them and the negative."""
    count, pivots, negatives = len(left), np.int64(0), 0
    for cell in range(count):
        if pivots >= PANEL:
            break
        if not (ready[cell] and left[cell]):
            continue
        one, two = columns[pivots], columns[pivots + 1]
        a = _column(front, cell, left, columns, multipliers, pivots, pivots)
        if abs(a) >= STABILITY * _largest(one):
            inverse = 1 / a if a else 0.0
            for row in range(count):
                multipliers[pivots, row] = one[row] * inverse
            left[cell], pivots, negatives = 0.0, pivots + 1, negatives + (a < 0)
            continue
        partner, b = cell, 0.0
        for row in range(count):
            if abs(one[row]) * ready[row] > abs(b):
                partner, b = row, one[row]
        if partner == cell:
            continue
        c = _column(front, partner, left, columns, multipliers, pivots, pivots + 1)
        one[partner] = two[cell] = 0.0
        determinant, first, second = a * c - b * b, _largest(one), _largest(two)
        growth = max(abs(c) * first + abs(b) * second, abs(b) * first + abs(a) * second)
        if abs(determinant) > STABILITY * max(growth, b * b):
            inverse = 1 / determinant
            for row in range(count):
                multipliers[pivots, row] = (c * one[row] - b * two[row]) * inverse
                multipliers[pivots + 1, row] = (a * two[row] - b * one[row]) * inverse
            left[cell] = left[partner] = 0.0
            pivots, negatives = pivots + 2, negatives + (1 if determinant < 0 else 2 * (a < 0))
    return int(pivots), negatives
