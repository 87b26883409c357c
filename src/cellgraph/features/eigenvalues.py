"""Every eigenvalue of a graph, component by component."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cellgraph.features.network import Network
from cellgraph.features.parallel import in_parallel

LARGEST_STACK = 2**20
# LAPACK's dense solver is the faster one unless a component is large and its band narrow.
SMALLEST_BANDED = 2000
WIDEST_BAND = 1 / 8


def all_eigenvalues(graph: Network, *, normalised: bool) -> NDArray:
    """Those of the adjacency matrix, or of its normalised form D^-1/2 A D^-1/2, in no particular order."""
    rows, columns = graph.owners.astype(np.intp), graph.neighbours.astype(np.intp)
    entries = 1 / np.sqrt(graph.degrees[rows] * graph.degrees[columns]) if normalised else np.ones(len(rows))

    def solve(stack: tuple[int, int, int]) -> NDArray:
        size, start, stop = stack
        own = slice(graph.offsets[start], graph.offsets[stop])
        row, column = rows[own] - start, columns[own] - start
        if size >= SMALLEST_BANDED and (row - column).max() < WIDEST_BAND * size:
            return _banded(size, row, column, entries[own])
        matrices = np.zeros((stop - start, size))
        matrices[row, column % size] = entries[own]
        return np.linalg.eigvalsh(matrices.reshape(-1, size, size)).ravel()

    stacks = []
    for size in sorted(set(graph.sizes.tolist())):
        start, stop = (graph.starts[graph.components_up_to(limit)] for limit in (size - 1, size))
        step = size * max(1, LARGEST_STACK // size**2)
        stacks += [(size, first, min(first + step, stop)) for first in range(start, stop, step)]
    steps = (graph.sizes[:-1] ** 3.0).sum() / 10
    tables = int(graph.sizes.max(initial=0)) ** 2 // 12
    return np.concatenate([[], *in_parallel(solve, stacks, steps=steps, cells=tables)])


def _banded(size: int, row: NDArray, column: NDArray, entries: NDArray) -> NDArray:
    from scipy.linalg import eigvalsh_tridiagonal

    width, below = int((row - column).max()), row > column
    band = np.zeros((size, 2 * width))
    band[column[below], (row - column)[below]] = entries[below]
    _tridiagonalise(band, width)
    return eigvalsh_tridiagonal(band[:, 0], band[:-1, 1], lapack_driver="sterf")


@njit(cache=True, nogil=True, fastmath=True)
def _dot(first: NDArray, second: NDArray) -> float:
    product = 0.0
    for index in range(len(first)):
        product += first[index] * second[index]
    return product


@njit(cache=True, nogil=True, fastmath=True)
def _add(target: NDArray, factor: float, source: NDArray) -> None:
    for index in range(len(source)):
        target[index] += factor * source[index]


@njit(cache=True, nogil=True, fastmath=True)
def _tridiagonalise(band: NDArray, width: int) -> None:
    """Chase each column's bulge down the band with reflections; `band[j, i - j]` is entry (i, j).

    The blocks stay in the processor's cache, which makes this several times faster than LAPACK's rotations.
    """
    size = len(band)
    mirror, image = np.empty(width, np.float64), np.empty(2 * width, np.float64)
    for sweep in range(size - 2):
        column, start = sweep, sweep + 1
        while start < size - 1:
            count, height = min(width, size - start), min(2 * width, size - start)
            cleared = band[column, start - column :]
            v, w = mirror[:count], image[:height]
            for row in range(count):
                v[row] = cleared[row]
            if _dot(v[1:], v[1:]) > 1e-40:
                v[0] += np.copysign(np.sqrt(_dot(v, v)), v[0])
                scale = 2 / _dot(v, v)
                for earlier in range(column, start):
                    part = band[earlier, start - earlier :]
                    _add(part, -scale * _dot(v, part), v)
                w[:] = 0.0
                for row in range(count):
                    part = band[start + row, : height - row]
                    _add(w[row:], scale * v[row], part)
                    w[row] += scale * _dot(v[row + 1 :], part[1:])
                _add(w, -scale * _dot(v, w) / 2, v)
                for row in range(count):
                    _add(band[start + row], -v[row], w[row:])
                    _add(band[start + row], -w[row], v[row:])
            column, start = start, start + width
