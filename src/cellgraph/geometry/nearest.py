"""The k nearest points, with ties settled by their coordinates."""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
from numba import njit
from numpy.typing import NDArray

_LEAF = 24
# A midpoint split halves a side, and a float64 side can be halved about 2,100 times.
_DEEPEST = 3 * 2_100 + 64
_QUERIES_AT_ONCE = 2**13
# A search first tries this multiple of the last one's squared reach, which spares it most insertions.
_GUESS = 1.7


class PointTree:
    """A k-d tree. Of points equally far away, the first by x, y, z, then `kinds`, then row is the nearest.

    scipy's tree settles ties by its own layout, so its result would follow the order of the rows.

    >>> PointTree(np.array([[2, 0], [1, 0], [0, 0]])).neighbours(1)[1].tolist()
    [[1], [2], [1]]
    """

    def __init__(self, points: NDArray, kinds: NDArray | None = None) -> None:
        size = len(points)
        self._rows = (np.arange(size) if kinds is None else np.argsort(kinds, kind="stable")).astype(np.int32)
        self._xyz = _in_3d(points if kinds is None else points[self._rows])
        self._nodes = np.empty((2 * size + 1, 3), np.int32)
        self._boxes = np.empty((2 * size + 1, 6))
        _build(self._xyz, self._rows, self._nodes, self._boxes, np.empty((size, 4)))

    def neighbours(self, k: int) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
        """The distances to each point's k nearest other points, nearest first, and their rows."""
        return self._query(self._xyz, self._rows, k, np.inf, own=True)

    def query(
        self, points: NDArray, k: int = 1, *, limit: float = np.inf
    ) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
        """The same for other points. Where fewer than k lie within `limit`, the rest have it and row -1."""
        return self._query(_in_3d(points), np.arange(len(points), dtype=np.int32), k, limit, own=False)

    def _query(
        self, queries: NDArray, places: NDArray, k: int, limit: float, *, own: bool
    ) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
        if not len(self._rows):
            return np.full((len(queries), k), float(limit)), np.full((len(queries), k), -1, np.int32)
        found = np.empty((len(queries), k)), np.empty((len(queries), k), np.int32)
        tree = (self._xyz, self._rows, self._nodes, self._boxes)

        def search(first: int) -> None:
            last = min(first + _QUERIES_AT_ONCE, len(queries))
            sizes = (k, _DEEPEST, max(_LEAF, k + 1))
            scratch = [np.empty(size, kind) for size in sizes for kind in (np.int32, np.float64)]
            _query(*tree, queries, places, first, last, own, float(limit) ** 2, *found, *scratch)

        if len(queries) <= _QUERIES_AT_ONCE:
            search(0)
            return found
        with ThreadPoolExecutor(numba.get_num_threads()) as pool:
            list(pool.map(search, range(0, len(queries), _QUERIES_AT_ONCE)))
        return found


def _in_3d(points: NDArray) -> NDArray[np.float64]:
    xyz = np.zeros((len(points), 3))
    xyz[:, : points.shape[1]] = points
    return xyz


@njit(cache=True, nogil=True)
def _build(xyz: NDArray, rows: NDArray, nodes: NDArray, boxes: NDArray, aside: NDArray) -> None:
    """Split at the middle of the longest side. A node is its start, stop and first child, or 0 for a leaf.

    Coinciding points keep their order, and share a leaf however many they are.
    """
    nodes[0, 0], nodes[0, 1] = 0, len(rows)
    node, count = 0, 1 if len(rows) else 0
    while node < count:
        start, stop = np.uint32(nodes[node, 0]), np.uint32(nodes[node, 1])
        x0 = y0 = z0 = np.inf
        x1 = y1 = z1 = -np.inf
        for i in range(start, stop):
            x0, y0, z0 = min(x0, xyz[i, 0]), min(y0, xyz[i, 1]), min(z0, xyz[i, 2])
            x1, y1, z1 = max(x1, xyz[i, 0]), max(y1, xyz[i, 1]), max(z1, xyz[i, 2])
        box = boxes[node]
        box[0], box[1], box[2], box[3], box[4], box[5] = x0, y0, z0, x1, y1, z1
        longest, nodes[node, 2] = max(x1 - x0, y1 - y0, z1 - z0), 0
        if stop - start > _LEAF and longest > 0:
            axis = 0 if x1 - x0 == longest else 1 if y1 - y0 == longest else 2
            # Between two adjacent floats the middle rounds to one of them.
            middle = box[axis] + longest / 2
            middle, cut, moved = middle if middle > box[axis] else box[axis + 3], start, np.uint32(0)
            for i in range(start, stop):
                below = xyz[i, axis] < middle
                for c in range(3):
                    xyz[cut, c] = aside[moved, c] = xyz[i, c]
                rows[cut] = aside[moved, 3] = rows[i]
                cut, moved = np.uint32(cut + below), np.uint32(moved + (not below))
            for i in range(moved):
                for c in range(3):
                    xyz[cut + i, c] = aside[i, c]
                rows[cut + i] = aside[i, 3]
            nodes[node, 2] = count
            nodes[count, 0], nodes[count, 1], nodes[count + 1, 0], nodes[count + 1, 1] = start, cut, cut, stop
            count += 2
        node += 1


