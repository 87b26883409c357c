"""Delaunay triangulation that accepts duplicate, collinear and flat points."""

import itertools
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import Delaunay

from cellgraph.geometry.nearest import PointTree

_FLAT = 1e-9


@dataclass(frozen=True, eq=False)
class Triangulation:
    """The simplices among `sites`, the distinct points. `site_of` gives each input point's site.

    `sites` are in the space that the points span, so collinear points have one coordinate.
    `neighbours[s, i]` is the simplex opposite corner i of simplex s, or -1 on the hull.
    """

    sites: NDArray[np.float64]
    site_of: NDArray[np.intp]
    simplices: NDArray[np.int32]
    neighbours: NDArray[np.int32]

    @cached_property
    def edges(self) -> NDArray[np.int64]:
        """Each edge between sites once, the lower site first."""
        corners = itertools.combinations(range(self.simplices.shape[1]), 2)
        ends = [(self.simplices[:, a], self.simplices[:, b]) for a, b in corners]
        keys = np.concatenate([np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b) for a, b in ends])
        keys.sort()
        keys = keys[np.diff(keys, prepend=-1) > 0]
        return np.column_stack([keys >> 32, keys & 0xFFFFFFFF])

    @cached_property
    def lengths(self) -> NDArray[np.float64]:
        return np.linalg.norm(self.sites[self.edges[:, 0]] - self.sites[self.edges[:, 1]], axis=1)

    def spanning_tree(self) -> NDArray[np.intp]:
        """The rows of `edges` that form a minimum spanning tree; of equal edges, the earlier."""
        by_length = np.argsort(self.lengths, kind="stable")
        ranks = np.arange(1.0, len(by_length) + 1)
        size = len(self.sites)
        matrix = sparse.csr_array((ranks, self.edges[by_length].T.astype(np.int32)), shape=(size, size))
        return by_length[minimum_spanning_tree(matrix, overwrite=True).data.astype(np.intp) - 1]

    def gabriel(self) -> NDArray[np.intp]:
        """The rows of `edges` with no third site in or on the ball that has the edge as its diameter."""
        middles = self.sites[self.edges].mean(axis=1)
        third = PointTree(self.sites).query(middles, 3)[0][:, 2]
        return np.flatnonzero(third > self.lengths / 2 * (1 + _FLAT))


def triangulate(points: NDArray) -> Triangulation:
    """Triangulate points that are sorted by their coordinates."""
    new = np.ones(len(points), bool)
    new[1:] = (points[1:] != points[:-1]).any(axis=1)
    sites, site_of = _spanned(points[new]), np.cumsum(new) - 1
    if sites.shape[1] == 1:
        along = np.argsort(sites[:, 0], kind="stable").astype(np.int32)
        path = np.column_stack([along[:-1], along[1:]])
        return Triangulation(sites, site_of, path, np.full_like(path, -1))
    found = Delaunay(sites)
    # Qhull leaves out points that it cannot tell from a neighbour; they share that neighbour's site.
    kept = np.zeros(len(sites), bool)
    kept[found.simplices] = True
    renumbered = np.cumsum(kept, dtype=np.int32) - 1
    if not kept.all():
        renumbered[~kept] = PointTree(sites[kept]).query(sites[~kept])[1][:, 0]
    return Triangulation(sites[kept], renumbered[site_of], renumbered[found.simplices], found.neighbors)


def _spanned(sites: NDArray) -> NDArray:
    """Coordinates about the median, turned onto fewer axes where the sites lie on a line or a plane."""
    if len(sites) < 2:
        return np.zeros((len(sites), 1))
    centred = sites - np.median(sites, axis=0)
    _, spreads, axes = np.linalg.svd(centred - centred[len(sites) // 2], full_matrices=False)
    rounding = 4 * np.spacing(np.abs(sites).max()) * np.sqrt(len(sites))
    rank = max(1, np.count_nonzero(spreads > max(_FLAT * spreads[0], rounding)))
    if rank == sites.shape[1]:
        return centred
    varying = np.ptp(sites, axis=0) > 0
    return centred[:, varying] if varying.sum() == rank else centred @ axes[:rank].T
