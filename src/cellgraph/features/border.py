"""Which cells lie far enough from the specimen's edge to have all their surroundings in view.

The edge is the convex hull of all the sample's cells, since fields of view, crops and cores are convex.
Holes and clefts inside it are part of the tissue's architecture.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull, QhullError

from cellgraph.features.declare import Subject

FEWEST_INTERIOR = 0.25
# A stack thinner than this many link radii has no interior along z, so only its sides count as edges.
THINNEST_VOLUME = 8
DISTANCES_AT_ONCE = 2**20


def interior(sample: Subject, radii: float = 1) -> NDArray[np.bool_]:
    """For each row of the whole graph, whether it is at least this many link radii from the edge.

    In a sample too small for that, the deepest quarter of the cells counts as interior.
    """
    depth, deepest = sample.once(_depths)
    return depth >= np.fmin(radii * sample.radius, deepest)


def _depths(sample: Subject) -> tuple[NDArray, float]:
    points = sample.points - sample.points.min(axis=0)
    if points.shape[1] == 3 and not points[:, 2].max() >= THINNEST_VOLUME * sample.radius:
        points = points[:, :2]
    depth = np.zeros(len(points))
    try:
        faces = ConvexHull(points).equations
    except QhullError:  # too few cells, or all on a line, so nothing has an inside
        return depth, 0.0
    step = max(1, DISTANCES_AT_ONCE // len(faces))
    for first in range(0, len(points), step):
        outside = faces[:, :-1] @ points[first : first + step].T + faces[:, -1:]
        depth[sample.rows[first : first + step]] = -outside.max(axis=0)
    # Cells of a lattice that lie exactly at the margin must not be split by rounding.
    depth = depth.clip(0)
    return depth + 1e-9 * points.max(), float(np.quantile(depth, 1 - FEWEST_INTERIOR))
