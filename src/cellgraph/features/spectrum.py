"""The parts of a graph's two spectra that the features need, by the cheapest way that is accurate."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cellgraph.features.chebyshev import leading_eigenvalues, spectral_moments
from cellgraph.features.declare import Subject
from cellgraph.features.eigenvalues import all_eigenvalues
from cellgraph.features.estimates import refuse_slow_exact
from cellgraph.features.inertia import eigenvalues_below, largest_block
from cellgraph.features.lanes import LANES
from cellgraph.features.network import Network, network
from cellgraph.features.parallel import in_parallel
from cellgraph.features.summaries import slope
from cellgraph.settings.features import ALWAYS_EXACT

TOLERANCE = 1e-8
LEADING = 20
LARGEST_DENSE_ADJACENCY = 200
# Where an iteration does not suit a graph, a component up to this size is solved in full instead.
LARGEST_FALLBACK = 4000
PROBES_TIMES_EIGENVALUES = 2**17
MOST_PROBES_TIMES_CELLS = 2**23
MOMENT_COUNTS = (128, 256, 512, 1024)
SETTLED = 2e-3
GRID = 8192


@dataclass(frozen=True)
class Laplacian:
    """Of the normalised Laplacian's eigenvalues: how many are 1 and 2, and the slopes below and above 1."""

    ones: int
    twos: int
    slopes: tuple[float, float]
    slopes_exact: bool = True
    ones_exact: bool = True


def adjacency_leaders(subject: Subject) -> tuple[NDArray, bool]:
    """The 20 largest adjacency eigenvalues, from the largest, and whether they are exact."""
    graph = subject.once(network)
    refuse_slow_exact(graph, subject.settings)
    small = graph.components_up_to(LARGEST_DENSE_ADJACENCY)
    values, exact = np.zeros(0), True
    if small < len(graph.sizes):
        large = graph.part(small, len(graph.sizes))
        values, exact = leading_eigenvalues(large, LEADING)
        if not exact and (subject.settings.exact or graph.sizes[-1] <= LARGEST_FALLBACK):
            values, exact = all_eigenvalues(large, normalised=False), True
    # A component of s cells has no eigenvalue above s - 1.
    skipped = min(small, graph.components_up_to(np.sort(values)[-LEADING] if len(values) else 0))
    values = np.concatenate([values, all_eigenvalues(graph.part(skipped, small), normalised=False)])
    return np.sort(values)[::-1][:LEADING], exact


def laplacian(subject: Subject) -> Laplacian:
    graph, settings = subject.once(network), subject.settings
    refuse_slow_exact(graph, settings)
    small = graph.components_up_to(np.inf if settings.exact else ALWAYS_EXACT)
    values = 1 - all_eigenvalues(graph.part(graph.components_up_to(1), small), normalised=True)
    if small < len(graph.sizes):
        large = graph.part(small, len(graph.sizes))
        estimate, settled = _with_moments(values, large.compact, _bipartite(large), settings.seed)
        if settled or graph.sizes[-1] > LARGEST_FALLBACK:
            return estimate
        values = np.concatenate([values, 1 - all_eigenvalues(large, normalised=True)])
    lower, upper = (slope(np.arange(len(side)), side) for side in _sides(values))
    return Laplacian(_equal(values, 1), _equal(values, 2), (lower, upper))


def _equal(values: NDArray, value: float) -> int:
    return int((abs(values - value) <= TOLERANCE).sum())


def _sides(values: NDArray) -> list[NDArray]:
    return [np.sort(values[(values > low + TOLERANCE) & (values < low + 1 - TOLERANCE)]) for low in (0, 1)]


def _bipartite(graph: Network) -> int:
    """How many components are bipartite. In breadth-first order, a cell's first neighbour is its parent."""
    parent = graph.neighbours[graph.offsets[:-1]]
    parent[graph.starts[:-1]] = graph.starts[:-1]
    odd = parent != np.arange(len(graph))
    while (parent[parent] != parent).any():
        odd, parent = odd ^ odd[parent], parent[parent]
    clashes = np.repeat(odd, graph.degrees) == odd[graph.neighbours]
    return int((~np.logical_or.reduceat(clashes, graph.offsets[graph.starts[:-1]].astype(np.intp))).sum())


def _with_moments(known: NDArray, graph: Network, twos: int, seed: int) -> tuple[Laplacian, bool]:
    """Join the small components' eigenvalues with counts and moments of the large components'."""
    cells, zeros, block = len(graph), len(graph.sizes), largest_block(graph)
    above_one, from_one = in_parallel(
        lambda value: eigenvalues_below(graph, value, block), (-TOLERANCE, TOLERANCE), steps=1e3 * cells
    )
    ones, counts = from_one - above_one, (cells - from_one - zeros, above_one - twos)
    fewest = min((count for count in counts if count), default=cells)
    probes = min(PROBES_TIMES_EIGENVALUES / fewest, MOST_PROBES_TIMES_CELLS / cells, cells)
    for count in MOMENT_COUNTS:
        moments = spectral_moments(graph, count, LANES * int(np.ceil(probes / LANES)), seed)
        orders = np.arange(count + 1)
        moments -= zeros + ones * np.cos(orders * np.pi / 2) + twos * np.cos(orders * np.pi)
        slopes, coarser = (_slopes(known, some, counts) for some in (moments, moments[: count // 2 + 1]))
        if settled := np.allclose(slopes, coarser, rtol=SETTLED, atol=0, equal_nan=True):
            break
    ones, twos = ones + _equal(known, 1), twos + _equal(known, 2)
    return Laplacian(ones, twos, slopes, slopes_exact=False, ones_exact=block == cells), settled


def _slopes(known: NDArray, moments: NDArray, counts: tuple[int, int]) -> tuple[float, float]:
    """With N(x) of K eigenvalues under x, their slope against rank is 6 ∫ N (K - N) dx / (K (K² - 1))."""
    angles = np.arange(GRID + 1) * np.pi / GRID
    series = np.concatenate([[0], moments[1:] / np.arange(1, len(moments))])
    under = (moments[0] * angles - 2 * np.fft.rfft(series, 2 * GRID).imag) / np.pi
    slopes = []
    for side, exact in enumerate(_sides(known)):
        part = slice(side * GRID // 2, (side + 1) * GRID // 2 + 1)
        x, total = 1 - np.cos(angles[part]), float(counts[side] + len(exact))
        below = exact.searchsorted(x) + (under[part] - side * counts[0] if counts[side] else 0)
        area = np.trapezoid(below * (total - below), x)
        slopes.append(6 * area / (total * (total**2 - 1)) if total > 1 else np.nan)
    return slopes[0], slopes[1]
