"""The Delaunay graph and its two classical subgraphs, the Gabriel graph and the minimum spanning tree."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from cellgraph.core.cells import Cells
from cellgraph.core.graph import CellGraph, Rule, symmetric_adjacency
from cellgraph.geometry.neighbours import SLACK
from cellgraph.geometry.triangulation import Triangulation, triangulate
from cellgraph.graphs.limits import length_limit, refuse_dense, require_cells
from cellgraph.graphs.radius import spacing_multiple


def delaunay_graph(cells: Cells, max_length: float | str | None = None) -> CellGraph:
    """Link cells whose Voronoi regions touch, unless they are over `max_length` apart.

    The default limit keeps edges from crossing a lumen or the gap between two pieces of tissue;
    "none" or infinity lifts it. Coinciding cells are linked, and share their neighbours.

    >>> delaunay_graph(Cells([[0, 0], [2, 0], [1, 0]])).edges.tolist()
    [[0, 2], [1, 2]]
    """
    found = _triangulate(cells)
    limit = length_limit(default_max_length([cells]) if max_length is None else max_length)
    return _among_cells(cells, found, found.edges[found.lengths <= limit * SLACK], _rule("delaunay", limit))


def gabriel_graph(cells: Cells, max_length: float | str | None = None) -> CellGraph:
    """Link two cells if no other lies in or on the ball that has them at its poles."""
    found, limit = _triangulate(cells), length_limit(max_length)
    rows = found.gabriel()
    edges = found.edges[rows[found.lengths[rows] <= limit * SLACK]]
    return _among_cells(cells, found, edges, _rule("gabriel", limit))


def mst_graph(cells: Cells, max_length: float | str | None = None) -> CellGraph:
    """The shortest tree that joins all cells; with `max_length`, the forest left without longer edges."""
    found, limit = _triangulate(cells), length_limit(max_length)
    rows = found.spanning_tree()
    by_site = np.argsort(found.site_of, kind="stable")
    twin = np.diff(found.site_of[by_site], prepend=-1) == 0
    between_sites = by_site[~twin][found.edges[rows[found.lengths[rows] <= limit * SLACK]]]
    within_sites = np.column_stack([by_site[np.flatnonzero(twin) - 1], by_site[twin]])
    edges = cells.order[np.concatenate([between_sites, within_sites])]
    return CellGraph.from_edges(cells, edges, _rule("mst", limit))


def default_max_length(samples: Iterable[Cells]) -> float:
    """Four times the median distance to the second nearest cell: about three cell spacings."""
    return spacing_multiple(samples, neighbour=2, times=4)


def _triangulate(cells: Cells) -> Triangulation:
    require_cells(cells)
    return triangulate(cells.points[cells.order])


def _rule(name: str, limit: float) -> Rule:
    return Rule(name, {"max_length": limit} if limit < math.inf else {})


def _among_cells(cells: Cells, found: Triangulation, edges: NDArray, rule: Rule) -> CellGraph:
    """The graph that links all cells of the same site, or of two sites that `edges` joins."""
    size, sites = len(cells), len(found.sites)
    if sites == size:
        return CellGraph.from_edges(cells, cells.order[edges], rule)
    twins = np.bincount(found.site_of).astype(float)
    expected = twins[edges].prod(axis=1).sum() + (twins * (twins - 1)).sum() / 2
    cause = f"With up to {twins.max():,.0f} cells at one position, the {rule.name} rule"
    refuse_dense(cells, expected, cause, "Check the coordinate columns.")
    at_site = sparse.csr_array((np.ones(size), (cells.order, found.site_of)), shape=(size, sites))
    linked = at_site @ (symmetric_adjacency(sites, edges) + sparse.eye_array(sites)) @ at_site.T
    return CellGraph.from_edges(cells, np.column_stack(sparse.triu(linked, 1).nonzero()), rule)
