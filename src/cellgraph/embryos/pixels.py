"""An image as a few planes, no finer than an embryo's profile needs."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageOps
from numba import njit
from numpy.typing import NDArray

from cellgraph import io
from cellgraph.core import Image, InputError, listed
from cellgraph.io.files import damage_reported, existing
from cellgraph.settings.base import pairs
from cellgraph.settings.embryos import EmbryoSettings

type Floats = NDArray[np.float32]
type Source = Path | Image
"""A JPEG file, or an image of any other kind."""

MOST_PIXELS = 10**8
_NUCLEAR_DYE = re.compile(r"dapi|hoechst|nucl|dna|draq|sytox|to-?pro|propidium", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Planes:
    """`values` is (channel, y, x): red, green and blue; or probe and nuclei; or grey."""

    values: Floats
    step: int
    """The file's pixels along the side of one of these."""
    eight_bit: bool


def sources_of(path: Path, scene: str | None, settings: EmbryoSettings) -> list[Source]:
    """The images in a file."""
    if path.suffix.lower() in (".jpg", ".jpeg") and not settings.channels:
        return [path]
    images = io.read_images(path, axes=settings.axes, plane=settings.plane)
    return list(io.select_scene(images, scene) if scene else images)


def read_planes(source: Source, side: float, settings: EmbryoSettings) -> Planes:
    """The image, reduced by the largest whole factor that leaves it `side` pixels long."""
    pixels, step = _read_jpeg(source, side) if isinstance(source, Path) else _read(source, side, settings)
    factor = max(1, min(int(max(pixels.shape[:2]) / side), *pixels.shape[:2]))
    if pixels.dtype != np.uint8:
        pixels = np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0, copy=False)
    if factor == 1:
        values = pixels.transpose(2, 0, 1).astype(np.float32, order="C")
    else:
        # Channels lie either within the pixels or one after the other, and are reduced as they lie.
        parts = [pixels] if pixels.flags.c_contiguous else np.split(pixels, pixels.shape[2], axis=2)
        values = np.concatenate([_reduced(_read_only(part), factor) for part in parts])
    return Planes(values, step * factor, pixels.dtype == np.uint8)


def _read_jpeg(path: Path, side: float) -> tuple[NDArray, int]:
    """A JPEG file can be decoded straight to a half, a quarter or an eighth of its size, which is quicker."""
    with damage_reported(existing(path)), PIL.Image.open(path) as picture:
        width, share = picture.width, min(1, side / max(picture.size))
        picture.draft("RGB", (math.ceil(share * width), math.ceil(share * picture.height)))
        step = round(width / picture.width)
        if "exif" in picture.info:
            # The sheet's `head` describes the picture as a viewer shows it.
            PIL.ImageOps.exif_transpose(picture, in_place=True)
        return np.atleast_3d(
            np.asarray(picture if picture.mode in ("RGB", "L") else picture.convert("RGB"))
        ), step


def _read(image: Image, side: float, settings: EmbryoSettings) -> tuple[NDArray, int]:
    level = max((place for place, shape in enumerate(image.levels) if max(shape) >= side), default=0)
    if image.ndim == 3:
        raise InputError(f"{image.name} is a stack. Open it with cg.read_images(path, plane='max').")
    if math.prod(image.levels[level]) > MOST_PIXELS:
        raise InputError(f"{image.name} has over {MOST_PIXELS:,} pixels. Crop it, or save it smaller.")
    pixels = image.read(level=level, channels=_channels(image, settings))
    return pixels.transpose(1, 2, 0), round(image.shape[-1] / image.levels[level][-1])


def _channels(image: Image, settings: EmbryoSettings) -> list[int]:
    if settings.channels:
        roles = {role.casefold(): name for role, name in pairs(settings.channels, "channels").items()}
        return [image.channel_index(roles[role]) for role in ("probe", "nuclei")]
    count = len(image.channels)
    if image.rgb or count == 1 or (count == 3 and settings.modality == "bright-field"):
        return list(range(count))
    dyes = [bool(_NUCLEAR_DYE.search(name)) for name in image.channels]
    if sorted(dyes) == [False, True]:
        return [dyes.index(False), dyes.index(True)]
    raise InputError(
        f"{image.name} has the channels {listed(image.channels)}. "
        "Say which is which, as in --channels probe=1,nuclei=0."
    )


def _read_only(pixels: NDArray) -> NDArray:
    """As Pillow gives them, so that the kernel is compiled for one kind of array."""
    view = np.ascontiguousarray(pixels).view()
    view.flags.writeable = False
    return view


@njit(cache=True, nogil=True)
def _reduced(pixels: NDArray, factor: int) -> Floats:
    """Block means of (y, x, channel) pixels, as (channel, y, x)."""
    height, width, channels = pixels.shape[0] // factor, pixels.shape[1] // factor, pixels.shape[2]
    means = np.empty((channels, height, width), np.float32)
    sums = np.empty(pixels.shape[1] * channels, np.float32)
    for y in range(height):
        sums[:] = 0
        for row in range(y * factor, (y + 1) * factor):
            line = pixels[row].reshape(-1)
            for place in range(len(sums)):
                sums[place] += np.float32(line[place])
        for channel in range(channels):
            for x in range(width):
                total = np.float32(0)
                for column in range(x * factor, (x + 1) * factor):
                    total += sums[column * channels + channel]
                means[channel, y, x] = total / np.float32(factor * factor)
    return means
