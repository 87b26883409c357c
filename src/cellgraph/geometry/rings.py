"""The outer boundary of one piece of tissue as a ring: (n, 2) points in order, with the inside on the left."""

import math

import numpy as np
import shapely
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import Delaunay, QhullError

AREA_PER_CELL = math.sqrt(3) / 2
"""Of closely packed cells, in squared cell diameters."""
EDGE_MARGIN = AREA_PER_CELL / 2
"""From the outer cells' centres to the boundary, in cell diameters: half the distance between two rows."""

_MOST_TRACED_PIXELS = 2**21


def as_complex(points: NDArray) -> NDArray[np.complex128]:
    return points[..., 0] + 1j * points[..., 1]


def as_points(places: NDArray) -> NDArray[np.float64]:
    return np.stack([places.real, places.imag], axis=-1)


def ring_area(ring: NDArray) -> float:
    """Negative where the inside is on the right.

    >>> ring_area(np.array([[0, 0], [3, 0], [3, 2], [0, 2]]))
    6.0
    """
    places = as_complex(ring - ring[0])
    return float((places.conj() * np.roll(places, -1)).imag.sum() / 2)


def resampled(ring: NDArray, step: float) -> NDArray[np.float64]:
    """The ring at even steps of about this length, with the inside on the left."""
    closed = as_complex(np.vstack([ring, ring[:1]]))[:: 1 if ring_area(ring) > 0 else -1]
    along = np.concatenate([[0], np.abs(np.diff(closed)).cumsum()])
    count = max(8, round(along[-1] / step))
    return as_points(np.interp(np.linspace(0, along[-1], count, endpoint=False), along, closed))


def smoothed(ring: NDArray, sigma: float) -> NDArray[np.float64]:
    """The ring blurred over `sigma` of its points."""
    return ndimage.gaussian_filter1d(ring, sigma, axis=0, mode="wrap") if sigma > 0.1 else ring


def level_ring(values: NDArray, level: float) -> NDArray[np.float64] | None:
    """Around the largest area above `level`, as column and row. The array's rim must lie below it."""
    from contourpy import contour_generator

    rings = contour_generator(z=values).lines(level)
    return max(map(np.asarray, rings), key=ring_area)[:-1] if rings else None


def mask_ring(mask: NDArray, spacing: tuple[float, ...] = (1.0, 1.0)) -> NDArray[np.float64] | None:
    """Around the largest piece of a 2D mask whose pixels are `spacing` apart along (y, x)."""
    rows, columns = (np.flatnonzero(mask.any(axis=axis)) for axis in (1, 0))
    if not len(rows):
        return None
    box = mask[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    stride = math.ceil(math.sqrt(box.size / _MOST_TRACED_PIXELS))
    ring = level_ring(np.pad(box[::stride, ::stride] != 0, 1), 0.5)
    if ring is None:
        return None
    return (smoothed(resampled(ring - 1, 0.5), 0.8) * stride + (columns[0], rows[0])) * spacing[::-1]


def cell_diameter(points: NDArray) -> float:
    """The distance between cells if these were packed evenly at their own density; NaN if they fill no area.

    >>> round(cell_diameter(np.mgrid[:9, :9].reshape(2, -1).T) ** 2 * AREA_PER_CELL, 6)
    1.0
    """
    _, areas, radii = _triangles(points)
    # The largest triangles span clefts, lumens and the bays of the outline.
    inner = areas[radii <= 2.5 * np.median(radii)] if len(radii) else np.array([np.nan])
    return math.sqrt(2 * inner.mean() / AREA_PER_CELL)


def cells_ring(points: NDArray, diameter: float) -> NDArray[np.float64] | None:
    """Around the largest group of cells: what a disc too wide to pass between neighbours cannot reach."""
    corners, _, radii = _triangles(points)
    if not len(corners):
        return None
    # Unevenly spaced cells leave wider gaps that are no clefts.
    usual, wide = np.quantile(radii, [0.5, 0.75])
    kept = corners[radii <= max(0.95 * diameter, usual + 7 * (wide - usual))]
    sides = np.sort(np.concatenate([kept[:, :2], kept[:, 1:], kept[:, ::2]]), axis=1).astype(np.int64)
    keys, counts = np.unique(sides[:, 0] * len(points) + sides[:, 1], return_counts=True)
    outer = shapely.linestrings(points[np.column_stack(np.divmod(keys[counts == 1], len(points)))])
    faces = shapely.get_parts(shapely.polygonize(outer))
    pieces = shapely.get_parts(shapely.union_all(shapely.buffer(faces, EDGE_MARGIN * diameter, quad_segs=3)))
    rings = [shapely.get_coordinates(piece.exterior)[:-1] for piece in pieces]
    largest = max(rings, key=lambda ring: abs(ring_area(ring)))
    return smoothed(resampled(largest, diameter / 4), 1.5)


def _triangles(points: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """The Delaunay triangles' corners, areas and circumscribed radii."""
    try:
        corners = Delaunay(points - points[:1]).simplices
    except QhullError, ValueError:
        corners = np.empty((0, 3), np.intp)
    a, b, c = as_complex(points[corners]).T
    areas, product = np.abs(((b - a).conj() * (c - a)).imag) / 2, np.abs((b - a) * (c - b) * (a - c))
    return corners[areas > 0], areas[areas > 0], product[areas > 0] / (4 * areas[areas > 0])
