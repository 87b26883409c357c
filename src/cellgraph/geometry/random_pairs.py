"""Draw pairs of points by a chance that falls with distance, without visiting all pairs."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from cellgraph.geometry.neighbours import NeighbourGrid

type Chance = Callable[[NDArray], NDArray]

_DRAWS_AT_ONCE = 2**19
_NEGLIGIBLE = 1e-12
_PROBES = 500_000


def random_pairs(points: NDArray, chance: Chance, scale: float, rng: np.random.Generator) -> NDArray:
    """Each pair, as (m, 2) rows, independently with `chance(distance)`, which must never rise.

    Distances are cut into bands that double from `scale`. Within a band, the draws skip through the
    candidate pairs at the band's highest chance, and are then thinned to each pair's own.
    """
    pairs = [np.empty((0, 2), np.int32)]
    extent = float(np.linalg.norm(np.ptp(points, axis=0))) if len(points) > 1 else -1.0
    inner, outer = -1.0, scale
    while inner < extent:
        highest = float(chance(np.array([np.nextafter(max(inner, 0), np.inf)]))[0] if inner > 0 else 1)
        if highest * len(points) ** 2 < _NEGLIGIBLE:
            break
        for a, b in _candidates(NeighbourGrid(points, outer), highest, rng):
            distance = _distances(points, a, b)
            keep = (
                (inner < distance) & (distance <= outer) & (rng.random(len(a)) * highest < chance(distance))
            )
            pairs.append(np.column_stack([a[keep], b[keep]]))
        inner, outer = outer, 2 * outer
    return np.concatenate(pairs)


def expected_pairs(points: NDArray, chance: Chance) -> float:
    """Roughly how many pairs `random_pairs` would give."""
    count = len(points) * (len(points) - 1) // 2
    if not count:
        return 0.0
    a, step = np.random.default_rng(0).integers([[0], [1]], len(points), (2, min(_PROBES, count)))
    return count * float(chance(_distances(points, a, (a + step) % len(points))).mean())


def _distances(points: NDArray, a: NDArray, b: NDArray) -> NDArray:
    offsets = points.take(a, axis=0) - points.take(b, axis=0)
    return np.sqrt(np.einsum("ij,ij->i", offsets, offsets))


def _candidates(
    grid: NeighbourGrid, share: float, rng: np.random.Generator
) -> Iterator[tuple[NDArray, NDArray]]:
    """A random `share` of the pairs in adjacent bins, reached by geometric skips."""
    for starts, stops in zip(*grid.windows(), strict=True):
        later = np.maximum(starts, np.arange(1, len(starts) + 1))
        ends = np.cumsum(np.maximum(stops - later, 0))
        position, total = -1, int(ends[-1])
        while position < total - 1:
            draws = min(_DRAWS_AT_ONCE, int(1.1 * share * (total - position)) + 8)
            positions = position + np.cumsum(np.minimum(rng.geometric(share, draws), total + 1))
            position, positions = int(positions[-1]), positions[positions < total]
            first = ends.searchsorted(positions, side="right")
            yield grid.order[first], grid.order[stops[first] - (ends[first] - positions)]
