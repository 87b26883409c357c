"""A growing gland as an animated GIF. Drawing straight into a palette is far quicker than a figure per frame."""

import io

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from cellgraph.core import counted, unit_label
from cellgraph.growth.history import Growth
from cellgraph.plots import ACCENT, INK, PALETTE
from cellgraph.plots.marks import round_length

TISSUE, FIRST_CELLS, DAUGHTERS, NEWBORN = "#eef3f8", ACCENT, PALETTE[4], PALETTE[5]
SIDE, MARGIN = 720, 44
MOST_FRAMES = 80
FRAME_MILLISECONDS, LAST_MILLISECONDS = 140, 1500

_COLOURS = ("white", INK, TISSUE, FIRST_CELLS, DAUGHTERS, NEWBORN)


def animation(growth: Growth) -> bytes:
    """All frames have one scale, so that the gland is seen to grow."""
    steps = np.unique(np.linspace(0, len(growth) - 1, MOST_FRAMES).round().astype(int)).tolist()
    extent = np.vstack([growth[step].outline for step in steps])
    middle, scale = (
        (extent.min(axis=0) + extent.max(axis=0)) / 2,
        (SIDE - 2 * MARGIN) / np.ptp(extent, axis=0).max(),
    )
    first, *rest = (_frame(growth, step, middle, scale) for step in steps)
    buffer, durations = io.BytesIO(), [FRAME_MILLISECONDS] * len(rest) + [LAST_MILLISECONDS]
    timing = {"duration": durations, "loop": 0} if rest else {}
    first.save(buffer, "GIF", save_all=True, append_images=rest, optimize=False, **timing)
    return buffer.getvalue()


def _frame(growth: Growth, step: int, middle: np.ndarray, scale: float) -> Image.Image:
    gland, state, frame = growth[step], growth.states[step], Image.new("P", (SIDE, SIDE))
    frame.putpalette([level for colour in _COLOURS for level in ImageColor.getrgb(colour)])
    draw, ink = ImageDraw.Draw(frame), _COLOURS.index(INK)
    outline = ((np.vstack([gland.outline, gland.outline[:1]]) - middle) * scale + SIDE / 2).ravel().tolist()
    draw.polygon(outline, _COLOURS.index(TISSUE))
    centres, radius = (
        (gland.cells.points - middle) * scale + SIDE / 2,
        0.32 * growth.parameters.spacing * scale,
    )
    # Boxes of one whole size, so that all cells look alike.
    corners, width = np.round(centres - radius), max(round(2 * radius) - 1, 1)
    groups = np.split(
        np.hstack([corners, corners + width]),
        [len(growth.start.cells), len(centres) - len(state.births.parents)],
    )
    for boxes, colour in zip(groups, map(_COLOURS.index, (FIRST_CELLS, DAUGHTERS, NEWBORN)), strict=True):
        for box in boxes.tolist():
            draw.ellipse(box, colour)
    draw.line(outline, ink, width=2)
    font = ImageFont.load_default(17)
    draw.text(
        (14, 10),
        f"Step {step}: {counted(len(centres), 'cell')}, {counted(len(state.clefts), 'cleft')}",
        ink,
        font,
    )
    length = round_length(SIDE / 5 / scale)
    draw.rectangle((SIDE - 14 - length * scale, SIDE - 16, SIDE - 14, SIDE - 13), ink)
    # The bundled font has no Greek letters.
    label = f"{length:g} {unit_label(gland.cells.unit).replace('µm', 'microns')}"
    draw.text((SIDE - 14, SIDE - 20), label, ink, font, anchor="rd")
    return frame
