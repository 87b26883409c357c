"""Size and form of a mask, or of the shape drawn from cells."""

import math

import numpy as np
import shapely
from numba import njit
from numpy.typing import NDArray

from cellgraph.geometry.discs import disc_outline
from cellgraph.geometry.nearest import PointTree
from cellgraph.geometry.outline import Outline, mask_outline

_COARSEST_LEVEL, _FINEST_LEVEL = 2, 8
_SLABS_TRIED = 5
_MOST_SLABS = 64
_ROUND = 1e-6
# In cell spacings. Squares cut from pancreas, colon and breast need 0.37 to 0.54 to get their true area.
_MARGIN = 0.45
_NEIGHBOURS = 6


def mask_shape(mask: NDArray, spacing: tuple[float, ...] | None = None) -> dict[str, float]:
    """The measures of a mask, all pieces together; in 3D, of its largest section, and its thickness.

    `spacing` is the step along ([z,] y, x). An empty mask has no measures.

    >>> mask_shape(np.ones((10, 40)), (0.5, 0.5))["area"]
    100.0
    """
    spacing = spacing or (1.0,) * mask.ndim
    sections = mask if mask.ndim == 3 else mask[np.newaxis]
    pixels = np.array([np.count_nonzero(section) for section in sections])
    if not pixels.any():
        return {}
    outline = mask_outline(sections[pixels.argmax()], spacing[-2:])
    shape = outline_shape(outline, float(pixels.max()) * spacing[-2] * spacing[-1])
    if mask.ndim == 3:
        shape["thickness"] = float(np.ptp(np.flatnonzero(pixels)) + 1) * spacing[0]
    return shape


def drawn_shape(points: NDArray, radius: float) -> dict[str, float]:
    """The same for discs of `radius` around the points, eroded by half of it.

    In 3D a section is drawn from the points of a slab one radius thick.
    """
    if points.shape[1] == 2:
        return outline_shape(disc_outline(points, radius, radius / 2))
    half_slabs = np.floor((points[:, 2] - points[:, 2].min()) / (radius / 2))
    slabs, counts = np.unique(np.concatenate([half_slabs, half_slabs + 1]), return_counts=True)
    fullest = slabs[np.argsort(-counts, kind="stable")[:_SLABS_TRIED]]
    shapes = [drawn_shape(points[np.abs(half_slabs + 0.5 - slab) < 1, :2], radius) for slab in fullest]
    return max(shapes, key=lambda shape: shape["area"]) | {"thickness": float(np.ptp(points[:, 2])) + radius}


