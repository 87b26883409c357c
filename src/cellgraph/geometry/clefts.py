"""The clefts of an outline.

A bud is the stretch of outline between two clefts. A cleft's flanks are where one straight line touches the
buds on either side of it, and its centre is the point furthest in from that line.
"""

import math
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import pairwise

import numpy as np
import pandas as pd
import shapely
from numpy.typing import ArrayLike, NDArray

from cellgraph.core import InputError
from cellgraph.geometry.rings import as_complex, mask_ring, ring_area, smoothed

WIDEST_ANGLE = 165.0
"""In degrees. A wider dent is a bend of the outline."""
LEAST_DEPTH = 0.05
"""As a share of the radius of a disc with the outline's area."""
LEAST_PIXELS = 2.5
COLUMNS = ("x", "y", "left_x", "left_y", "right_x", "right_y", "depth", "angle")

# Jitter is smoothed down to this share of the radius.
_HARMLESS_JITTER = 0.003


@dataclass(frozen=True)
class Cleft:
    """The centre and the flanks before and after it are rows of a ring. `angle` is in degrees."""

    left: int
    centre: int
    right: int
    depth: float
    angle: float

    def scaled(self, factor: float) -> Cleft:
        return replace(self, depth=self.depth * factor)


def find_clefts(
    outline: ArrayLike, *, min_depth: float | None = None, pixel_size: float = 1.0
) -> pd.DataFrame:
    """A row per cleft: its centre `x`, `y`, its two flanks, its `depth` and its spanning `angle` in degrees.

    `outline` is (n, 2) points in order around a shape, or a 2D mask, whose largest piece is taken. Both are
    scaled by `pixel_size`. By default `min_depth` is 5% of the radius of a disc of the same area.

    >>> notched = [[0, 0], [8, 0], [8, 8], [6, 8], [4, 6], [2, 8], [0, 8]]
    >>> find_clefts(notched)[["x", "y", "depth"]].values.tolist()
    [[4.0, 6.0, 2.0]]
    """
    if not (pixel_size > 0 and (min_depth is None or min_depth > 0)):
        raise InputError("min_depth and pixel_size must be above 0.")
    ring, finest = _as_ring(np.asarray(outline))
    ring = ring * pixel_size
    radius = math.sqrt(ring_area(ring) / math.pi)
    ring = _without_jitter(ring, radius)
    return cleft_table(ring, ring_clefts(ring, min_depth or max(LEAST_DEPTH * radius, finest * pixel_size)))


def cleft_table(ring: NDArray, clefts: list[Cleft]) -> pd.DataFrame:
    rows = [[*ring[[one.centre, one.left, one.right]].ravel(), one.depth, one.angle] for one in clefts]
    return pd.DataFrame(np.reshape(rows, (-1, len(COLUMNS))), columns=list(COLUMNS))


def cleft_summary(clefts: list[Cleft]) -> dict[str, float]:
    """An outline without clefts is one bud, and has no depth or angle."""
    depths, angles = np.transpose([(one.depth, one.angle) for one in clefts] or [(np.nan, np.nan)])
    return {
        "buds": max(len(clefts), 1),
        "clefts": len(clefts),
        "mean_cleft_depth": float(depths.mean()),
        "max_cleft_depth": float(depths.max()),
        "mean_cleft_angle": float(angles.mean()),
    }


def ring_clefts(ring: NDArray, min_depth: float) -> list[Cleft]:
    """The clefts of a ring, in its order."""
    count = len(ring)
    # With its row as z, each point can be traced through shapely.
    twice = np.column_stack([np.tile(ring - ring[0], (2, 1)), np.arange(2 * count)])
    corners = np.sort(_hull(twice[:count]))
    ends = np.append(corners, corners[0] + count)
    found = [
        Cleft(one.left % count, one.centre % count, one.right % count, one.depth, one.angle)
        for first, last in pairwise(ends.tolist())
        if last - first > 1
        for one in _clefts_in_bay(twice, first, last, min_depth)
    ]
    return sorted(found, key=lambda one: one.centre)