@njit(cache=True, nogil=True)
def _gap(boxes: NDArray, node: int, x: float, y: float, z: float) -> float:
    """The squared distance from a point to a node's box."""
    dx = x - min(max(x, boxes[node, 0]), boxes[node, 3])
    dy = y - min(max(y, boxes[node, 1]), boxes[node, 4])
    dz = z - min(max(z, boxes[node, 2]), boxes[node, 5])
    return dx**2 + dy**2 + dz**2


@njit(cache=True, nogil=True)
def _precedes(xyz: NDArray, a: int, b: int) -> bool:
    """Whether a wins a tie with b, which is -1 in an empty slot."""
    if b < 0:
        return True
    for c in range(3):
        if xyz[a, c] != xyz[b, c]:
            return xyz[a, c] < xyz[b, c]
    return a < b


@njit(cache=True, nogil=True)
def _query(
    xyz: NDArray,
    rows: NDArray,
    nodes: NDArray,
    boxes: NDArray,
    queries: NDArray,
    places: NDArray,
    first: int,
    last: int,
    own: bool,
    limit: float,
    distances: NDArray,
    found: NDArray,
    best: NDArray,
    squares: NDArray,
    stack: NDArray,
    gaps: NDArray,
    near: NDArray,
    apart: NDArray,
) -> None:
    k, q, guess = len(best), first, limit
    while q < last:
        x, y, z = queries[q, 0], queries[q, 1], queries[q, 2]
        for slot in range(k):
            squares[slot], best[slot] = guess, -1
        worst, filled, itself = guess, 0, q if own else -1
        stack[0], gaps[0], depth = 0, 0.0, 1
        while depth:
            depth -= 1
            node, gap = np.uint32(stack[np.uint32(depth)]), gaps[np.uint32(depth)]
            while gap <= worst and nodes[node, 2]:
                a = np.uint32(nodes[node, 2])
                b = np.uint32(a + 1)
                to_a, to_b = _gap(boxes, a, x, y, z), _gap(boxes, b, x, y, z)
                swap = to_b < to_a
                node, gap = np.uint32(a + swap), min(to_a, to_b)
                stack[np.uint32(depth)], gaps[np.uint32(depth)] = b - swap, max(to_a, to_b)
                depth += max(to_a, to_b) <= worst
            if gap > worst:
                continue
            start, stop, count = nodes[node, 0], nodes[node, 1], np.uint32(0)
            # A longer leaf holds coinciding points, of which only the first can be among the nearest.
            for i in range(np.uint32(start), np.uint32(min(stop, start + len(near)))):
                square = (xyz[i, 0] - x) ** 2 + (xyz[i, 1] - y) ** 2 + (xyz[i, 2] - z) ** 2
                near[count], apart[count] = i, square
                count = np.uint32(count + ((square <= worst) & (i != itself)))
            for j in range(count):
                point, square = near[j], apart[j]
                if square > worst or (square == worst and not _precedes(xyz, point, best[k - 1])):
                    continue
                slot = min(filled, k - 1)
                while slot and squares[np.uint32(slot - 1)] >= square:
                    before = np.uint32(slot - 1)
                    if squares[before] == square and not _precedes(xyz, point, best[before]):
                        break
                    squares[np.uint32(slot)], best[np.uint32(slot)] = squares[before], best[before]
                    slot -= 1
                squares[np.uint32(slot)], best[np.uint32(slot)] = square, point
                worst, filled = squares[np.uint32(k - 1)], filled + 1
        if filled < k and guess < limit:
            guess = limit
            continue
        for slot in range(k):
            distances[places[q], slot] = np.sqrt(squares[slot])
            found[places[q], slot] = rows[best[slot]] if best[slot] >= 0 else -1
        q, guess = q + 1, min(_GUESS * worst, limit)
