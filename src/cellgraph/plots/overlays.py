"""Cells, edges and outlines drawn straight into pixels, which is many times quicker than a figure."""

import math

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from cellgraph.core import ALL, Tissue
from cellgraph.plots.pictures import Backdrop

OUTLINE_COLOURS = np.array([[0, 0, 0, 0], [255, 225, 60, 210], [90, 230, 255, 255]], np.uint8)
"""RGBA of nothing, a nucleus's outline and a compartment's."""

PAPER = 247
MOST_EDGES_DRAWN = 40_000


def outlines(tissue: Tissue, longest: int) -> NDArray[np.uint8] | None:
    """Rows of `OUTLINE_COLOURS` over the image. Nuclei are left out where that would reduce them to specks."""
    if tissue.image is None:
        return None
    full = tissue.image.shape[-2:]
    step = math.ceil(max(full) / longest)
    shape = [math.ceil(size / step) for size in full]
    masks = [mask for name, mask in tissue.masks.items() if name != ALL] or list(tissue.masks.values())
    nuclei = [tissue.labels] if tissue.labels is not None and step <= 2 else []
    borders = [_border(regions, shape) * np.uint8(1) for regions in nuclei]
    borders += [_border(regions, shape) * np.uint8(2) for regions in masks]
    return np.maximum.reduce(borders) if borders else None


def _border(regions: NDArray, shape: list[int]) -> NDArray[np.bool_]:
    """The inner edge of each region, seen along z and resampled to this shape."""
    rows, columns = (
        ((np.arange(new) + 0.5) * old / new).astype(int)
        for new, old in zip(shape, regions.shape[-2:], strict=True)
    )
    flat = np.asarray(regions).take(rows, axis=-2).take(columns, axis=-1)
    flat = flat.max(axis=0) if flat.ndim == 3 else flat
    padded = np.pad(flat, 1, mode="edge")
    beside = padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]
    return np.logical_or.reduce([flat > other for other in beside])


def blank_backdrop(points: NDArray) -> Backdrop:
    """Plain paper round these points."""
    low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else np.zeros((2, 2))
    margin = 0.03 * float((high - low).max()) or 1.0
    (left, top), (right, bottom) = (low - margin).tolist(), (high + margin).tolist()
    return Backdrop(np.full((1, 1, 3), PAPER, np.uint8), (left, right, bottom, top))


def thumbnail(
    ground: Backdrop, points: NDArray, colours: NDArray, edges: NDArray, longest: int
) -> NDArray[np.uint8]:
    """A small picture of coloured (x, y) points and their edges over a backdrop."""
    left, right, bottom, top = ground.extent
    # Drawing at twice the size and reducing smooths the marks.
    scale = 2 * longest / max(right - left, bottom - top)
    size = np.maximum(np.rint([scale * (right - left), scale * (bottom - top)]).astype(int), 2)
    pixels = np.array(
        PIL.Image.fromarray(ground.rgb).resize(tuple(size.tolist()), PIL.Image.Resampling.BILINEAR)
    )
    if not ground.light:
        pixels -= pixels // 3
    places = (points - (left, top)) * scale

    def paint(where: NDArray, colour: NDArray | int) -> None:
        x, y = np.clip(where.astype(int), 0, size - 1).T
        pixels[y, x] = colour

    if 0 < len(edges) <= MOST_EDGES_DRAWN:
        start, run = places[edges[:, 0]], places[edges[:, 1]] - places[edges[:, 0]]
        dabs = np.minimum(np.abs(run).max(axis=1), 2e6 / len(edges)).astype(int) + 1
        edge = np.repeat(np.arange(len(edges)), dabs)
        along = (np.arange(len(edge)) - (np.cumsum(dabs) - dabs)[edge]) / dabs[edge]
        paint(start[edge] + along[:, np.newaxis] * run[edge], 40 if ground.light else 255)
    radius = float(np.clip(0.17 * np.sqrt(size.prod() / max(len(points), 1)), 1, 5))
    reach = np.arange(-int(radius), int(radius) + 1)
    for nudge in (np.array([x, y]) for x in reach for y in reach if math.hypot(x, y) <= radius):
        paint(places + nudge, colours)
    return np.asarray(PIL.Image.fromarray(pixels).reduce(2))
