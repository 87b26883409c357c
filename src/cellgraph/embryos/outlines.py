"""The objects of a mask: their principal axes, and whether each is one whole embryo."""

import itertools
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import ndimage

from cellgraph.embryos.masks import Labels, Mask, cut, grown, notches, numbered, solid_objects
from cellgraph.settings.embryos import EmbryoSettings

ON_BORDER = "touches the border"
TOO_SMALL, TOO_LARGE = "too small", "too large"
MISSHAPEN = "not shaped like one embryo"

LEAST_FILL = 0.88
SINGLE_FILL = 0.97
"""An object that fills its ellipse less than this may be embryos that touch."""
MOST_ELONGATION = 4.5
SHORTEST = 12
SIZE_RATIO = 3
"""Embryos in one image differ in area by less than this factor."""
SPECK = 0.02
MOST_OBJECTS, MOST_SPLIT = 2000, 30
# An ellipse has 1% of its area beyond 93.4% of its half-length. Such a cut is steadier than the last pixel.
CAP_AREA, CAP_REACH = 0.01, 0.934


class Outline(NamedTuple):
    """An object, in the mask's pixels. Its axis points right, along (`cos`, `sin`), and y runs down."""

    label: int
    area: float
    x: float
    y: float
    cos: float
    sin: float
    length: float
    width: float
    fill: float
    """Its area over that of the ellipse with the same moments: 1 for an ellipse, and less for all else."""
    taper: float
    """Positive where the end that the axis starts from is the more pointed."""
    bend: float
    """Positive where the upper side is the flatter."""
    end_contact: float
    side_contact: float
    """The largest shares of the frame's short and long sides that it touches."""


def find_outlines(mask: Mask, gap: int, settings: EmbryoSettings) -> tuple[Labels, list[tuple[Outline, str]]]:
    """The labels, and each object larger than a speck with the reason why it is no embryo, or ""."""
    labels, count = solid_objects(mask, gap)
    outlines = _outlines(labels, count)
    for outline in sorted(outlines, key=lambda outline: -outline.area)[:MOST_SPLIT]:
        if _may_be_several(outline, labels.shape, settings):
            count = _split(labels, outline, count, settings)
    if outlines and count > max(outline.label for outline in outlines):
        outlines = _outlines(labels, count)
    faults = [_fault(outline, labels.shape, settings) for outline in outlines]
    sound = sorted(outline.area for outline, fault in zip(outlines, faults, strict=True) if not fault)
    if len(outlines) > 1 and sound:
        # The size of the object that a pixel typically belongs to, which any amount of dust leaves alone.
        usual = sound[np.searchsorted(np.cumsum(sound), sum(sound) / 2)]
        cut = [outline.area for outline, fault in zip(outlines, faults, strict=True) if fault == ON_BORDER]
        least = max(usual / SIZE_RATIO, min(max(cut, default=0) / 5, 0.02 * labels.size))
        faults = [
            fault or (TOO_SMALL if outline.area < least else TOO_LARGE * (outline.area > SIZE_RATIO * usual))
            for outline, fault in zip(outlines, faults, strict=True)
        ]
    return labels, list(zip(outlines, faults, strict=True))


def _outlines(labels: Labels, count: int) -> list[Outline]:
    if count > 1:
        areas = np.bincount(labels.ravel())[1:]
        boxes = ndimage.find_objects(labels)
        wanted = np.flatnonzero(areas >= SPECK * areas.max())[:MOST_OBJECTS]
        places = [(int(place) + 1, boxes[place]) for place in wanted]
    else:
        places = [(1, (slice(0, labels.shape[0]), slice(0, labels.shape[1])))][:count]
    return [
        Outline(label, *_shape(labels, label, rows.start, rows.stop, columns.start, columns.stop))
        for label, (rows, columns) in places
    ]


def _is_cut_out(outline: Outline, shape: tuple[int, ...]) -> bool:
    """Whether the frame was drawn tightly round the object, which then meets it only at a tangent."""
    spans = outline.length > 0.92 * max(shape) and outline.width > 0.85 * min(shape)
    return (
        spans
        and outline.area < 0.92 * shape[0] * shape[1]
        and outline.end_contact < 0.6
        and outline.side_contact < 0.9
    )


def _fault(outline: Outline, shape: tuple[int, ...], settings: EmbryoSettings) -> str:
    share = outline.area / (shape[0] * shape[1])
    if (outline.end_contact or outline.side_contact) and not _is_cut_out(outline, shape):
        return ON_BORDER
    if share < settings.min_area or outline.length < SHORTEST:
        return TOO_SMALL
    if share > settings.max_area:
        return TOO_LARGE
    elongated = settings.min_elongation <= outline.length / outline.width <= MOST_ELONGATION
    return "" if elongated and outline.fill >= LEAST_FILL else MISSHAPEN


