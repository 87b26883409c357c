"""Which channel shows the nuclei, and whether they are bright or dark in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cellgraph.core import Image, InputError
from cellgraph.imaging.filters import Floats, shrink
from cellgraph.imaging.sizing import blob_strength
from cellgraph.imaging.thresholds import noise_level, quantiles, sample
from cellgraph.settings.segmentation import SegmentSettings

# Strong evidence first: a dye's name beats the wavelength that usually excites it.
NUCLEAR_NAMES = (
    r"dapi|hoechst|draq|sytox|sybr|to-?pro|yo-?pro|propidium|(?<![a-z])(dna|nuclei|nucleus|nuclear|nuc)(?![a-z])",
    r"h2b|histone|h(a?)ematoxylin|iridium|(?<![a-z])(pi|ir19[13]|19[13]ir)(?![a-z])",
    r"(?<!\d)405(?!\d)",
)
# Optical densities in red, green and blue are mixed so that haematoxylin and DAB count and eosin hardly does.
UNMIXING = (1.15, 0.0, -0.15)
DARKEST = 0.03


@dataclass(frozen=True)
class Stain:
    """The channels that show the nuclei and, for brightfield, each one's value on bare glass."""

    channels: tuple[int, ...]
    white: tuple[float, ...] = ()

    @property
    def brightfield(self) -> bool:
        return bool(self.white)

    def signal(self, pixels: NDArray, factors: ArrayLike = 1) -> Floats:
        """One shrunk channel in which nuclei are bright, from the pixels of `channels`."""
        if not self.brightfield:
            return shrink(pixels[0], factors)
        total: NDArray = np.zeros((), np.float32)
        weights = UNMIXING if len(pixels) == 3 else (1.0,)
        for plane, white, weight in zip(pixels, self.white, weights, strict=True):
            if weight:
                light = shrink(plane, factors) * np.float32(1 / white) + np.float32(DARKEST)
                total = total - np.float32(weight) * np.log(np.maximum(light, DARKEST, out=light), out=light)
        return np.asarray(total)


def candidate_channels(image: Image, settings: SegmentSettings) -> list[int]:
    """The channels that may hold the nuclei, as far as options and names tell."""
    given, marker = settings.channel("nuclei"), settings.channel("marker")
    taken = None if marker is None else image.channel_index(marker)
    if given is not None:
        if image.channel_index(given) == taken:
            raise InputError(f"--channels gives the same channel of {image.name} for nuclei and marker.")
        return [image.channel_index(given)]
    others = [index for index in range(len(image.channels)) if index != taken]
    if not others:
        raise InputError(f"{image.name} has one channel, so it cannot have both nuclei and a marker.")
    for pattern in NUCLEAR_NAMES:
        if named := [index for index in others if re.search(pattern, image.channels[index].casefold())]:
            return named[:1]
    return others


def recognise_stain(
    image: Image, channels: Sequence[int], fields: Sequence[NDArray], settings: SegmentSettings
) -> Stain:
    """The stain of an image, from fields of its candidate `channels`."""
    values = np.array([np.concatenate([sample(field[c]) for field in fields]) for c in range(len(channels))])
    # Three unnamed 8-bit channels are usually a colour picture that was saved as a stack.
    colour = len(channels) == 3 and (image.rgb or image.dtype == np.uint8 or settings.stain == "brightfield")
    if colour and not _is_grey(values):
        if settings.stain == "brightfield" or (settings.stain == "auto" and _has_bright_ground(values)):
            return Stain(tuple(channels), tuple(_white(row) for row in values))
        best = _nuclear_channel(image, channels, fields, values)
    else:
        best = 0 if colour or len(channels) == 1 else _nuclear_channel(image, channels, fields, values)
    dark = settings.stain == "brightfield" or (
        settings.stain == "auto" and _has_dark_nuclei(values[best], fields[0][best])
    )
    return Stain((channels[best],), (_white(values[best]),) if dark else ())


def _is_grey(values: NDArray) -> bool:
    return bool((values == values[0]).all())


def _white(values: NDArray) -> float:
    return max(float(quantiles(values, 0.998)), 1e-12)


def _has_bright_ground(values: NDArray) -> bool:
    """Transmitted light leaves few pixels dark in every colour. Scanners fill unscanned areas with black."""
    top, brightest = values.max(), values.max(axis=0)
    lit = brightest > 0
    if np.count_nonzero(lit) < 0.05 * len(lit):
        return False
    brightest, dimmest = brightest[lit], values.min(axis=0)[lit]
    return bool(quantiles(brightest, 0.1) > 0.2 * top and quantiles(dimmest, 0.9) > 0.3 * top)


def _has_dark_nuclei(values: NDArray, field: NDArray) -> bool:
    low, middle, high = quantiles(values, (0.001, 0.5, 0.999))
    if middle - low < 0.35 * (high - low) or low < 0.02 * high > middle - 0.7 * high:
        return False
    plane = field.reshape(-1, *field.shape[-2:])
    plane = plane[len(plane) // 2].astype(np.float32)
    return blob_strength(-plane) > 1.2 * blob_strength(plane)


def _nuclear_channel(
    image: Image, channels: Sequence[int], fields: Sequence[NDArray], values: NDArray
) -> int:
    """The position in `channels` of the only one with a signal or, in a colour picture, of blue."""
    coarse = np.array([np.concatenate([shrink(f[c], 4).ravel() for f in fields]) for c in range(len(values))])
    spans = np.ptp(coarse, axis=1)
    noises = np.array([noise_level(plane) for plane in fields[0]])
    lit = np.flatnonzero(spans > np.maximum(3 * noises, 0.15 * spans.max() if image.rgb else 0))
    if len(lit) <= 1 or np.corrcoef(coarse[lit]).min() > 0.98:
        return int(np.argmax(spans / np.maximum(noises, 1e-9) if len(lit) <= 1 and not image.rgb else spans))
    if image.rgb and 2 in (blue := [channels[index] for index in lit.tolist()]):
        return int(lit[blue.index(2)])
    listed = ", ".join(
        str(index) if name == str(index) else f"{index} ({name})" for index, name in enumerate(image.channels)
    )
    raise InputError(
        f"{image.name} has several channels and none is named as a nuclear stain. "
        f"Say which shows the nuclei, such as --channels nuclei={channels[lit[0]]}. Its channels: {listed}."
    )
