"""Cells make room for each other inside the boundary. Lengths are in cell diameters."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.spatial import KDTree

from cellgraph.geometry.rings import EDGE_MARGIN
from cellgraph.growth.level_set import GRID_STEP, LevelSet, outward_normals

REACH = 1.15
"""Cells push each other up to this multiple of their mean size."""
SIZES = (0.7, 1.3)
LEAST_DEPTH = 0.15

# The moves of each round and their longest length. The last are short, so that no new neighbour is missed.
_ROUNDS = ((16, 0.15), (14, 0.08), (8, 0.05))
_SKIN = 0.45
_MOBILITY, _MOMENTUM = 0.25, 0.8


def cell_sizes(points: NDArray) -> NDArray[np.float64]:
    """Each cell's own size, from its nearest neighbours. Daughters inherit it, so uneven tissue stays uneven."""
    spacing = KDTree(points).query(points, 4)[0][:, 1:].mean(axis=1)
    sizes = np.clip(spacing / max(spacing.mean(), 1e-12), *SIZES)
    return sizes / np.sqrt(np.mean(sizes**2))


def settled(points: NDArray, sizes: NDArray, boundary: LevelSet, ring: NDArray) -> NDArray[np.float64]:
    """The cells after overlaps have pushed them apart. All end inside `ring`, whose depth `boundary` holds."""
    places = (_taken_in(points, boundary, ring) - boundary.origin) / GRID_STEP
    reaches, speeds = REACH * sizes / (2 * GRID_STEP), np.zeros_like(points)
    for moves, fastest in _ROUNDS:
        within = 2 * np.quantile(reaches, 0.9) + _SKIN / GRID_STEP
        pairs = KDTree(places, balanced_tree=False).query_pairs(within, output_type="ndarray")
        _push(
            places, speeds, reaches, pairs, boundary.depth, np.zeros_like(points), moves, fastest / GRID_STEP
        )
    return _taken_in(places * GRID_STEP + boundary.origin, boundary, ring)


def _taken_in(points: NDArray, boundary: LevelSet, ring: NDArray) -> NDArray[np.float64]:
    outside, moved = np.flatnonzero(boundary.at(points) < LEAST_DEPTH), points.copy()
    if len(outside):
        inner = ring - EDGE_MARGIN * outward_normals(ring)
        inner = inner[boundary.at(inner) > 2 * LEAST_DEPTH]
        nearest = inner[KDTree(inner).query(points[outside])[1]]
        # A trace of where each came from keeps two cells from landing on one spot.
        moved[outside] = nearest + 0.01 * np.tanh(points[outside] - nearest)
    return moved


@njit(cache=True, nogil=True, fastmath=True)
def _push(
    places: NDArray,
    speeds: NDArray,
    reaches: NDArray,
    pairs: NDArray,
    depth: NDArray,
    forces: NDArray,
    moves: int,
    fastest: float,
) -> None:
    """Descend with momentum, which carries pressure across the gland in few moves. Lengths are in pixels."""
    for _ in range(moves):
        for pair in range(len(pairs)):
            i, j = pairs[pair, 0], pairs[pair, 1]
            dx, dy = places[i, 0] - places[j, 0] + 1e-6, places[i, 1] - places[j, 1]
            push = max((reaches[i] + reaches[j]) / math.sqrt(dx * dx + dy * dy + 1e-18) - 1, 0.0)
            forces[i, 0] += push * dx
            forces[i, 1] += push * dy
            forces[j, 0] -= push * dx
            forces[j, 1] -= push * dy
        for i in range(len(places)):
            column = min(max(int(places[i, 0]), 0), depth.shape[1] - 2)
            row = min(max(int(places[i, 1]), 0), depth.shape[0] - 2)
            right, down = places[i, 0] - column, places[i, 1] - row
            corner = depth[row, column]
            slope_x, slope_y = depth[row, column + 1] - corner, depth[row + 1, column] - corner
            # The boundary pushes as the cell's mirror image would.
            push = (
                2 * max(reaches[i] - (corner + right * slope_x + down * slope_y) / GRID_STEP, 0.0) / GRID_STEP
            )
            x = _MOMENTUM * speeds[i, 0] + _MOBILITY * (forces[i, 0] + push * slope_x)
            y = _MOMENTUM * speeds[i, 1] + _MOBILITY * (forces[i, 1] + push * slope_y)
            brake = min(fastest / math.sqrt(x * x + y * y + 1e-18), 1.0)
            speeds[i, 0], speeds[i, 1], forces[i, 0], forces[i, 1] = brake * x, brake * y, 0.0, 0.0
            places[i, 0] += brake * x
            places[i, 1] += brake * y