def occupied_size(points: NDArray, radius: float) -> float:
    """The area or volume that cells take up, given their link radius.

    Gaps under six radii wide count as tissue, so that the size hardly follows the cells' density. The edge
    lies about half a cell beyond the outer cells; any other margin would make small specimens seem sparser
    or denser than large ones. Flat 3D points give an area.
    """
    depth = np.ptp(points[:, 2]) if points.shape[1] == 3 else 0
    if depth == 0:
        margin = min(_MARGIN * _spacing(points[:, :2]) or radius, radius)
        outline = disc_outline(points[:, :2], 3 * radius, 3 * radius - margin)
        return sum(float(np.sum(s[:, 0] * s[:, 3] - s[:, 1] * s[:, 2])) for s in outline.segments) / 2
    count = int(np.clip(depth // radius, 1, _MOST_SLABS))
    slabs = np.minimum((points[:, 2] - points[:, 2].min()) / depth * count, count - 1).astype(int)
    areas = [occupied_size(points[slabs == slab, :2], radius) for slab in np.unique(slabs)]
    return float(sum(areas) * depth / count)


def _spacing(points: NDArray) -> float:
    """The side of the square that a typical cell has to itself, or 0 if the cells are too few to tell."""
    if len(points) <= _NEIGHBOURS:
        return 0.0
    reach = PointTree(points).neighbours(_NEIGHBOURS)[0][:, -1]
    return float(np.median(reach)) * math.sqrt(math.pi / _NEIGHBOURS)


def outline_shape(outline: Outline, exact_area: float | None = None) -> dict[str, float]:
    """Area, perimeter, and the measures of form. Orientation is in degrees from x towards y."""
    hull = shapely.convex_hull(shapely.linestrings(np.concatenate([outline.core, outline.core[:1]])))
    corners = shapely.get_coordinates(hull)
    low = corners.min(axis=0) - outline.rounding
    side = float((corners.max(axis=0) + outline.rounding - low).max())
    level = int(np.clip(math.log2(side / outline.resolution) + 1e-6, _COARSEST_LEVEL, _FINEST_LEVEL))
    sums, boxes = np.zeros(7), np.zeros((2, 2**level, 2**level + 1), np.int32)
    for segments in outline.segments:
        _integrate(segments, low[0], low[1], 2**level / side, sums, boxes)
    perimeter, area, *moments = sums.tolist()
    x, y, xx, yy, xy = (moment / area for moment in moments)
    xx, yy, xy = xx - x * x, yy - y * y, xy - x * y
    spread = math.hypot((xx - yy) / 2, xy)
    major, minor = (xx + yy) / 2 + spread, (xx + yy) / 2 - spread
    hull_perimeter = hull.length * (1 if hull.area else 2)
    hull_area = hull.area + hull_perimeter * outline.rounding + math.pi * outline.rounding**2
    widest = max(np.abs(corners[:, 0] - a + 1j * (corners[:, 1] - b)).max() for a, b in _in_parts(corners))
    return {
        "elongation": math.sqrt(major / minor) if minor > 0 else math.nan,
        "area": exact_area or area,
        "orientation": math.degrees(math.atan2(2 * xy, xx - yy)) / 2 if spread > _ROUND * major else math.nan,
        "eccentricity": math.sqrt(min(2 * spread / major, 1)),
        "perimeter": perimeter,
        "circularity": perimeter**2 / (4 * math.pi * area),
        "solidity": min(area / hull_area, 1.0),
        "fractal_dimension": _box_dimension(boxes, level),
        "feret_diameter": float(widest) + 2 * outline.rounding,
    }


def _in_parts(corners: NDArray, size: int = 256) -> list[NDArray]:
    return [corners[first : first + size].T[..., np.newaxis] for first in range(0, len(corners), size)]


def _box_dimension(boxes: NDArray, level: int) -> float:
    """The slope of the log count of boxes that the shape touches, as their side halves."""
    if level == _COARSEST_LEVEL:
        return math.nan
    touched = ((boxes[0] != 0) | (boxes[1].cumsum(axis=1, dtype=np.int32) != 0))[:, :-1]
    slope = weight = 0.0
    for step in range(level, _COARSEST_LEVEL - 1, -1):
        centred = step - (level + _COARSEST_LEVEL) / 2
        slope, weight = slope + centred * math.log2(np.count_nonzero(touched)), weight + centred**2
        touched = touched[::2] | touched[1::2]
        touched = touched[:, ::2] | touched[:, 1::2]
    return slope / weight


@njit(cache=True, nogil=True)
def _integrate(
    segments: NDArray, left: float, top: float, scale: float, sums: NDArray, boxes: NDArray
) -> None:
    """Add to the perimeter, area and moments by Green's theorem; mark boxes touched, and rows crossed."""
    last = boxes.shape[1] - 1
    for i in range(len(segments)):
        x0, y0, x1, y1 = (
            segments[i, 0] - left,
            segments[i, 1] - top,
            segments[i, 2] - left,
            segments[i, 3] - top,
        )
        cross = x0 * y1 - x1 * y0
        sums[0] += math.sqrt((x1 - x0) ** 2 + (y1 - y0) ** 2)
        sums[1] += cross * 0.5
        sums[2] += cross * (x0 + x1) * (1 / 6)
        sums[3] += cross * (y0 + y1) * (1 / 6)
        sums[4] += cross * (x0 * x0 + x0 * x1 + x1 * x1) * (1 / 12)
        sums[5] += cross * (y0 * y0 + y0 * y1 + y1 * y1) * (1 / 12)
        sums[6] += cross * (x0 * y1 + 2 * x0 * y0 + 2 * x1 * y1 + x1 * y0) * (1 / 24)
        # A step to the inside keeps an outline that runs along a box's side out of the next box.
        x, y = ((x0 + x1) / 2 - (y1 - y0) / 8) * scale, ((y0 + y1) / 2 + (x1 - x0) / 8) * scale
        boxes[0, min(max(int(y), 0), last), min(max(int(x), 0), last)] = 1
        # The odd offset keeps the rows' test lines off the ends of segments, which agree only to rounding.
        row0, row1 = int(y0 * scale + 0.4871), int(y1 * scale + 0.4871)
        for row in range(min(row0, row1), min(max(row0, row1), last + 1)):
            boxes[1, row, min(max(int(x + 0.5), 0), last + 1)] += 1 if row1 > row0 else -1
