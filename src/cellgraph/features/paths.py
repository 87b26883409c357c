"""The per-cell values that come from shortest paths: exact, or estimated for a large component."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cellgraph.features.declare import Subject
from cellgraph.features.eccentricity import Bounds
from cellgraph.features.estimates import refuse_slow_exact
from cellgraph.features.network import Network, network
from cellgraph.features.parallel import spans
from cellgraph.features.sweep import sweep

PATH_VALUES = ("eccentricity", "eccentricity_90", "closeness", "betweenness")
MOST_SOURCES = 512
FEWEST_SOURCES = 128
# A larger component needs fewer sources, since a hop more or less matters less in it.
SOURCES_TIMES_CELLS = 2**25


@dataclass(frozen=True)
class Paths:
    values: NDArray
    """A row for each of `PATH_VALUES`, and a column for each cell of the network."""
    pairs: NDArray
    """How many ordered pairs of cells lie 0, 1, 2 and so on hops apart, up to the diameter."""
    sampled: bool = False
    extremes_exact: bool = True
    """Whether the diameter, the radius and the central cells are certain."""

    @property
    def by_name(self) -> dict[str, NDArray]:
        return dict(zip(PATH_VALUES, self.values, strict=True))


def paths(subject: Subject) -> Paths:
    """The subject's path values. Use it through `subject.once`."""
    graph, settings = subject.once(network), subject.settings
    refuse_slow_exact(graph, settings)
    small = graph.components_up_to(np.inf if settings.exact else settings.estimate_above)
    parts = [exact_paths(graph.part(0, small))] if small else []
    parts += [
        _sampled(graph.part(large, large + 1), settings.seed) for large in range(small, len(graph.sizes))
    ]
    pairs = np.zeros(max(len(part.pairs) for part in parts))
    for part in parts:
        pairs[: len(part.pairs)] += part.pairs
    values = np.hstack([part.values for part in parts])
    return Paths(values, pairs, parts[-1].sampled, all(part.extremes_exact for part in parts))


def exact_paths(graph: Network) -> Paths:
    found = sweep(graph)
    others = np.repeat(np.where(graph.sizes > 1, graph.sizes - 1.0, np.nan), graph.sizes)
    values = [found.eccentricity, found.eccentricity_90, found.hops_from / others, found.dependency / 2]
    return Paths(np.array(values), found.pairs)


def _sampled(component: Network, seed: int) -> Paths:
    """One source is drawn from each of many equal patches, so every cell is equally likely to be one."""
    graph, count = component.compact, len(component)
    wanted = int(np.clip(SOURCES_TIMES_CELLS // count, FEWEST_SOURCES, MOST_SOURCES))
    first, last = np.transpose(spans(count, 1 << (wanted.bit_length() - 1)))
    sources = np.random.default_rng(seed).integers(first, last, len(first))
    found, weight = sweep(graph, sources), count / len(sources)

    bounds = Bounds(graph)
    bounds.add_rim(sources, found.eccentricity)
    extremes_exact = bounds.settle_extremes()
    bounds.lower[sources] = found.eccentricity

    # The sources' exact values are carried to the other cells along two things known for every cell.
    known: NDArray = np.column_stack([np.ones(count), found.hops_to / len(sources), bounds.lower])
    exact = np.column_stack([found.eccentricity_90, found.hops_from / (count - 1)])
    trend = known @ np.linalg.lstsq(known[sources], exact)[0]
    guess = trend + np.repeat(exact - trend[sources], last - first, axis=0)
    eccentricity_90 = bounds.refine_90(trend[:, 0], guess[:, 0], sources, found.eccentricity_90)

    values = np.empty((len(PATH_VALUES), count))
    values[:, graph.rows] = [bounds.lower, eccentricity_90, guess[:, 1], found.dependency * weight / 2]
    pairs = np.pad(found.pairs * weight, (0, int(bounds.lower.max()) + 1 - len(found.pairs)))
    return Paths(values, pairs, sampled=True, extremes_exact=extremes_exact)
