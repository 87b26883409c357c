"""Each image with its numbered outlines, and each acinus with its lumen and outer band."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from skimage.measure import find_contours

from cellgraph.acini.measuring import Acini
from cellgraph.acini.polarity import Polarity
from cellgraph.plots import encode_picture

COLOURS = {"nuclei": (50, 120, 255), "basal": (50, 255, 110), "lateral": (255, 60, 230)}
OUTLINE, LEFT_OUT, BAND, LUMEN = "#ffffff", "#ff7a45", "#c8c8c8", "#ffe14d"
FIELD_SIDE, ACINUS_SIDE = 900, 240
BRIGHTEST = 2.5
"""In multiples of a channel's threshold."""


def field_picture(found: Acini) -> bytes:
    """The mean along z, with each acinus's largest section outlined, and the objects that were left out."""
    stack = found.stack
    planes = {}
    for role, pixels in stack.pixels.items():
        plane = pixels.mean(axis=0, dtype=np.float32) if pixels.ndim == 3 else pixels.astype(np.float32)
        low, high = np.quantile(plane[::2, ::2], [0.2, 0.999])
        # A channel with no stain would be stretched into bright noise.
        planes[role] = (plane - low) / max(high - low, 1e-30) * stack.stains[role].mask.any()
    picture, zoom = _enlarged(planes, FIELD_SIDE)
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(17)
    spacing = np.array(stack.image.spacing[-2:])
    for polarity in found.sections:
        _trace(pen, polarity.section.inside, zoom, OUTLINE, polarity.section.origin / spacing)
    for number, box in enumerate(ndimage.find_objects(found.coarse_labels), 1):
        if box and number > len(found.table):
            shadow = (found.coarse_labels[box] == number).any(axis=tuple(range(len(box) - 2)))
            _trace(
                pen, shadow, zoom * stack.factors[-2:], LEFT_OUT, np.array([part.start for part in box[-2:]])
            )
    for table, colour in ((found.excluded, LEFT_OUT), (found.table, OUTLINE)):
        for number, *place in table[["acinus", "x", "y"]].to_numpy(float):
            x, y = (place / spacing[::-1] + 0.5) * zoom
            pen.text((x, y), str(int(number)), colour, font, "mm", stroke_width=2, stroke_fill="black")
    return encode_picture(np.asarray(picture))


def acinus_picture(polarity: Polarity) -> bytes:
    section = polarity.section
    picture, zoom = _enlarged(
        {role: plane / BRIGHTEST for role, plane in section.signals.items()}, ACINUS_SIDE
    )
    pen = ImageDraw.Draw(picture)
    _trace(pen, section.inside & ~polarity.band, zoom, BAND, np.zeros(2))
    _trace(pen, section.inside, zoom, OUTLINE, np.zeros(2))
    if polarity.lumen_radius > 0:
        corners = (polarity.centre + np.array([[-1], [1]]) * polarity.lumen_radius) / section.spacing
        pen.ellipse(((corners + 0.5) * zoom)[:, ::-1].ravel().tolist(), outline=LUMEN, width=2)
    square = Image.new("RGB", (ACINUS_SIDE, ACINUS_SIDE))
    square.paste(picture, ((ACINUS_SIDE - picture.width) // 2, (ACINUS_SIDE - picture.height) // 2))
    return encode_picture(np.asarray(square))


def _enlarged(planes: Mapping[str, NDArray], side: int) -> tuple[Image.Image, float]:
    rgb = np.sum(
        [plane.clip(0, 1)[..., None] * np.array(COLOURS[role], np.float32) for role, plane in planes.items()],
        axis=0,
    )
    zoom = side / max(rgb.shape[:2])
    size = (max(1, round(rgb.shape[1] * zoom)), max(1, round(rgb.shape[0] * zoom)))
    return Image.fromarray(rgb.clip(0, 255).astype(np.uint8)).resize(size, Image.Resampling.BILINEAR), zoom


def _trace(
    pen: ImageDraw.ImageDraw, mask: NDArray, zoom: float | NDArray, colour: str, corner: NDArray
) -> None:
    for contour in find_contours(np.pad(mask, 1), 0.5):
        pen.line(((contour + corner - 0.5) * zoom)[:, ::-1].ravel().tolist(), colour)
