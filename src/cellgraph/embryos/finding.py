"""The embryos of one image, each with its profile."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cellgraph.core import Image, InputError
from cellgraph.embryos import aligning
from cellgraph.embryos.foreground import BRIGHT_FIELD, Foreground, separate
from cellgraph.embryos.masks import Labels
from cellgraph.embryos.outlines import Outline, find_outlines
from cellgraph.embryos.pixels import Floats, Planes, Source, read_planes, sources_of
from cellgraph.embryos.staining import judge
from cellgraph.settings.embryos import EmbryoSettings

REJECTED = "rejected"
WORKING_SIDE = 400
MASK_SIDE = 256
SMALLEST_SIDE = 8
# An embryo shorter than this in the mask's pixels is looked at again, twice as long.
SHORTEST_IN_MASK = 64
GAPS = (1, 3)


@dataclass(frozen=True, eq=False)
class Embryo:
    """An object in an image. `status` is accepted, unstained, uniform, or rejected with a `reason`.

    `x`, `y`, `length` and `width` are in the file's pixels, and `angle` is in degrees, clockwise from level.
    `profile` has 500 values along the embryo and 200 across it, and `pattern` is a map of 24 × 64. A rejected
    object has neither.
    """

    status: str
    reason: str
    modality: str
    x: float
    y: float
    length: float
    width: float
    angle: float
    taper: float = field(repr=False)
    bend: float = field(repr=False)
    profile: Floats | None = field(default=None, repr=False)
    pattern: Floats | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class Field:
    """An image's objects from left to right, each with the reason why it is no embryo, or ""."""

    planes: Planes
    block: int
    foreground: Foreground
    labels: Labels
    objects: list[tuple[Outline, str]]

    def embryos(self, settings: EmbryoSettings) -> Iterator[Embryo]:
        scale = self.block * self.planes.step
        if settings.profile == "per-nucleus" and self.foreground.modality == BRIGHT_FIELD:
            raise InputError("It is a bright-field image, with no nuclei for --profile per-nucleus.")
        for outline, fault in self.objects:
            x, y = ((centre + 0.5) * scale - 0.5 for centre in (outline.x, outline.y))
            length, width = (
                max(side - 2 * aligning.OVERSHOOT, 1) * scale for side in (outline.length, outline.width)
            )
            angle = math.degrees(math.atan2(outline.sin, outline.cos))
            place = (x, y, length, width, angle, outline.taper, outline.bend)
            if fault:
                yield Embryo(REJECTED, fault, self.foreground.modality, *place)
                continue
            canvas = self.foreground.above_ground(
                aligning.lay_out(self.foreground.signals, outline, self.block)
            )
            rows = aligning.extent(self.labels, outline)
            patterns = aligning.pattern_of(canvas, rows)
            status, base, peak = judge(patterns, self.foreground)
            profile = aligning.profile_of(canvas, rows, base, settings.floor * peak, settings.profile)
            if settings.profile != "subtracted":
                profile /= peak
            pattern = np.maximum(patterns[0] - base, 0) / peak
            yield Embryo(status, "", self.foreground.modality, *place, profile, pattern)

    def picture(self, outline: Outline | None = None) -> NDArray[np.float32]:
        """An aligned embryo, or the whole image, as (y, x, colour) from 0 to 1."""
        values, bright_field = self.planes.values, self.foreground.modality == BRIGHT_FIELD
        if not bright_field:
            values = self.foreground.above_ground(self.foreground.signals)
        if outline:
            # So that an embryo which was cut out to the frame is not smeared beyond it.
            pad = math.ceil(0.05 * outline.length)
            sides = (pad * self.block,) * 2
            values = np.pad(values, ((0, 0), sides, sides), constant_values=values.max() * bright_field)
            outline = outline._replace(x=outline.x + pad, y=outline.y + pad)
            values = aligning.lay_out(values, outline, self.block, margin=0.02).transpose(0, 2, 1)
        else:
            step = math.ceil(max(values.shape) / 300)
            values = values[:, ::step, ::step]
        if bright_field:
            white = 255 if self.planes.eight_bit else max(float(values.max()), 1e-12)
            return np.broadcast_to(values.transpose(1, 2, 0) / white, (*values.shape[1:], 3))
        # Noise alone is not stretched to look like stain.
        probe = values[0] / max(np.percentile(values[0], 99.8), 4 * self.foreground.faintest, 1e-12)
        nuclei = 0.45 * values[1] / max(np.percentile(values[1], 99.8), 1e-12)
        return np.stack([nuclei, probe, nuclei], axis=-1)


def find_embryos(image: str | Path | Image | NDArray, **options: Any) -> list[Embryo]:
    """The objects of a file, an Image or a (y, x, colour) array, from left to right.

    Each embryo is turned so that its shape has the head on the left and the back up. `embryo_networks`
    orients more surely, by the sheet and the gene's other images. The options are those of the command.
    """
    settings = EmbryoSettings.of(**options)
    if isinstance(image, str | Path):
        sources = sources_of(Path(image).expanduser(), None, settings)
    else:
        sources = [image if isinstance(image, Image) else Image.from_array(image)]
    found = []
    for embryo in (embryo for source in sources for embryo in examine(source, settings).embryos(settings)):
        if embryo.profile is not None and embryo.pattern is not None:
            turns = {"end": embryo.taper < 0, "side": embryo.bend < 0}
            profile, pattern = aligning.turned(embryo.profile, embryo.pattern, **turns)
            embryo = replace(embryo, profile=profile, pattern=pattern)
        found.append(embryo)
    return found


def examine(source: Source, settings: EmbryoSettings) -> Field:
    first = _field(source, 1, settings)
    # Where embryos are small, even their shapes cannot be judged yet.
    lengths = [outline.length for outline, fault in first.objects if not fault]
    longest = max(lengths or [outline.length for outline, _ in first.objects], default=math.inf)
    if longest >= SHORTEST_IN_MASK or first.block * first.planes.step == 1:
        return first
    return _field(source, min(2 * SHORTEST_IN_MASK / longest, 6), settings)


def _field(source: Source, zoom: float, settings: EmbryoSettings) -> Field:
    planes = read_planes(source, zoom * WORKING_SIDE, settings)
    sides = planes.values.shape[1:]
    block = max(1, min(math.ceil(max(sides) / (zoom * MASK_SIDE)), min(sides)))
    foreground = separate(planes, block, settings)
    # A faint outline, or nuclei that lie far apart, needs wider gaps closed.
    for gap in GAPS:
        labels, objects = find_outlines(foreground.mask, gap, settings)
        if not all(fault for _, fault in objects):
            break
    if min(sides) < SMALLEST_SIDE:
        objects = []
    return Field(planes, block, foreground, labels, sorted(objects, key=lambda found: found[0].x))
