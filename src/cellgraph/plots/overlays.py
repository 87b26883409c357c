"""Cells, edges and outlines drawn straight into pixels, which is many times quicker than a figure."""

import math
from collections.abc import Sequence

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
    flat = _resampled(np.asarray(regions), shape)
    flat = flat.max(axis=0) if flat.ndim == 3 else flat
    border = np.zeros(flat.shape, bool)
    for own, beside in ((np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:])):
        border[own] |= flat[own] > flat[beside]
        border[:, own] |= flat[:, own] > flat[:, beside]
    return border


def _resampled(pixels: NDArray, shape: Sequence[int]) -> NDArray:
    """The nearest pixels along the last two axes."""
    for axis, new in zip((-2, -1), shape, strict=True):
        if new != (old := pixels.shape[axis]):
            pixels = pixels.take(((np.arange(new) + 0.5) * old / new).astype(int), axis=axis)
    return pixels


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
    width, height = (max(2, round(scale * side)) for side in (right - left, bottom - top))
    picture = PIL.Image.fromarray(ground.rgb if ground.light else ground.rgb - ground.rgb // 3)
    picture = picture.reduce(max(1, picture.width // width)).convert("RGBX")
    # A pixel is one 32-bit number here, which is much quicker to set than three bytes.
    pixels = np.array(picture.resize((width, height), PIL.Image.Resampling.NEAREST)).view(np.uint32).ravel()
    x, y = ((points - (left, top)) * scale).T

    def paint(x: NDArray, y: NDArray, rgb: NDArray) -> None:
        places = y.astype(np.int32).clip(0, height - 1) * width + x.astype(np.int32).clip(0, width - 1)
        pixels[places] = np.insert(rgb, 3, 255, axis=-1).view(np.uint32)[..., 0]

    if 0 < len(edges) <= MOST_EDGES_DRAWN:
        first, second = edges.T
        run_x, run_y = x[second] - x[first], y[second] - y[first]
        dabs = np.minimum(np.maximum(abs(run_x), abs(run_y)), 2e6 / len(edges)).astype(int) + 1
        steps = np.arange(dabs.sum()) - (np.cumsum(dabs) - dabs).repeat(dabs)
        paint(
            x[first].repeat(dabs) + steps * (run_x / dabs).repeat(dabs),
            y[first].repeat(dabs) + steps * (run_y / dabs).repeat(dabs),
            np.full(3, 40 if ground.light else 255, np.uint8),
        )
    radius = float(np.clip(0.17 * math.sqrt(width * height / max(len(points), 1)), 1, 5))
    down, across = np.mgrid[-int(radius) : int(radius) + 1, -int(radius) : int(radius) + 1]
    in_dot = np.hypot(across, down) <= radius
    paint(np.add.outer(across[in_dot], x), np.add.outer(down[in_dot], y), colours)
    return np.asarray(
        PIL.Image.frombuffer("RGBX", (width, height), pixels, "raw", "RGBX", 0, 1).reduce(2).convert("RGB")
    )
