"""Nodes by colour: k-means in Lab space, then the grid squares that hold enough of the cell colours."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from cellgraph.core import InputError
from cellgraph.imaging.fields import has_content
from cellgraph.imaging.filters import shrink
from cellgraph.imaging.finder import Finder, Found
from cellgraph.imaging.stains import Stain
from cellgraph.imaging.thresholds import quantiles, sample
from cellgraph.settings.segmentation import SegmentSettings

SAMPLED_COLOURS = 600
LEAST_CONTRAST = 8
"""Clusters whose lightness differs by less are shades of one background."""
COLOUR_STEPS = 64


class Palette:
    """The colours of one image: white-balanced RGB for brightfield, or greys for one channel."""

    def __init__(self, stain: Stain, fields: Sequence[NDArray]) -> None:
        values = np.array(
            [np.concatenate([sample(f[c]) for f in fields]) for c in range(len(stain.channels))]
        )
        low, high = (0.0, 0.0) if stain.brightfield else quantiles(values, (0.01, 0.9999))
        self.low = np.float32(low)
        self.spans = np.array(stain.white or [max(high - low, 1e-12)], np.float32)
        self.values = values

    def codes(self, pixels: NDArray) -> NDArray:
        """Each pixel's row in `table`, which spares converting every pixel to Lab."""
        codes = np.zeros(pixels.shape[1:], np.int32)
        for plane, span in zip(pixels, self.spans, strict=True):
            steps = (plane - self.low) * np.float32((COLOUR_STEPS - 1) / span) + np.float32(0.5)
            codes = codes * COLOUR_STEPS + np.clip(steps, 0, COLOUR_STEPS - 1).astype(np.int32)
        return codes

    def lab(self, codes: NDArray) -> NDArray:
        from skimage.color import rgb2lab

        steps = np.column_stack(np.unravel_index(codes, (COLOUR_STEPS,) * len(self.spans)))
        return rgb2lab(np.broadcast_to(steps / (COLOUR_STEPS - 1), (len(codes), 3)))

    def sample(self) -> list[list[float]]:
        """Some pixels' Lab colours, for the study's clusters."""
        codes = np.sort(self.codes(self.values))
        picks = np.linspace(0, len(codes) - 1, SAMPLED_COLOURS).astype(int)
        return self.lab(codes[picks]).round(1).tolist()

    def clusters(self, pixels: NDArray, centres: NDArray) -> NDArray:
        """The number of the nearest centre to each pixel."""
        from scipy.cluster.vq import vq

        codes = self.codes(pixels)
        present = np.flatnonzero(np.bincount(codes.ravel()))
        nearest = np.zeros(present[-1] + 1, np.uint8)
        nearest[present] = vq(self.lab(present), centres)[0]
        return nearest.take(codes)


def cluster_colours(colours: Sequence[Sequence[float]], count: int) -> NDArray:
    """The k-means centres of Lab colours, darkest first. The colours' order does not matter."""
    from sklearn.cluster import KMeans

    points, weights = np.unique(colours, axis=0, return_counts=True)
    model = KMeans(min(count, len(points)), n_init=8, random_state=0)
    centres = model.fit(points, sample_weight=weights).cluster_centers_
    centres = centres[np.argsort(centres[:, 0])]
    # An image of few colours leaves some clusters empty; these repeat a middle one.
    middle = len(centres) // 2
    return np.insert(centres, [middle] * (count - len(centres)), centres[middle], axis=0).round(1)


def colour_centres(palette: Palette, settings: SegmentSettings) -> NDArray:
    if settings.colour_centres:
        return np.reshape(settings.colour_centres, (-1, 3))
    return cluster_colours(palette.sample(), settings.colours)


def cell_clusters(centres: NDArray, brightfield: bool, settings: SegmentSettings) -> list[int]:
    """The clusters that were chosen or else the darkest, or for fluorescence those well above the darkest."""
    if settings.cell_colours:
        return list(settings.cell_colours)
    above = centres[:, 0] - centres[:, 0].min()
    if above.max() < LEAST_CONTRAST:
        return []
    return np.flatnonzero(above == 0 if brightfield else above > above.max() / 3).tolist()


def grid_finder(
    stain: Stain, fields: Sequence[NDArray], spacing: Sequence[float], side: float, settings: SegmentSettings
) -> Finder:
    """Each node's outline is its square, so it lies at the square's centre."""
    if side < spacing[-1]:
        raise InputError(f"--grid-size {side:g} is less than one pixel, which is {spacing[-1]:.3g} wide.")
    palette = Palette(stain, fields)
    centres = colour_centres(palette, settings)
    is_cell = np.isin(np.arange(len(centres)), cell_clusters(centres, stain.brightfield, settings))
    # Noise and shading fall into clusters too.
    is_cell &= any(has_content(field, faintest=0.1 * stain.brightfield) for field in fields)
    steps = tuple(max(1, round(side / step)) for step in spacing)

    def find(pixels: NDArray, origin: tuple[int, ...]) -> Found:
        shares = shrink(is_cell.take(palette.clusters(pixels, centres)), steps)
        nodes = shares > settings.grid_threshold + 1e-6
        numbers = np.cumsum(nodes, dtype=np.int32).reshape(nodes.shape) * nodes
        squares = np.ix_(
            *(np.arange(size) // step for size, step in zip(pixels.shape[1:], steps, strict=True))
        )
        return Found(numbers[squares], {"cell_share": shares[nodes].astype(float)})

    return Finder(find, steps, (0,) * len(steps))
