"""What in an image is embryo and what is ground, and how strong the stain is, for either kind of image."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numba import njit
from numpy.typing import NDArray

from cellgraph.core import InputError
from cellgraph.embryos.pixels import Floats, Planes
from cellgraph.settings.embryos import EmbryoSettings

FLUORESCENCE, BRIGHT_FIELD = "fluorescence", "bright-field"
NOISE_MULTIPLE = 5
FAINTEST_OUTLINE = 0.025
"""The least that a pale embryo differs from the ground, as a share of the ground's light."""
STRAY_LIGHT = 0.04
FAINTEST_ABSORBANCE = 0.08
FAINTEST_GREY_ABSORBANCE = 0.2
FAINTEST_8_BIT = 6


@dataclass(frozen=True, eq=False)
class Foreground:
    """`mask` has a pixel for each block of the planes. `signals` holds the stain and any nuclei, at their size."""

    modality: str
    mask: NDArray[np.bool_]
    signals: Floats
    faintest: float
    """The weakest signal that counts as stain."""
    ground: Floats | float = 0
    order: int = 1

    def above_ground(self, signals: Floats) -> Floats:
        """Any resampling of `signals` without the ground's own level, and with the stain first."""
        return signals[:: self.order] - self.ground


def separate(planes: Planes, block: int, settings: EmbryoSettings) -> Foreground:
    means, variance = _blocks(planes.values, block)
    border, terms = _border(*variance.shape)
    edge = means.reshape(len(means), -1)[:, border]
    ground = _median(edge)
    bright_field = settings.modality == BRIGHT_FIELD
    if bright_field and len(means) == 2:
        raise InputError("It has two channels, but a bright-field image is in colour or grey.")
    if len(means) != 2 and settings.modality != FLUORESCENCE:
        if _is_light(means, ground, planes.eight_bit):
            mask = _differs(means, variance, edge, ground, border, terms)
            return _absorbance(planes.values, mask, ground)
        lit = means.max(axis=0) > ground.max() + 0.04 * means.max()
        if bright_field or _is_pale(means[:, ::4, ::4][:, lit[::4, ::4]]):
            # An embryo that was cut out onto black. Its own palest part stands in for the lamp.
            return _absorbance(planes.values, lit, np.full(len(means), means.max()))
    return _glow(planes, means, ground, border, settings.floor)


def _is_light(means: Floats, ground: Floats, eight_bit: bool) -> bool:
    """Whether the ground is lit: it is not far below the brightest part, and embryos lie darker than it."""
    level = ground.min()
    if level < 0.3 * (255 if eight_bit else means.max()):
        return False
    return bool(level > 0.7 * means.max() or means.mean() < 1.02 * ground.mean())


def _is_pale(colours: Floats) -> bool:
    """Whether all three colours are strong and red and green go together, as under a lamp."""
    if len(colours) != 3 or colours.shape[1] < 2:
        return False
    red, green, blue = colours
    return bool(
        blue.mean() > 0.6 * green.mean()
        and np.abs(red - green).mean() < 0.15 * green.mean()
        and np.abs(blue - green).mean() > 0.01 * green.mean()
    )


def _differs(
    means: Floats, variance: Floats, edge: Floats, ground: Floats, border: NDArray, terms: Floats
) -> NDArray[np.bool_]:
    """Blocks that differ from the ground in colour or in texture."""
    lamp = ground[:, None, None]
    if _median(np.abs(edge - lamp[:, 0]).max(axis=0)) > 0.1 * FAINTEST_OUTLINE * ground.max():
        lamp = _uneven_light(edge, ground, terms[:, border]) @ terms
        lamp = lamp.reshape(means.shape)
    difference = np.square(means - lamp).max(axis=0) + variance
    usual = np.sqrt(difference.ravel()[border])
    level = _median(usual)
    noise = level + NOISE_MULTIPLE * 1.48 * _median(np.abs(usual - level))
    return difference > max(float(noise), FAINTEST_OUTLINE * float(ground.max())) ** 2


def _uneven_light(edge: Floats, ground: Floats, terms: Floats) -> Floats:
    """A slope and a vignette per colour, fitted to the parts of the border that no embryo covers."""
    misfit = np.abs(edge - ground[:, None]).max(axis=0)
    for _ in range(4):
        clear = misfit <= 2.5 * _median(misfit)
        weights = np.linalg.lstsq(terms[:, clear].T, edge[:, clear].T)[0].T
        misfit = np.abs(edge - weights @ terms).max(axis=0)
    return weights


