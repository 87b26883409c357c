"""Which cells divide, and where their daughters go. Lengths are in cell diameters."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse
from scipy.spatial import KDTree

from cellgraph.geometry.neighbours import NeighbourGrid
from cellgraph.geometry.rings import as_complex, as_points
from cellgraph.growth.level_set import LevelSet, outward_normals

WIDEST_TURN = math.radians(20)
PERIPHERY = 1.0
"""Cells less deep than this are peripheral."""
LOCAL_FEATURES = ("degree", "clustering", "closeness", "betweenness", "edge_length_mean", "edge_length_std")

_DRAWS_PER_CANDIDATE = 4


@dataclass(frozen=True, eq=False)
class Births:
    """Each daughter's parent row and place, and whether the parent was peripheral."""

    parents: NDArray[np.intp]
    places: NDArray[np.float64]
    peripheral: NDArray[np.bool_]


def divide(
    random: np.random.Generator,
    points: NDArray,
    ring: NDArray,
    boundary: LevelSet,
    *,
    rate: float,
    lengths: tuple[float, float],
    candidates: int,
) -> Births:
    """Each cell tries to divide with the chance `rate`. A peripheral one fails if it has no room outside.

    `lengths` are the least distance from a parent to its daughter and the longest edge.
    """
    least, radius = lengths
    parents = np.flatnonzero(random.random(len(points)) < rate)
    peripheral = boundary.at(points[parents]) < PERIPHERY
    if not len(parents):
        return Births(parents, np.empty((0, 2)), peripheral)
    normals = np.angle(as_complex(outward_normals(ring)))[KDTree(ring).query(points[parents])[1]]
    turns, reaches = random.random((2, len(parents), candidates * _DRAWS_PER_CANDIDATE))
    outer = peripheral[:, np.newaxis]
    angles = normals[:, np.newaxis] + (2 * turns - 1) * np.where(outer, WIDEST_TURN, math.pi)
    drawn = points[parents, np.newaxis] + as_points(
        (least + outer * reaches * (radius - least)) * np.exp(1j * angles)
    )
    depth = boundary.at(drawn)
    # Beyond a daughter that has room, the depth goes on falling; across a cleft it rises again.
    beyond = boundary.at(drawn + as_points(np.exp(1j * angles)))
    allowed = np.where(outer, (depth < -0.05) & (beyond < depth - 0.5), depth > 0)
    parent, draw = np.nonzero(allowed & (allowed.cumsum(axis=1) <= candidates))
    unlike = np.full(allowed.shape, np.inf)
    unlike[parent, draw] = _unlikeness(points, radius, parents, parent, drawn[parent, draw])
    born = np.flatnonzero(allowed.any(axis=1))
    return Births(parents[born], drawn[born, unlike[born].argmin(axis=1)], peripheral[born])


def _unlikeness(
    points: NDArray, radius: float, parents: NDArray, parent: NDArray, places: NDArray
) -> NDArray:
    """The squared distance from each candidate's features to its parent's, each in units of its spread."""
    selves = np.concatenate([parents, np.full(len(places), -1)])
    values = local_features(points, radius, np.vstack([points[parents], places]), selves)
    values /= np.maximum(values.std(axis=0), 1e-9)
    return np.square(values[len(parents) :] - values[parent]).sum(axis=1)


def local_features(points: NDArray, radius: float, places: NDArray, selves: NDArray) -> NDArray[np.float64]:
    """The `LOCAL_FEATURES` of a cell at each place, which is the cell in row `selves` or, with -1, a new one.

    Betweenness is taken among the cell's neighbours, and closeness among the cells within two hops.
    """
    graph: sparse.csr_array = NeighbourGrid(points, radius).adjacency()
    most = 2 * int(np.diff(graph.indptr).max()) + 4
    lengths, near = KDTree(points, balanced_tree=False).query(places, most, distance_upper_bound=radius)
    linked = (near < len(points)) & (near != selves[:, np.newaxis])
    values = np.zeros((len(places), len(LOCAL_FEATURES)))
    _links_among_neighbours(graph.indptr, graph.indices, np.where(linked, near, -1), selves, values)
    degree, lengths = np.maximum(values[:, 0], 1), np.where(linked, lengths, 0)
    values[:, 4] = lengths.sum(axis=1) / degree
    values[:, 5] = np.sqrt(np.maximum(np.square(lengths).sum(axis=1) / degree - values[:, 4] ** 2, 0))
    return values


@njit(cache=True, nogil=True)
def _links_among_neighbours(
    starts: NDArray, targets: NDArray, near: NDArray, selves: NDArray, values: NDArray
) -> None:
    """Fill in degree, clustering, closeness and betweenness. `near` lists neighbours, with -1 for none."""
    seen, slot = np.zeros(len(starts), np.int64), np.zeros(len(starts), np.int64)
    linked = np.zeros((near.shape[1], near.shape[1]), np.uint8)
    for cell in range(len(near)):
        degree = second = links = 0
        seen[selves[cell]], slot[selves[cell]] = cell + 1, -1
        for other in near[cell]:
            if other >= 0:
                seen[other], slot[other] = cell + 1, degree
                degree += 1
        linked[:degree, :degree] = 0
        for other in near[cell]:
            for entry in range(starts[other], starts[other + 1] if other >= 0 else 0):
                far = targets[entry]
                if seen[far] != cell + 1:
                    seen[far], slot[far] = cell + 1, -1
                    second += 1
                elif slot[far] >= 0:
                    linked[slot[other], slot[far]] = 1
                    links += 1
        between = 0.0
        for a in range(degree):
            for b in range(a):
                if not linked[a, b]:
                    ways = 1
                    for c in range(degree):
                        ways += linked[a, c] * linked[b, c]
                    between += 1 / ways
        values[cell, 0], values[cell, 1] = degree, links / max(degree * (degree - 1), 1)
        values[cell, 2], values[cell, 3] = (degree + second) / max(degree + 2 * second, 1), between
