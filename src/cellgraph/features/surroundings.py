"""The per-cell values that depend only on a cell's near surroundings."""

import numpy as np
import pandas as pd
from numba import njit
from numpy.typing import NDArray

from cellgraph.features.declare import Subject
from cellgraph.features.network import network
from cellgraph.features.parallel import in_parallel, spans
from cellgraph.geometry import SLACK, NeighbourGrid

MOMENTS = ("mean", "std", "skewness", "kurtosis")
DISTANCES = ("knn", "physical_knn", "edge_length")
CELLS_PER_TASK = 4000


def surroundings(subject: Subject) -> dict[str, NDArray]:
    """The values by name, in the order of the subject's network."""
    graph, hops = subject.once(network), subject.settings.hops
    count, degree = len(graph), graph.degrees.astype(np.float64)
    links_among = np.zeros(count)
    knn, physical, lengths = distances = np.full((3, len(MOMENTS), count), np.nan)
    reach = hops * subject.radius * SLACK if graph.points.size else np.nan
    if searching := bool(reach >= 0):
        grid = NeighbourGrid(graph.points[:, : subject.cells.ndim], reach or 1.0)
        candidates = (graph.points[grid.order], grid.order, *grid.windows())

    def fill(span: tuple[int, int]) -> None:
        found, marks = np.empty(count + 1), (np.zeros(count, np.int64), np.empty(count + 1, np.uint32))
        _along_links(*graph.lists, graph.points, hops, *span, *marks, found, links_among, knn, lengths)
        if searching:
            _within_reach(*candidates, reach, *span, found, physical)

    list(in_parallel(fill, spans(count, min(32, count // CELLS_PER_TASK)), steps=100 * len(graph.neighbours)))
    clustering = 2 * links_among / np.maximum(degree * (degree - 1), 1)
    return {
        "degree": degree,
        "clustering_c": clustering,
        "clustering_d": 2 * (degree + links_among) / np.maximum(degree * (degree + 1), 1),
        "clustering_e": np.where(degree > 0, clustering, np.nan),
        **{
            f"{name}_{moment}": values
            for name, block in zip(DISTANCES, distances, strict=True)
            for moment, values in zip(MOMENTS, block, strict=True)
        },
        "hybrid_edges": subject.sample.once(_hybrid_edges)[graph.rows],
    }


def moments(values: NDArray) -> NDArray:
    """Mean, standard deviation, skewness and kurtosis, in their population forms.

    >>> moments(np.array([1.0, 3.0]))
    array([2., 1., 0., 1.])
    """
    result = np.full((len(MOMENTS), 1), np.nan)
    _moments(np.ascontiguousarray(values, np.float64), len(values), result, 0)
    return result[:, 0]


def cell_types(sample: Subject) -> pd.Categorical | None:
    """The type of each row of the whole graph."""
    graph = sample.whole
    if graph.cells is not None and (types := graph.cells.cell_type) is not None:
        return types
    return None if graph.node_types is None else pd.Categorical(np.asarray(graph.node_types).astype(str))


def _hybrid_edges(sample: Subject) -> NDArray:
    graph, types = sample.whole, sample.once(cell_types)
    if types is None:
        return np.zeros(len(graph))
    differs = np.repeat(types.codes, graph.degrees) != types.codes[graph.adjacency.indices]
    return np.diff(np.concatenate([[0], differs.cumsum()])[graph.adjacency.indptr]).astype(np.float64)


@njit(cache=True, nogil=True, error_model="numpy")
def _moments(values: NDArray, count: int, result: NDArray, cell: int) -> None:
    if count == 0:
        return
    mean = second = third = fourth = 0.0
    for index in range(count):
        mean += values[index]
    mean /= count
    for index in range(count):
        step = values[index] - mean
        square = step * step
        second, third, fourth = second + square, third + square * step, fourth + square * square
    std = np.sqrt(second / count)
    result[0, cell], result[1, cell] = mean, 0.0
    if std > 1e-9 * mean:
        result[1, cell], result[2, cell] = std, third / (second * std)
        result[3, cell] = fourth / (second * std * std)


@njit(cache=True, nogil=True, error_model="numpy")
def _along_links(
    offsets: NDArray,
    neighbours: NDArray,
    points: NDArray,
    hops: int,
    first: int,
    last: int,
    mark: NDArray,
    queue: NDArray,
    found: NDArray,
    links_among: NDArray,
    knn: NDArray,
    lengths: NDArray,
) -> None:
    """Search a few hops from each cell. `mark` is the search's own number plus the hops to a cell."""
    for cell in range(first, last):
        base = (cell + 1) * (hops + 2)
        queue[0], mark[cell] = cell, base
        start, end, closing = 0, 1, 0
        for level in range(1, max(hops, 2) + 1):
            stop = end
            for place in range(start, stop):
                for entry in range(offsets[queue[place]], offsets[queue[place] + 1]):
                    other = neighbours[entry]
                    held = mark[other]
                    closing += (level == 2) & (held == base + 1)
                    queue[np.uint32(end)], mark[other] = other, base + level if held < base else held
                    end += held < base
            start = stop
            if points.shape[1] and (level == 1 or level == hops):
                for place in range(start, end):
                    other = queue[place]
                    x, y = points[other, 0] - points[cell, 0], points[other, 1] - points[cell, 1]
                    z = points[other, 2] - points[cell, 2]
                    found[place - start] = np.sqrt(x * x + y * y + z * z)
                if level == 1:
                    _moments(found, end - start, lengths, cell)
                if level == hops:
                    _moments(found, end - start, knn, cell)
        links_among[cell] = closing / 2


@njit(cache=True, nogil=True, error_model="numpy")
def _within_reach(
    points: NDArray,
    order: NDArray,
    starts: NDArray,
    stops: NDArray,
    reach: float,
    first: int,
    last: int,
    found: NDArray,
    result: NDArray,
) -> None:
    for cell in range(first, last):
        near = np.int64(0)  # a literal would compile `_moments` a second time
        for run in range(len(starts)):
            for other in range(np.uint32(starts[run, cell]), np.uint32(stops[run, cell])):
                x, y = points[other, 0] - points[cell, 0], points[other, 1] - points[cell, 1]
                z = points[other, 2] - points[cell, 2]
                square = found[np.uint32(near)] = x * x + y * y + z * z
                near += (square <= reach * reach) & (other != cell)
        for index in range(near):
            found[index] = np.sqrt(found[index])
        _moments(found, near, result, order[cell])