def _absorbance(values: Floats, mask: NDArray[np.bool_], lamp: Floats) -> Foreground:
    """The blue stain's absorbance, unmixed from the tissue's own. A grey image has only its darkness."""
    white = max(lamp.max(), np.float32(1e-12))
    if len(values) == 1 or np.array_equal(values[0, ::7, ::7], values[2, ::7, ::7]):
        darkness = np.log((1 + STRAY_LIGHT) / (np.maximum(values[:1], 0) / white + STRAY_LIGHT))
        return Foreground(BRIGHT_FIELD, mask, darkness, FAINTEST_GREY_ABSORBANCE)
    stain = _blueness(values, np.reciprocal(np.maximum(lamp, 0.01 * white), dtype=np.float32))
    np.log(stain, out=stain)
    stain *= 0.25
    return Foreground(BRIGHT_FIELD, mask, stain, FAINTEST_ABSORBANCE)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _blueness(values: Floats, gains: Floats) -> Floats:
    """A quarter of its logarithm is the mean absorbance of red and green less three quarters of that of blue.

    That is about 0 for unstained tissue, which is yellowish, and needs one logarithm and not three.
    """
    result = np.empty_like(values[:1])
    zero, stray, clear = np.float32(0), np.float32(STRAY_LIGHT), np.float32(1 + STRAY_LIGHT)
    for y in range(values.shape[1]):
        for x in range(values.shape[2]):
            red = max(values[0, y, x] * gains[0], zero) + stray
            green = max(values[1, y, x] * gains[1], zero) + stray
            blue = max(values[2, y, x] * gains[2], zero) + stray
            result[0, y, x] = clear * blue * blue * blue / (red * red * green * green)
    return result


def _glow(planes: Planes, means: Floats, ground: Floats, border: NDArray, floor: float) -> Foreground:
    probe, nuclei = 0, 1
    if len(means) == 3:
        probe, nuclei = 1, 2 if means[2, ::4].std() > 3 * means[0, ::4].std() else 0
    if len(means) == 1 or (len(means) == 3 and means.any() and np.array_equal(means[probe], means[nuclei])):
        raise InputError(
            "It is a grey fluorescence image, with no nuclei to outline the embryo. "
            "If the probe shows the whole embryo, give --channels probe=0,nuclei=0."
        )
    above = means[nuclei] - ground[nuclei]
    # Not the very brightest block, which may be a speck of dirt.
    brightest = np.sort(above, axis=None)[-1 - above.size // 500]
    noise = NOISE_MULTIPLE * 1.48 * _median(np.abs(above.ravel()[border]))
    # The two planes are neighbours, and are not copied: in a large image that costs more than all the rest.
    pair = slice(min(probe, nuclei), max(probe, nuclei) + 1)
    grain = 1.48 * _median(np.abs(planes.values[probe, [0, -1]].ravel() - ground[probe]))
    faintest = max(1.5 * float(grain), FAINTEST_8_BIT * planes.eight_bit)
    return Foreground(
        FLUORESCENCE,
        above > max(floor * brightest, noise),
        planes.values[pair],
        faintest,
        ground[pair, None, None],
        nuclei - probe,
    )


def _median(values: Floats) -> Floats:
    """Along the last axis. np.median takes five times as long on arrays this small."""
    return np.sort(values)[..., values.shape[-1] // 2]


@lru_cache(4)
def _border(height: int, width: int) -> tuple[NDArray[np.intp], Floats]:
    """The flat indices of an image's outermost pixels, and the terms of its uneven light at every pixel."""
    y, x = (
        axis.ravel() for axis in np.meshgrid(*(np.linspace(-1, 1, n) for n in (height, width)), indexing="ij")
    )
    terms = np.array([np.ones_like(x), x, y, x**2, y**2], np.float32)
    return np.flatnonzero((np.abs(x) == 1) | (np.abs(y) == 1)), terms


@njit(cache=True, nogil=True, fastmath=True)
def _blocks(values: Floats, block: int) -> tuple[Floats, Floats]:
    """Each channel's block means, and the first channel's variance within each block."""
    channels, height, width = values.shape[0], values.shape[1] // block, values.shape[2] // block
    sums = np.zeros((channels + 1, height, width), np.float32)
    line = np.empty(values.shape[2], np.float32)
    share = np.float32(1 / block**2)
    for plane in range(channels + 1):
        for y in range(height):
            line[:] = 0
            for row in range(y * block, (y + 1) * block):
                source = values[plane % channels, row]
                for x in range(len(line)):
                    line[x] += source[x] * source[x] if plane == channels else source[x]
            target = sums[plane, y]
            for offset in range(block):
                for x in range(width):
                    target[x] += share * line[np.uint64(x * block + offset)]
    return sums[:channels], np.maximum(sums[channels] - sums[0] * sums[0], np.float32(0))
