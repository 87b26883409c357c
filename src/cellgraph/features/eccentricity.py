"""Eccentricities of a large component from a few searches.

A search from s, whose eccentricity is e, bounds that of a cell d hops away by max(d, e - d) and e + d
(Takes and Kosters, Algorithms 2013). The 90% eccentricity likewise differs from that of s by at most d.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cellgraph.features.network import Network

MOST_RIM_CELLS = 48
SEARCHES_FOR_90 = 16
# Rings of tissue, where nearly all cells are equally eccentric, could need a search from each.
MOST_STEPS = 4e9
FEWEST_SEARCHES = 200


class Bounds:
    """What the searches so far say about every cell of a connected network."""

    def __init__(self, graph: Network) -> None:
        self._graph = graph
        self.lower = np.zeros(len(graph), np.int32)
        self.upper = np.full(len(graph), len(graph), np.int32)
        self._known_90: dict[int, int] = {}

    def add_rim(self, cells: NDArray, eccentricities: NDArray) -> None:
        """Search from the rim until the lower bounds reach these cells' known eccentricities."""
        for _ in range(MOST_RIM_CELLS):
            gaps = eccentricities - self.lower[cells]
            if gaps.max() <= 0:
                return
            self._search(int(self._search(cells[gaps.argmax()]).argmax()))

    def settle_extremes(self) -> bool:
        """Search until the diameter, the radius and the central cells are certain, and say if they are."""
        unsure = np.arange(len(self.lower))
        diameter, radius = self.lower.max(), self.upper.min()
        for turn in range(max(FEWEST_SEARCHES, int(MOST_STEPS / len(self._graph.neighbours)))):
            lower, upper = self.lower[unsure], self.upper[unsure]
            diameter, radius = max(diameter, lower.max()), min(radius, upper.min())
            keep = (lower < upper) & ((upper > diameter) | (lower <= radius))
            if not keep.any():
                return True
            unsure = unsure[keep]
            self._search(unsure[upper[keep].argmax() if turn % 2 else lower[keep].argmin()])
        return False

    def refine_90(self, trend: NDArray, guess: NDArray, cells: NDArray, values: NDArray) -> NDArray:
        """Improve a guess of the 90% eccentricities by searching wherever it is most extreme.

        `values` are those of `cells`. Each search moves the guess of the cells around it by its own
        departure from `trend`. The result stays within the range that was really seen.
        """
        known = self._known_90
        known.update(zip(cells.tolist(), values.tolist(), strict=True))
        guess = guess.copy()
        nearest = np.full(len(guess), 1 + self.lower.max() / np.sqrt(len(cells)), np.float32)
        for sign in (1, -1):
            passed = np.zeros(len(guess), bool)
            passed[list(known)] = True
            for _ in range(SEARCHES_FOR_90):
                cell = int(np.where(passed, -np.inf, sign * guess).argmax())
                hops = self._search(cell)
                best = max(sign * value for value in known.values())
                passed |= hops <= best - sign * known[cell]
                near = np.flatnonzero(hops < nearest)
                guess[near], nearest[near] = trend[near] + known[cell] - trend[cell], hops[near]
        guess[list(known)] = list(known.values())
        return guess.clip(min(known.values()), max(known.values()))

    def _search(self, cell: int) -> NDArray:
        hops = np.full(len(self.lower), -1, np.int32)
        queue = np.empty(len(hops) + 1, np.uint32)
        self._known_90[int(cell)] = _search(
            *self._graph.lists, int(cell), queue, hops, self.lower, self.upper
        )
        return hops


@njit(cache=True, nogil=True)
def _search(
    offsets: NDArray,
    neighbours: NDArray,
    source: int,
    queue: NDArray,
    hops: NDArray,
    lower: NDArray,
    upper: NDArray,
) -> int:
    """Fill `hops`, tighten the bounds, and return the source's 90% eccentricity."""
    count = len(hops)
    queue[0], hops[source], end = source, 0, np.uint64(1)
    for head in range(count):
        cell = queue[head]
        onward = np.uint32(hops[cell] + 1)
        for entry in range(offsets[cell], offsets[cell + np.uint32(1)]):
            other = neighbours[entry]
            held = hops[other]
            queue[end], hops[other] = other, min(np.uint32(held), onward)
            end += np.uint64(held < 0)
    farthest = hops[queue[count - 1]]
    for cell in range(count):
        lower[cell] = max(lower[cell], hops[cell], farthest - hops[cell])
        upper[cell] = min(upper[cell], farthest + hops[cell])
    return hops[queue[(9 * (count - 1) + 9) // 10]]