def _clefts_in_bay(chain: NDArray, first: int, last: int, min_depth: float) -> list[Cleft]:
    """Each inward corner under one side of the convex hull, unless it is too shallow or the same as the next."""
    inward = _inward(chain, first, last)
    if inward.max() < min_depth:
        return []
    line = shapely.simplify(
        shapely.linestrings(chain[first : last + 1]), min_depth / 2, preserve_topology=False
    )
    corners = shapely.get_coordinates(line, include_z=True)
    sides = np.diff(as_complex(corners))
    centres = corners[1:-1, 2][(sides[:-1].conj() * sides[1:]).imag < 0].astype(int).tolist()
    measured = cache(partial(_cleft_between, chain))
    while centres:
        twins = (pair for pair in pairwise(centres) if -_inward(chain, *pair).min() < min_depth / 2)
        if pair := next(twins, None):
            centres.remove(min(pair, key=lambda centre: inward[centre - first]))
            continue
        bounds = [first, *centres, last]
        clefts = list(map(measured, bounds, centres, bounds[2:], strict=False))
        weak = [
            place for place, one in enumerate(clefts) if one.depth < min_depth or one.angle > WIDEST_ANGLE
        ]
        if not weak:
            return clefts
        del centres[min(weak, key=lambda place: clefts[place].depth)]
    return []


def _cleft_between(chain: NDArray, before: int, near: int, after: int) -> Cleft:
    corners = _hull(chain[before : after + 1])
    bridges = np.flatnonzero((corners < near) & (np.roll(corners, -1) > near))
    if not len(bridges):
        return Cleft(near, near, near, 0.0, 180.0)
    left, right = int(corners[bridges[0]]), int(np.roll(corners, -1)[bridges[0]])
    inward = _inward(chain, left, right)
    # The middle of a flat bottom.
    deepest = np.flatnonzero(inward >= inward.max() * (1 - 1e-9))
    centre = left + int(deepest[len(deepest) // 2])
    to_left, to_right = as_complex(chain[[left, right]] - chain[centre])
    angle = abs(float(np.angle(to_left * to_right.conj(), deg=True)))
    return Cleft(left, centre, right, float(inward.max()), angle)


def _hull(chain: NDArray) -> NDArray[np.intp]:
    """The rows of the convex hull's corners, with the inside on the left."""
    hull = shapely.orient_polygons(shapely.convex_hull(shapely.linestrings(chain)))
    return shapely.get_coordinates(hull, include_z=True)[:-1, 2].astype(np.intp)


def _inward(chain: NDArray, first: int, last: int) -> NDArray:
    """How far each point from `first` to `last` lies to the left of the line between these two."""
    places = as_complex(chain[first : last + 1] - chain[first])
    return (places * places[-1].conj()).imag / max(abs(places[-1]), 1e-300)


def _as_ring(outline: NDArray) -> tuple[NDArray, float]:
    """The ring, and the least depth that can be told from its pixels."""
    if outline.ndim != 2 or outline.dtype.kind not in "biuf" or not np.isfinite(outline).all():
        raise InputError("An outline is an (n, 2) array of x and y, or a 2D mask, with no missing value.")
    is_mask = outline.shape[1] != 2
    ring = mask_ring(outline) if is_mask else outline[(outline != np.roll(outline, 1, axis=0)).any(axis=1)]
    if ring is None or len(ring) < 3 or not (area := ring_area(ring.astype(float))):
        raise InputError("The outline encloses no area.")
    return ring[:: 1 if area > 0 else -1].astype(float), LEAST_PIXELS * is_mask


def _without_jitter(ring: NDArray, radius: float) -> NDArray:
    """Jitter from point to point would pass for small clefts and deepen the true ones."""
    # Fourth differences all but vanish on a smooth curve, and have 70 times the variance of jitter.
    jitter = np.median(np.abs(np.diff(as_complex(np.tile(ring, (2, 1))), 4))) / (0.6745 * math.sqrt(70))
    sigma = min((jitter / (_HARMLESS_JITTER * radius)) ** 2 / 3.5, (len(ring) - 50) / 100)
    once = smoothed(ring, sigma)
    # Adding back what a second blur would take away keeps the bends from being cut short.
    return 2 * once - smoothed(once, sigma)
