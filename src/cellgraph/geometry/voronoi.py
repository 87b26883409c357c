"""The sizes of Voronoi regions and Delaunay simplices, from the triangulation alone."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

from cellgraph.geometry.triangulation import Triangulation

_FLAT = 1e-9


@dataclass(frozen=True)
class Tessellation:
    """Only regions within the points' convex hull count, and simplices whose circumcentre is within it.

    Those at the border are unbounded, or as large as chance makes them. In 3D, areas are volumes and
    perimeters are surface areas.
    """

    region_areas: NDArray
    region_perimeters: NDArray
    region_diameters: NDArray
    simplex_areas: NDArray
    simplex_sides: NDArray


def tessellate(found: Triangulation) -> Tessellation:
    size, ndim = found.sites.shape
    if ndim == 1:
        return Tessellation(*[np.empty(0)] * 5)
    corners = found.sites[found.simplices]
    volumes, centres = _circumcentres(corners)
    solid = volumes > 0  # Flat simplices, as on a lattice, add nothing to any region.
    inside = solid & _within_hull(found, centres)
    closed = np.ones(size, bool)
    closed[found.simplices[solid & ~inside]] = False
    closed[_on_hull(found)] = False
    simplices, corners, centres = found.simplices[inside], corners[inside], centres[inside]
    areas, perimeters, sides = np.zeros(size), np.zeros(size), []
    for a, b in itertools.combinations(range(ndim + 1), 2):
        length = _norm(corners[:, a] - corners[:, b])
        wall = _wall(corners, centres, a, b, length)
        for end in (a, b):
            perimeters += np.bincount(simplices[:, end], wall, size)
            areas += np.bincount(simplices[:, end], wall * length / (2 * ndim), size)
        sides.append(length)
    diameters = _diameters(simplices, centres, size)
    return Tessellation(
        areas[closed], perimeters[closed], diameters[closed], volumes[inside], np.ravel(sides)
    )


def _circumcentres(corners: NDArray) -> tuple[NDArray, NDArray]:
    """Each simplex's volume, or 0 if it is flat, and its circumcentre."""
    spans = corners[:, 1:] - corners[:, :1]
    ndim = spans.shape[1]
    if ndim == 2:
        cofactors = spans[:, ::-1, ::-1] * [[1, -1], [-1, 1]]
    else:
        cofactors = np.cross(np.roll(spans, -1, axis=1), np.roll(spans, -2, axis=1))
    determinant, squares = _dot(spans[:, 0], cofactors[:, 0]), _dot(spans, spans)
    solid = np.abs(determinant) > _FLAT * squares.max(axis=1) ** (ndim / 2)
    offsets = np.einsum("sk,skd->sd", squares, cofactors) / (2 * np.where(solid, determinant, 1))[:, None]
    return solid * np.abs(determinant) / math.factorial(ndim), corners[:, 0] + offsets


def _wall(corners: NDArray, centres: NDArray, a: int, b: int, length: NDArray) -> NDArray:
    """The signed part, within each simplex, of the wall between the regions of corners a and b."""
    middle, along = (corners[:, a] + corners[:, b]) / 2, (corners[:, b] - corners[:, a]) / length[:, None]
    others = [corner for corner in range(corners.shape[1]) if corner not in (a, b)]
    to_centre, wall = centres - middle, np.zeros(len(corners))
    for third, *fourth in itertools.permutations(others):
        across = _unit_across(corners[:, third] - middle, along)
        part = _dot(to_centre, across)
        for corner in fourth:
            part *= _dot(to_centre, _unit_across(corners[:, corner] - middle, along, across)) / 2
        wall += part
    return wall


def _unit_across(vectors: NDArray, *axes: NDArray) -> NDArray:
    for axis in axes:
        vectors = vectors - _dot(vectors, axis)[:, None] * axis
    return vectors / _norm(vectors)[:, None]


def _diameters(simplices: NDArray, centres: NDArray, size: int) -> NDArray:
    """The greatest distance between two corners of each region."""
    by_site = np.argsort(simplices.ravel(), kind="stable")
    site, vertices = simplices.ravel()[by_site], centres[by_site // simplices.shape[1]]
    ends = np.cumsum(np.bincount(site, minlength=size))[site]
    widest, active, shift = np.zeros(len(site)), np.arange(len(site)), 1
    while len(active := active[active + shift < ends[active]]):
        gaps = vertices.take(active, axis=0) - vertices.take(active + shift, axis=0)
        widest[active] = np.maximum(widest[active], _dot(gaps, gaps))
        shift += 1
    diameters = np.zeros(size)
    np.maximum.at(diameters, site, widest)
    return np.sqrt(diameters)


def _on_hull(found: Triangulation) -> NDArray:
    simplex, opposite = np.nonzero(found.neighbours < 0)
    return np.unique(found.simplices[simplex][np.arange(found.simplices.shape[1]) != opposite[:, None]])


def _within_hull(found: Triangulation, points: NDArray) -> NDArray:
    within, slack = np.ones(len(points), bool), _FLAT * np.abs(found.sites).max()
    for *normal, offset in np.unique(ConvexHull(found.sites[_on_hull(found)]).equations, axis=0):
        within &= points @ normal + offset <= slack
    return within


def _dot(a: NDArray, b: NDArray) -> NDArray:
    return np.einsum("...d,...d->...", a, b)


def _norm(vectors: NDArray) -> NDArray:
    return np.sqrt(_dot(vectors, vectors))
