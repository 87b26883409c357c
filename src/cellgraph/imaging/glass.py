"""Telling tissue from bare glass, and sharp tissue from blurred."""

import math

import numpy as np
from numpy.typing import NDArray

from cellgraph.core import Region
from cellgraph.imaging.basins import drop_specks, fill_holes
from cellgraph.imaging.fields import ONE_FIELD, covering, has_content, is_large, level_scale, read_finite
from cellgraph.imaging.filters import block_size, enlarge, smooth
from cellgraph.imaging.view import View

MOST_PROBES = 2**22
STAINED = 0.07
"""Tissue absorbs at least this share of the light in some colour."""
BLURRED = 0.12
"""The ratio of fine to coarse detail under which an area may be out of focus."""


class Coverage:
    """A coarse map of an image's stain and sharpness, filled in as its tiles go by."""

    def __init__(self, view: View, diameter: float) -> None:
        self.view, self.diameter = view, diameter
        ndim = len(view.shape)
        sparsest = (math.prod(view.shape) * math.prod(view.spacing) / MOST_PROBES) ** (1 / ndim)
        self.steps = block_size(max(diameter / 3, 1.2 * sparsest), view.spacing)
        self.probes = [
            np.minimum(np.arange(0, size, step) + step // 2, size - 1)
            for size, step in zip(view.shape, self.steps, strict=True)
        ]
        shape = [len(positions) for positions in self.probes]
        self.absorbed = np.zeros(shape, np.float32)
        self.detail = np.zeros((2, *shape), np.float32) if is_large(view.image) and ndim == 2 else None
        self._overview = self._stained_overview()

    def may_hold_tissue(self, region: Region) -> bool:
        """False where a small level of the pyramid shows only glass, so the tile need not even be read."""
        if self._overview is None:
            return True
        return bool(self._overview[covering(region, self.view.shape, self._overview.shape)].any())

    def record(self, pixels: NDArray, core: Region, origin: tuple[int, ...]) -> bool:
        """Note a tile's pixels, and say whether there is anything in it."""
        spans = tuple(
            slice(*np.searchsorted(p, (c.start, c.stop))) for p, c in zip(self.probes, core, strict=True)
        )
        index = [probes[span] - start for probes, span, start in zip(self.probes, spans, origin, strict=True)]
        if self.view.stain.brightfield:
            probed = pixels
            for axis, positions in enumerate(index, 1):
                probed = probed.take(positions, axis=axis)
            self.absorbed[spans] = self._absorbed(probed)
            occupied = bool(
                (pixels[:, ..., ::2, ::2].reshape(len(pixels), -1).min(axis=1) < self._limit()).any()
            )
        else:
            occupied = not is_large(self.view.image) or has_content(pixels)
        if occupied and self.detail is not None:
            for detail, share in zip(self.detail, (0.08, 0.4), strict=True):
                lag = max(1, round(share * self.diameter / self.view.spacing[-1]))
                detail[spans] = _second_differences(pixels[0], index, lag)
        return occupied

    def tissue(self, centres: NDArray) -> NDArray | None:
        """The stained area of a brightfield image, nuclei included. Coarse if the image is large."""
        if not self.view.stain.brightfield:
            return None
        stained = np.clip(self.absorbed, STAINED / 2, 2 * STAINED)
        stained[self._probes_at(centres)] = 2 * STAINED
        mask = smooth(stained, self._probe_widths(0.5)) > 1.1 * STAINED
        nucleus = math.prod(np.clip(self._probe_widths(1), 1, mask.shape))
        mask = drop_specks(fill_holes(mask, 25 * nucleus), nucleus)
        mask[self._probes_at(centres)] = True
        if is_large(self.view.image):
            return mask
        if mask.all():
            return np.ones(self.view.shape, bool)
        return enlarge(smooth(mask, 0.5), self.steps, self.view.shape) > 0.5

    def blurred(self) -> NDArray | None:
        """Wide areas that lack fine detail, both in itself and beside the rest of the slide."""
        if self.detail is None or not self.detail.any():
            return None
        fine, coarse = (smooth(detail, np.maximum(self._probe_widths(3), 3)) for detail in self.detail)
        sharpness = np.sqrt(fine / np.maximum(coarse, 1e-30))
        textured = coarse > 0.05 * np.average(coarse, weights=coarse)
        limit = min(BLURRED, 0.5 * np.quantile(sharpness[textured], 0.75))
        wide = drop_specks(textured & (sharpness < limit), math.prod(np.maximum(self._probe_widths(12), 12)))
        return wide if wide.any() else None

    def _probe_widths(self, diameters: float) -> NDArray:
        return diameters * self.diameter / np.multiply(self.view.spacing, self.steps)

    def _probes_at(self, centres: NDArray) -> tuple[NDArray, ...]:
        return tuple(((centres + 0.5) // self.steps).astype(int).T)

    def _limit(self) -> NDArray:
        return (1 - STAINED) * np.array(self.view.stain.white)

    def _absorbed(self, pixels: NDArray) -> NDArray:
        white = np.array(self.view.stain.white, np.float32).reshape(-1, *[1] * (pixels.ndim - 1))
        # Scanners fill what they did not scan with black.
        return np.where(pixels.any(axis=0), 1 - (pixels / white).min(axis=0), 0)

    def _stained_overview(self) -> NDArray | None:
        image, view = self.view.image, self.view
        small = [n for n, shape in enumerate(image.levels) if math.prod(shape) <= 4 * ONE_FIELD[image.ndim]]
        if not (view.stain.brightfield and small and small[0] > view.level):
            return None
        # In a level much coarser than this a lone nucleus would fade into the glass.
        if level_scale(image, small[0])[-1] * image.spacing[-1] > 3 * self.diameter:
            return None
        return self._absorbed(read_finite(image, None, small[0], view.stain.channels)) > STAINED / 2


def _second_differences(plane: NDArray, index: list[NDArray], lag: int) -> NDArray:
    """The squared Laplacian at a grid of places, from pixels `lag` away."""
    rows, columns = (np.clip(i, lag, size - 1 - lag) for i, size in zip(index, plane.shape, strict=True))
    total = np.float32(-4) * plane[np.ix_(rows, columns)]
    for offset in (-lag, lag):
        total += plane[np.ix_(rows + offset, columns)]
        total += plane[np.ix_(rows, columns + offset)]
    return total**2
