"""Which cell types are linked more, or less, than chance would have it."""

import math

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph.core import CellGraph
from cellgraph.features.cell_types import type_codes
from cellgraph.features.declare import Family, Feature, Subject
from cellgraph.features.measuring import whole_sample
from cellgraph.geometry.neighbours import NeighbourGrid
from cellgraph.settings.features import FeatureSettings

FEWEST_CELLS = 30
_WINDOW_SIZE = 16
"""The area or volume of a cell's surroundings, in those of the link radius."""
_FEWEST_EXPECTED = 3


def type_mixing(graph: CellGraph) -> pd.DataFrame:
    """For each pair of types, the `edges` between them against chance.

    `expected` and `z_score` are exact for a random permutation of the types over the sample's cells.
    `enrichment` is edges over expected. A z-score grows with the cell count, so compare samples by
    `mixing`: how often two such cells in the same surroundings are linked, over the median pair's rate.

    >>> import cellgraph as cg
    >>> cells = cg.Cells([[0, 0], [1, 0], [5, 0], [6, 0]], cell_type=list("AABB"))
    >>> type_mixing(cg.radius_graph(cells, 1))[["type_a", "type_b", "edges", "enrichment"]]
      type_a type_b  edges  enrichment
    0      A      A      1         3.0
    1      A      B      0         0.0
    2      B      B      1         3.0
    """
    sample = whole_sample(graph, FeatureSettings())
    graph, (codes, names) = sample.whole, type_codes(sample)
    edges = pair_edges(graph, codes, len(names))
    expected, deviation = _permutation_moments(graph, np.bincount(codes, minlength=len(names)))
    columns = {
        "edges": edges,
        "expected": expected,
        "z_score": _ratio(edges - expected, deviation),
        "enrichment": _ratio(edges, expected),
        "mixing": _local_mixing(sample, codes, edges),
    }
    a, b = np.triu_indices(len(names))
    pairs = {"type_a": np.array(names, object)[a], "type_b": np.array(names, object)[b]}
    return pd.DataFrame(pairs | {name: matrix[a, b] for name, matrix in columns.items()})


def pair_name(first: str, second: str) -> str:
    return f"mixing_{first}_with_{second}"


def pair_edges(graph: CellGraph, codes: NDArray, types: int) -> NDArray[np.int64]:
    """The symmetric matrix of edge counts between types."""
    keys = np.repeat(codes * types, graph.degrees) + codes[graph.adjacency.indices]
    return _unordered(np.bincount(keys, minlength=types**2).reshape(types, types))


def assortativity(edges: NDArray) -> float:
    """Newman's coefficient, from the edge counts between types."""
    ends = (edges + np.diag(edges.diagonal())).astype(float)
    total, by_chance = ends.sum(), (ends.sum(axis=0) ** 2).sum()
    return (
        float((total * ends.trace() - by_chance) / (total**2 - by_chance))
        if total**2 > by_chance
        else math.nan
    )


def window_radius(radius: float, ndim: int) -> float:
    """How far a cell's surroundings reach: 4 link radii in 2D, and 2.5 in 3D."""
    return radius * _WINDOW_SIZE ** (1 / ndim)


def _permutation_moments(graph: CellGraph, counts: NDArray) -> tuple[NDArray, NDArray]:
    """The mean and standard deviation of the edge counts: Moran's join counts, without replacement."""
    size, edges, degrees = float(len(graph)), float(graph.edge_count), graph.degrees.astype(float)
    meeting = float(degrees @ (degrees - 1))
    apart = edges * (edges - 1) - meeting
    # Ordered draws of 1 to 4 distinct cells: from each type, and from the sample.
    one, two, three, four = np.cumprod(counts - np.arange(4.0)[:, None], axis=0)
    _, all_two, all_three, all_four = np.maximum(np.cumprod(size - np.arange(4.0)), 1)
    same = np.eye(len(counts), dtype=bool)
    mean = edges * np.where(same, two, 2 * np.outer(one, one)) / all_two
    square = mean + meeting * np.where(same, three, np.outer(one, two) + np.outer(two, one)) / all_three
    square += apart * np.where(same, four, 4 * np.outer(two, two)) / all_four
    variance = square - mean**2
    return mean, np.sqrt(np.where(variance > 1e-13 * square, variance, 0))


def _local_mixing(sample: Subject, codes: NDArray, edges: NDArray) -> NDArray:
    """Edges per pair of cells in the same surroundings, over the median of that among the pairs of types.

    Thinning a type at random removes the same share of its edges and of its pairs, and the specimen's
    border takes the same share from every pair of types. A pooled rate would follow the composition.
    """
    graph, radius = sample.whole, sample.radius
    if graph.cells is None or not (graph.edge_count and radius > 0):
        return np.full(edges.shape, np.nan)
    reach = window_radius(radius, 2 + bool(np.ptp(graph.cells.points[:, 2:], axis=0).any()))
    crowded = 8 * _WINDOW_SIZE * max(graph.degrees.mean(), 8)
    # Only a rule with a long tail of edges has surroundings this crowded; they would take in all pairs.
    while (grid := NeighbourGrid(graph.cells.points, reach)).mean_degree() > crowded and reach > radius / 1e3:
        reach /= 2
    pairs = _unordered(grid.label_counts(codes, len(edges)))
    common = np.bincount(codes, minlength=len(edges)) >= FEWEST_CELLS
    enough = np.outer(common, common) & (pairs >= _FEWEST_EXPECTED * _WINDOW_SIZE)
    rates = np.where(enough, _ratio(edges, pairs), np.nan)
    known = rates[np.triu(enough)]
    return _ratio(rates, np.median(known) if len(known) > 1 else 0)


def _unordered(ordered_pairs: NDArray) -> NDArray:
    return ordered_pairs - np.diag(ordered_pairs.diagonal() // 2)


def _ratio(above: NDArray, below: NDArray | float) -> NDArray:
    return above / np.where(below > 0, below, np.nan)


def _compute(sample: Subject) -> dict[str, float]:
    codes, names = type_codes(sample)
    common = np.flatnonzero(np.bincount(codes) >= FEWEST_CELLS)
    if len(common) < 2:
        return {}
    mixing = _local_mixing(sample, codes, pair_edges(sample.whole, codes, len(names)))
    return {pair_name(names[a], names[b]): mixing[a, b] for a in common for b in common[common >= a]}


FAMILY = Family(
    "mixing",
    "Which cell types sit next to which, whatever their numbers.",
    (
        Feature(
            pair_name("{first}", "{second}"),
            "How often nearby {first} and {second} cells are linked; 1 is the typical pair of types.",
        ),
    ),
    _compute,
    needs=("coordinates", "types"),
    whole_only=True,
)
