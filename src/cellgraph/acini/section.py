"""An acinus's largest cross-section, outlined and binarised at the image's own resolution."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from cellgraph.acini.binarising import stain_threshold
from cellgraph.acini.outlining import OWN_CLOSING, enclosed, eroded
from cellgraph.acini.stack import Stack
from cellgraph.imaging import components, distance_inside, drop_specks, noise_level, smooth
from cellgraph.imaging.thresholds import noise_after_smoothing

# Lengths are in nucleus diameters.
MARGIN = 1.0
LEEWAY = 0.4
"""How far the outline may move from the coarse one."""
BLURS = (0.04, 0.07, 0.1, 0.14)
"""The least of these that lifts the threshold clear of the noise is used."""
THRESHOLD_TO_NOISE = 4.0
LOWEST_CUT = 0.7
"""As a share of the threshold of the blocks around, so that an unstained acinus stays unstained."""
SMALLEST_AREA = {"nuclei": 0.08, "basal": 0.02, "lateral": 0.02}


@dataclass(frozen=True, eq=False)
class Section:
    """A window of one slice. `signals` are in multiples of each channel's threshold, and `masks` lie in `inside`."""

    place: tuple[int | slice, ...]
    """The slice's number, in a stack, then the window's rows and columns."""
    spacing: NDArray
    inside: NDArray[np.bool_]
    masks: Mapping[str, NDArray[np.bool_]]
    signals: Mapping[str, NDArray]

    @property
    def origin(self) -> NDArray:
        """The y and x of the window's first pixel, in the working unit."""
        return np.array([part.start for part in self.place if isinstance(part, slice)]) * self.spacing


def largest_section(stack: Stack, number: int, box: tuple[slice, ...]) -> Section:
    spacing = np.array(stack.image.spacing[-2:])
    scaled, factors = spacing / stack.diameter, stack.factors[-2:]
    margin = np.ceil(MARGIN / scaled).astype(int)
    low = np.maximum([part.start for part in box[-2:]] * factors - margin, 0)
    high = np.minimum([part.stop for part in box[-2:]] * factors + margin, stack.image.shape[-2:])
    depth = (_largest_slice(stack, number, box),) if len(box) == 3 else ()
    place = (*depth, *map(slice, low, high, strict=True))
    axes = [*(np.array([z]) for z in depth), *map(np.arange, low, high, strict=True)]
    shape = tuple(high - low)
    coarse = stack.labels[np.ix_(*(a // f for a, f in zip(axes, stack.factors, strict=True)))].reshape(shape)
    own = coarse == number
    to_own = distance_inside(~own, scaled, 2 * LEEWAY)
    zone = (to_own < LEEWAY) & (to_own < distance_inside(own | (coarse == 0), scaled, 2 * LEEWAY))

    signals, masks = {}, {}
    for role, stain in stack.stains.items():
        blocks = [(a + 0.5) / size - 0.5 for a, size in zip(axes, stack.factors * stain.block, strict=True)]
        ground = ndimage.map_coordinates(
            stain.ground, np.meshgrid(*blocks, indexing="ij"), order=1, mode="nearest"
        )
        around = stain.threshold[tuple(max(round(a.mean()), 0) for a in blocks)]
        plane = stack.pixels[role][place] - ground.reshape(shape)
        signals[role] = _over_threshold(plane, zone, scaled, LOWEST_CUT * float(around))
        masks[role] = drop_specks((signals[role] > 1) & zone, SMALLEST_AREA[role] / scaled.prod())
    stained = np.logical_or.reduce([eroded(own, scaled, 2 * LEEWAY), *masks.values()])
    pieces = components(enclosed(stained, scaled, OWN_CLOSING) & zone)
    inside = pieces == 1 + np.bincount(pieces.ravel())[1:].argmax() if pieces.any() else own
    # An outline that leaked lies far inside the coarse one, which is then the better of the two.
    inside = inside if inside.sum() > 0.6 * own.sum() else own
    return Section(place, spacing, inside, {role: mask & inside for role, mask in masks.items()}, signals)


def _largest_slice(stack: Stack, number: int, box: tuple[slice, ...]) -> int:
    """Near the equator the area hardly changes, so the middle of that plateau is steadier than its peak."""
    areas = (stack.labels[box] == number).sum(axis=(1, 2))
    weights = np.maximum(areas - 0.85 * areas.max(), 0)
    middle = np.average(np.arange(len(areas)), weights=weights)
    if not weights[round(middle)]:
        middle = areas.argmax()
    factor = stack.factors[0]
    first = (box[0].start + round(middle)) * factor
    wanted = round((box[0].start + middle + 0.5) * factor - 0.5)
    return int(np.clip(wanted, first, min(first + factor, stack.image.shape[0]) - 1))


def _over_threshold(plane: NDArray, zone: NDArray, spacing: NDArray, lowest: float) -> NDArray:
    """The plane over the threshold of a block that is the acinus itself, wherever the fixed blocks fall."""
    noise = noise_level(plane)
    for blur in BLURS:
        blurred = smooth(plane, blur / spacing)
        threshold = max(stain_threshold(blurred[zone]), lowest)
        clear = THRESHOLD_TO_NOISE * noise_after_smoothing(noise, blur / spacing, 2)
        if threshold > clear:
            break
    return blurred / max(threshold, 0.75 * clear, 1e-30)
