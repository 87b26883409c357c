"""The k nearest points, with ties settled by a stated rank."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

_LEAF = 16
# A midpoint split halves a side, and a float64 side can be halved about 2,100 times.
_DEEPEST = 3 * 2_100 + 64


class PointTree:
    """A k-d tree. Of two points equally far away, the one of lower `rank` is nearer; by default, the earlier.

    scipy's tree settles ties by its own layout, and takes twice as long on a million cells.

    >>> PointTree(np.array([[0, 0], [1, 0], [2, 0]])).neighbours(1)[1].tolist()
    [[1], [0], [1]]
    """

    def __init__(self, points: NDArray, rank: NDArray | None = None) -> None:
        size = len(points)
        self._xyz = _in_3d(points)
        self._rows = np.arange(size, dtype=np.int32)
        self._nodes = np.empty((2 * size + 1, 4), np.int32)
        self._boxes = np.empty((2 * size + 1, 6))
        rank = self._rows.copy() if rank is None else rank.astype(np.int32)
        _build(self._xyz, self._rows, rank, self._nodes, self._boxes)
        self._rank = rank[self._rows]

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
        squares = np.full((len(queries), k), float(limit) ** 2)
        rows = np.full((len(queries), k), -1, np.int32)
        if len(self._rows):
            tree = (self._xyz, self._rows, self._rank, self._nodes, self._boxes)
            scratch = (np.empty(k, np.int32), np.empty(_DEEPEST, np.int32), np.empty(_DEEPEST))
            _query(*tree, queries, places, own, squares, rows, *scratch)
        return np.sqrt(squares, out=squares), rows


def _in_3d(points: NDArray) -> NDArray[np.float64]:
    xyz = np.zeros((len(points), 3))
    xyz[:, : points.shape[1]] = points
    return xyz


@njit(cache=True, nogil=True)
def _build(xyz: NDArray, rows: NDArray, rank: NDArray, nodes: NDArray, boxes: NDArray) -> None:
    """Split at the middle of the longest side. A node is its start, stop, first child and least rank."""
    nodes[0, 0], nodes[0, 1] = 0, len(rows)
    node, count = 0, 1 if len(rows) else 0
    while node < count:
        start, stop = nodes[node, 0], nodes[node, 1]
        x0 = y0 = z0 = np.inf
        x1 = y1 = z1 = -np.inf
        for i in range(np.uint32(start), np.uint32(stop)):
            x0, y0, z0 = min(x0, xyz[i, 0]), min(y0, xyz[i, 1]), min(z0, xyz[i, 2])
            x1, y1, z1 = max(x1, xyz[i, 0]), max(y1, xyz[i, 1]), max(z1, xyz[i, 2])
        box = boxes[node]
        box[0], box[1], box[2], box[3], box[4], box[5] = x0, y0, z0, x1, y1, z1
        longest = max(x1 - x0, y1 - y0, z1 - z0)
        nodes[node, 2], nodes[node, 3] = 0, -1
        if longest == 0:  # Only coinciding points tie in bulk, so only they need their least rank.
            nodes[node, 3] = len(rows)
            for i in range(start, stop):
                nodes[node, 3] = min(nodes[node, 3], rank[rows[i]])
        if stop - start > _LEAF:
            axis = 0 if x1 - x0 == longest else 1 if y1 - y0 == longest else 2
            middle, split = box[axis] + longest / 2, np.uint32(start)
            for i in range(np.uint32(start), np.uint32(stop)):
                below = xyz[i, axis] < middle
                for c in range(3):
                    xyz[i, c], xyz[split, c] = xyz[split, c], xyz[i, c]
                rows[i], rows[split] = rows[split], rows[i]
                split = np.uint32(split + below)
            cut = split if start < split < stop else (start + stop) // 2
            nodes[node, 2] = count
            nodes[count, 0], nodes[count, 1], nodes[count + 1, 0], nodes[count + 1, 1] = start, cut, cut, stop
            count += 2
        node += 1


@njit(cache=True, nogil=True)
def _query(
    xyz: NDArray,
    rows: NDArray,
    rank: NDArray,
    nodes: NDArray,
    boxes: NDArray,
    queries: NDArray,
    places: NDArray,
    own: bool,
    squares: NDArray,
    found: NDArray,
    ranks: NDArray,
    stack: NDArray,
    gaps: NDArray,
) -> None:
    last = len(ranks) - 1
    for q in range(len(queries)):
        x, y, z, out = queries[q, 0], queries[q, 1], queries[q, 2], np.uint32(places[q])
        for slot in range(last + 1):
            ranks[slot] = len(rows)
        worst = squares[out, last]
        stack[0], gaps[0], depth = 0, 0.0, 1
        while depth:
            depth -= 1
            node = np.uint32(stack[depth])
            if gaps[depth] > worst or (gaps[depth] == worst and nodes[node, 3] > ranks[last]):
                continue
            if nodes[node, 2]:
                for side in range(2):
                    child = np.uint32(nodes[node, 2] + side)
                    dx = max(boxes[child, 0] - x, x - boxes[child, 3], 0.0)
                    dy = max(boxes[child, 1] - y, y - boxes[child, 4], 0.0)
                    dz = max(boxes[child, 2] - z, z - boxes[child, 5], 0.0)
                    stack[depth + side], gaps[depth + side] = child, dx * dx + dy * dy + dz * dz
                if gaps[depth] <= gaps[depth + 1]:
                    stack[depth], stack[depth + 1] = stack[depth + 1], stack[depth]
                    gaps[depth], gaps[depth + 1] = gaps[depth + 1], gaps[depth]
                depth += 2
                continue
            for i in range(np.uint32(nodes[node, 0]), np.uint32(nodes[node, 1])):
                square = (xyz[i, 0] - x) ** 2 + (xyz[i, 1] - y) ** 2 + (xyz[i, 2] - z) ** 2
                if square > worst or (own and i == q) or (square == worst and rank[i] > ranks[last]):
                    continue
                slot = last
                while slot and (
                    squares[out, slot - 1] > square
                    or (squares[out, slot - 1] == square and ranks[slot - 1] > rank[i])
                ):
                    squares[out, slot], found[out, slot] = squares[out, slot - 1], found[out, slot - 1]
                    ranks[slot] = ranks[slot - 1]
                    slot -= 1
                squares[out, slot], found[out, slot], ranks[slot] = square, rows[i], rank[i]
                worst = squares[out, last]
