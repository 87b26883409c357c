"""What every method needs to know about an image before it starts."""

import math
from dataclasses import dataclass
from functools import cached_property

from numpy.typing import NDArray

from cellgraph.core import Image, InputError
from cellgraph.imaging import fields as reading
from cellgraph.imaging.filters import block_size
from cellgraph.imaging.sizing import blob_diameter
from cellgraph.imaging.stains import Stain, candidate_channels, recognise_stain
from cellgraph.settings.segmentation import SegmentSettings

# In µm: the range of nuclei, and a pixel size that shows even small ones well.
SMALLEST_NUCLEUS, LARGEST_NUCLEUS, SURVEY_PIXEL = 3.0, 40.0, 0.56
FEWEST_PIXELS, MOST_PIXELS = 3.0, 1000.0


@dataclass(frozen=True, eq=False)
class View:
    """One level of an image, its stain, and sample fields of the stain's channels."""

    image: Image
    level: int
    stain: Stain
    fields: list[NDArray]

    @property
    def shape(self) -> tuple[int, ...]:
        return self.image.levels[self.level]

    @cached_property
    def spacing(self) -> tuple[float, ...]:
        return tuple((reading.level_scale(self.image, self.level) * self.image.spacing).tolist())


def method_for(image: Image, settings: SegmentSettings) -> str:
    """The method that `auto` stands for on this image, or the one that was named."""
    planar = image.ndim == 2 or settings.slab_depth is not None
    if settings.slab_depth is not None and image.ndim == 2:
        raise InputError(f"--slab-depth needs a stack, but {image.name} is a single plane.")
    if settings.method == "model" and not planar:
        raise InputError(
            f"--method model works on planes, but {image.name} is a stack. Add --slab-depth or --plane, "
            "or use --method watershed."
        )
    if settings.method == "auto":
        return "model" if planar else "watershed"
    return settings.method


def open_view(image: Image, settings: SegmentSettings, diameter: float | None) -> View:
    """Look at an image. A large one is seen at the level that suits nuclei of this diameter."""
    level = suitable_level(image, diameter)
    channels = candidate_channels(image, settings)
    fields = reading.sample_fields(image, level, channels)
    stain = recognise_stain(image, channels, fields, settings)
    if len(stain.channels) < len(channels):
        fields = [field[[channels.index(stain.channels[0])]] for field in fields]
    return View(image, level, stain, fields)


def suitable_level(image: Image, diameter: float | None) -> int:
    if not reading.is_large(image) or not (diameter or image.pixel_size):
        return 0
    return reading.coarsest_level(image, diameter / reading.NUCLEUS_PIXELS if diameter else SURVEY_PIXEL)


def fixed_diameter(image: Image, settings: SegmentSettings) -> float | None:
    """The diameter that the settings give for this image, checked against its scale."""
    diameter = settings.diameter_at(image.spacing[-1] if image.pixel_size else None)
    if diameter and not FEWEST_PIXELS / 1.5 <= diameter / image.spacing[-1] <= MOST_PIXELS:
        unit = f"µm, at {image.spacing[-1]:.3g} µm per pixel," if image.pixel_size else "pixels"
        raise InputError(
            f"A nucleus diameter of {diameter:g} {unit} makes the nuclei of {image.name} "
            f"{diameter / image.spacing[-1]:.3g} pixels wide; 2 to {MOST_PIXELS:.0f} can be found. "
            "Check --nucleus-diameter and --pixel-size."
        )
    return diameter


def estimate_diameter(view: View, method: str) -> float | None:
    """The typical diameter of the nuclei in the working unit, or None where none are seen."""
    ndim, pixel = view.image.ndim, view.spacing[-1]
    if method == "model" and ndim == 2:
        from cellgraph.imaging.model import model_diameter

        found = model_diameter(view.stain, view.fields, pixel if view.image.pixel_size else None)
        return found and found * pixel
    low, high, factor = FEWEST_PIXELS, MOST_PIXELS, 1
    # A scale under which no nucleus could be seen at all is wrong, and then the pixels alone decide.
    if view.image.pixel_size and LARGEST_NUCLEUS / pixel > FEWEST_PIXELS and SMALLEST_NUCLEUS / pixel < 200:
        low, high = max(low, SMALLEST_NUCLEUS / pixel), LARGEST_NUCLEUS / pixel
        factor = block_size(SURVEY_PIXEL * 1.8, [pixel])[0]
    factors = (1,) * (ndim - 2) + (factor, factor)
    signals = [view.stain.signal(field, factors) for field in view.fields]
    found = blob_diameter(signals, (low / factor, high / factor), brightfield=view.stain.brightfield)
    return found and found * factor * math.sqrt(pixel * view.spacing[-2])
