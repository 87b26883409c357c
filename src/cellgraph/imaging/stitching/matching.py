"""The offset between two overlapping tiles.

An offset is where the second tile's first pixel lies in the first tile, as ([z,] y, x).
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage

PEAKS_CHECKED = 4
THINNEST_OVERLAP = 2
LEAST_EVIDENCE = 3.0
SURE_EVIDENCE = 6.0

# Pixels per independent sample of white noise once `_detail` has smoothed it.
_NOISE_GRAIN = 4.5


@dataclass(frozen=True)
class Match:
    """`evidence` is the correlation in standard errors, counting distinct features and not pixels.

    A match is `sure` when the evidence is strong and no other offset fits nearly as well.
    """

    offset: NDArray
    correlation: float
    evidence: float
    sure: bool


def match_planes(first: NDArray, second: NDArray, low: NDArray, high: NDArray) -> Match | None:
    """The best offset from `low` to `high`, or None where the overlap holds nothing to match."""
    low = np.maximum(np.floor(low).astype(int), THINNEST_OVERLAP - np.array(second.shape))
    high = np.minimum(np.ceil(high).astype(int), np.array(first.shape) - THINNEST_OVERLAP)
    if (high - low < 2).any():
        return None
    start, other_start = np.maximum(low, 0), np.maximum(-high, 0)
    strip = first[tuple(map(slice, start, high + second.shape, strict=True))]
    other = second[tuple(map(slice, other_start, first.shape - low, strict=True))]
    along = int(np.argmin(np.abs(low + high) / first.shape))
    strip, other = _detail(strip, along), _detail(other, along)
    if not (strip.any() and other.any()):
        return None

    shifts = [
        np.arange(*ends)
        for ends in zip(low - start + other_start, high - start + other_start + 1, strict=True)
    ]
    correlation, areas, phase, grain = _surfaces(strip, other, shifts)
    checked = [
        (*_check(*overlap(strip, other, _shift(shifts, peak)), grain), peak)
        for peak in _peaks(correlation, areas, phase)
    ]
    if not checked:
        return None
    (evidence, best, peak), *rivals = sorted(checked, reverse=True)
    above_noise = best * np.sqrt(areas[peak] / _NOISE_GRAIN) >= 5
    if not above_noise or evidence < LEAST_EVIDENCE:
        return None
    if evidence < 2 * SURE_EVIDENCE and not _same_structure(
        *overlap(strip, other, _shift(shifts, peak)), along
    ):
        return None
    ambiguous = any(
        rival_evidence > 0.6 * evidence and _stretched(rival) > 0.7 * _stretched(best)
        for rival_evidence, rival, _ in rivals
    )
    offset = low + peak + _fraction(correlation, peak)
    return Match(offset, best, evidence, evidence >= SURE_EVIDENCE and not ambiguous)


def match_depth(first: NDArray, second: NDArray) -> NDArray:
    """The offset between two stacks that show the same overlap, to within a pixel or two in y and x."""
    along = 1 + int(np.argmax(first.shape[1:]))
    first, second = _detail(first, along), _detail(second, along)
    reach = min(len(first), len(second)) // 2
    depths = np.arange(-reach, reach + 1)
    fits: dict[tuple[int, int], NDArray] = {}
    y = x = 0
    for _ in range(3):
        steps = [(y, x), (y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)]
        fits |= {step: _fit_by_depth(first, second, step, depths) for step in steps if step not in fits}
        y, x = max(fits, key=lambda step: fits[step].max())
    # Stacks usually start at one height, so leaving it needs more than a chance gain.
    gain = fits[y, x].max() - fits[0, 0][reach]
    if gain < 2 * (1 - fits[y, x].max() ** 2) * np.sqrt(_NOISE_GRAIN / first.size):
        return np.zeros(3)
    return np.array([depths[fits[y, x].argmax()], y, x], float)


def overlap(first: NDArray, second: NDArray, offset: NDArray) -> tuple[NDArray, NDArray]:
    """The parts of two arrays that coincide, given an offset along their last two axes."""
    here, there = overlap_slices(first.shape[-2:], second.shape[-2:], offset)
    return first[..., *here], second[..., *there]  # type: ignore[arg-type]


def overlap_slices(
    shape: tuple[int, ...], other_shape: tuple[int, ...], offset: NDArray
) -> tuple[tuple[slice, ...], tuple[slice, ...]]:
    start = np.maximum(offset, 0)
    stop = np.maximum(np.minimum(shape, offset + other_shape), start)
    here = tuple(map(slice, start.tolist(), stop.tolist(), strict=True))
    return here, tuple(map(slice, (start - offset).tolist(), (stop - offset).tolist(), strict=True))


def _detail(pixels: NDArray, along: int) -> NDArray:
    """Fine structure, without noise, offset or vignette.

    The background is taken along the seam only, where both tiles see the same pixels however thin the overlap.
    """
    reach = int(np.clip(pixels.shape[along] // 20, 4, 20))
    level = pixels - pixels.flat[0]
    # Under bright light even a vignette's curve stands above the noise, so it goes first.
    basis, lines = _slow_curves(pixels.shape[along]), np.moveaxis(level, along, -1)
    lines -= lines @ basis @ basis.T
    smooth = ndimage.uniform_filter(level, 3, axes=(-2, -1), mode="nearest")
    padding = [(reach, reach) if axis == along else (0, 0) for axis in range(pixels.ndim)]
    # An odd reflection carries a vignette's slope on, and so leaves no rim for the other tile's rim to match.
    padded = np.pad(smooth, padding, mode="reflect", reflect_type="odd")
    background = ndimage.uniform_filter1d(padded, 2 * reach + 1, axis=along)
    smooth -= background[(slice(None),) * along + (slice(reach, -reach),)]
    smooth -= smooth.mean()
    return smooth / (np.abs(smooth).max() or 1)


@lru_cache(64)
def _slow_curves(length: int) -> NDArray:
    """Orthonormal polynomials up to the fourth degree, as columns."""
    return np.linalg.qr(np.vander(np.linspace(-1, 1, length), min(5, length // 8 + 1)))[0].astype(np.float32)


def _surfaces(
    strip: NDArray, other: NDArray, shifts: list[NDArray]
) -> tuple[NDArray, NDArray, NDArray, float]:
    """At each shift, the cross-correlation on the overlap, its area and the phase correlation.

    Last comes the grain: the pixels per independent sample, by Bartlett's formula.
    """
    size = [
        fft.next_fast_len(int(max(length - min(axis[0], 0), other_length + max(axis[-1], 0))), real=True)
        for length, other_length, axis in zip(strip.shape, other.shape, shifts, strict=True)
    ]
    cross = fft.rfft2(strip, size) * fft.rfft2(other, size).conj()
    window = np.ix_(*shifts)
    products = fft.irfft2(cross, size)[window]
    strength = np.abs(cross)
    # Frequencies weaker than the mean hold mostly noise, and are not raised to full weight.
    phase = fft.irfft2(cross / (strength + strength.mean()), size)[window]

    energy, areas = _overlap_sums(strip**2, other.shape, shifts)
    other_energy, _ = _overlap_sums(other**2, strip.shape, [-axis for axis in shifts])
    total = np.sqrt(np.vdot(strip, strip) * np.vdot(other, other))
    correlation = products / (np.sqrt(energy * other_energy) + 1e-5 * total)
    grain = float(np.mean((strength / total) ** 2))
    return correlation, areas, phase, max(grain, _NOISE_GRAIN)


def _overlap_sums(
    values: NDArray, other_shape: tuple[int, ...], shifts: list[NDArray]
) -> tuple[NDArray, NDArray]:
    """The sum of the values that the other tile covers at each shift, and their number."""
    covered = []
    for length, other_length, axis in zip(values.shape, other_shape, shifts, strict=True):
        place = np.arange(length) - axis[:, np.newaxis]
        covered.append(((place >= 0) & (place < other_length)).astype(np.float32))
    rows, columns = covered
    return np.linalg.multi_dot([rows, values, columns.T]), np.outer(rows.sum(axis=1), columns.sum(axis=1))


def _peaks(correlation: NDArray, areas: NDArray, phase: NDArray) -> set[tuple[int, int]]:
    """The summits of the cross-correlation at which it, or the phase correlation, stands out most.

    Phase correlation finds faint texture beside bright objects; cross-correlation finds smooth, noisy content.
    """
    summit = (correlation == ndimage.maximum_filter(correlation, 5)) & (correlation > 0)
    summit[[0, -1]] = summit[:, [0, -1]] = False
    rows, columns = np.nonzero(summit)
    root_area = np.sqrt(areas[summit])
    nearby_phase = np.max([phase[rows + y - 1, columns + x - 1] for y, x in np.ndindex(3, 3)], axis=0)
    rankings = nearby_phase / root_area, _stretched(correlation[summit]) * root_area
    best = np.concatenate([np.argsort(-ranking)[:PEAKS_CHECKED] for ranking in rankings])
    return set(zip(rows[best].tolist(), columns[best].tolist(), strict=True))


def _check(part: NDArray, other_part: NDArray, grain: float) -> tuple[float, float]:
    """The evidence that two parts show the same thing, and their correlation."""
    squares, other_squares = part**2, other_part**2
    energy = float(squares.sum()) * float(other_squares.sum())
    peakedness = float(np.vdot(squares, squares)) * float(np.vdot(other_squares, other_squares))
    if not peakedness:
        return 0.0, 0.0
    correlation = float(np.einsum("ij,ij", part, other_part)) / np.sqrt(energy)
    # All the pixels for an even texture, but only those of the object where there is just one.
    telling_pixels = min(part.size, 3 * energy / np.sqrt(peakedness))
    return float(_stretched(correlation) * np.sqrt(telling_pixels / grain)), float(correlation)


def _shift(shifts: list[NDArray], peak: tuple[int, int]) -> NDArray:
    return np.array([shifts[0][peak[0]], shifts[1][peak[1]]])


def _same_structure(part: NDArray, other_part: NDArray, along: int) -> bool:
    """Whether noise alone can explain why two parts do not correlate better. For look-alikes it cannot."""
    lines, other_lines = np.moveaxis(part, along, 0), np.moveaxis(other_part, along, 0)
    # Noise does not reach three pixels along, so what does is structure.
    structure, other_structure = (
        max(0, np.einsum("ij,ij", one[3:], one[:-3])) for one in (lines, other_lines)
    )
    return bool(np.einsum("ij,ij", part, other_part) > 0.8 * np.sqrt(structure * other_structure))


def _stretched(correlation: NDArray | float) -> NDArray:
    """Fisher's transform, under which 0.99 stands well clear of 0.9."""
    return np.arctanh(np.clip(correlation, 0, 0.999))


def _fraction(surface: NDArray, peak: tuple[int, int]) -> NDArray:
    """How far the top of a parabola through a peak lies from its pixel."""
    y, x = peak
    before, after = surface[[y - 1, y], [x, x - 1]], surface[[y + 1, y], [x, x + 1]]
    return (after - before) / (2 * (2 * surface[peak] - before - after) + 1e-12)


def _fit_by_depth(first: NDArray, second: NDArray, step: tuple[int, int], depths: NDArray) -> NDArray:
    planes, other = (part.reshape(len(part), -1) for part in overlap(first, second, np.array(step)))
    products = planes @ other.T
    energy, other_energy = (np.einsum("ij,ij->i", part, part) for part in (planes, other))
    fits = []
    for depth in depths:
        here, there = overlap_slices((len(planes),), (len(other),), np.array([depth]))
        fits.append(
            np.trace(products, -depth) / (np.sqrt(energy[here].sum() * other_energy[there].sum()) + 1e-20)
        )
    return np.array(fits)