def _may_be_several(outline: Outline, shape: tuple[int, ...], settings: EmbryoSettings) -> bool:
    fault = _fault(outline, shape, settings)
    if not fault:
        return outline.fill < SINGLE_FILL and not _is_cut_out(outline, shape)
    return fault != TOO_SMALL and outline.length > SHORTEST


def _split(labels: Labels, outline: Outline, count: int, settings: EmbryoSettings) -> int:
    """Cut well-shaped embryos off an object, from notch to notch. Returns the new highest label."""
    while True:
        inside = labels == outline.label
        freed = []
        for start, end in itertools.combinations(notches(inside), 2):
            pieces, parts = numbered(cut(inside, start, end), False)
            whole = _outlines(pieces, parts)
            freed += [
                (piece.fill, pieces == piece.label)
                for piece in whole
                if len(whole) > 1 and piece.fill >= SINGLE_FILL and not _fault(piece, labels.shape, settings)
            ]
        if not freed:
            return count
        count += 1
        best = max(freed, key=lambda piece: piece[0])[1]
        labels[grown(best, 1) & inside] = count
        # What is left may have crumbs along the cut.
        rest, _ = solid_objects(labels == outline.label, 0)
        labels[(labels == outline.label) & (rest == 0)] = 0
        if not rest.any():
            return count


@njit(cache=True, nogil=True, error_model="numpy")
def _shape(labels: Labels, label: int, top: int, bottom: int, left: int, right: int) -> tuple[float, ...]:
    """The fields of an Outline after its label, from the object's pixels in this box."""
    height, width = labels.shape
    n = sx = sy = sxx = sxy = syy = upper = lower = first = last = 0
    for y in range(top, bottom):
        for x in range(left, right):
            hit = int(labels[np.uint64(y), np.uint64(x)] == label)
            n, sx, sy = n + hit, sx + hit * x, sy + hit * y
            sxx, sxy, syy = sxx + hit * x * x, sxy + hit * x * y, syy + hit * y * y
        first, last = first + (labels[y, 0] == label), last + (labels[y, -1] == label)
    for x in range(left, right):
        upper, lower = upper + (labels[0, x] == label), lower + (labels[-1, x] == label)
    cx, cy = sx / n, sy / n
    xx, xy, yy = sxx / n - cx * cx + 1 / 12, sxy / n - cx * cy, syy / n - cy * cy + 1 / 12
    angle = np.arctan2(2 * xy, xx - yy) / 2
    cos, sin = np.cos(angle), np.sin(angle)
    spread = np.sqrt((xx - yy) ** 2 + 4 * xy * xy)
    long, short = np.sqrt((xx + yy + spread) / 2), np.sqrt((xx + yy - spread) / 2)

    reach = bottom - top + right - left + 2
    counts = np.zeros((2, 2 * reach + 2))
    taper = bend = 0.0
    for y in range(top, bottom):
        for x in range(left, right):
            if labels[np.uint64(y), np.uint64(x)] == label:
                u, v = (x - cx) * cos + (y - cy) * sin, (y - cy) * cos - (x - cx) * sin
                taper, bend = taper + u * v * v, bend - u * u * v
                # Only the caps need counting.
                for axis, place, sigma in ((0, u, long), (1, v, short)):
                    if abs(place) > sigma:
                        slot = int(place + reach)
                        counts[axis, slot] += slot + 1 - place - reach
                        counts[axis, slot + 1] += place + reach - slot
    ends = np.zeros((2, 2))
    for axis in range(2):
        for end in range(2):
            slot, step, seen = (2 * reach + 1, -1, 0.0) if end else (0, 1, 0.0)
            while slot != reach and seen + counts[axis, slot] < CAP_AREA * n:
                seen, slot = seen + counts[axis, slot], slot + step
            within = min((CAP_AREA * n - seen) / counts[axis, slot], 1.0)
            ends[axis, end] = slot - reach + step * (within - 0.5)
    u, v = (ends[0, 0] + ends[0, 1]) / 2, (ends[1, 0] + ends[1, 1]) / 2
    upright, level = max(first, last) / height, max(upper, lower) / width
    return (
        float(n),
        cx + u * cos - v * sin,
        cy + u * sin + v * cos,
        cos,
        sin,
        max(ends[0, 1] - ends[0, 0], 1.0) / CAP_REACH,
        max(ends[1, 1] - ends[1, 0], 1.0) / CAP_REACH,
        n / (4 * np.pi * long * short),
        taper / (n * long * short * short),
        bend / (n * long * long * short),
        upright if width >= height else level,
        level if width >= height else upright,
    )
