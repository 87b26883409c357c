"""The nuclei of a field of acini. Those of a finely sampled stack are found on merged pixels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from cellgraph.core import Cells, Image
from cellgraph.imaging import find_cells, shrink

PIXELS_PER_NUCLEUS = 7.0
"""The watershed blurs a stack by a sixth of a nucleus, so finer pixels would only cost time."""
LEAST_CUT_AREA = 0.1
"""The area, in squared diameters, that a nucleus must have in a section to count there."""


@dataclass(frozen=True, eq=False)
class Nuclei:
    """A pixel of `labels` is `factor` of the image's wide. `diameter` is in the image's pixels."""

    cells: Cells
    labels: NDArray
    factor: int
    diameter: float

    def count_in(self, place: tuple[int | slice, ...], inside: NDArray, chosen: NDArray) -> int:
        """How many of the `chosen` nuclei a window of one slice cuts, within its mask `inside`."""
        *depth, rows, columns = place
        y, x = (np.r_[part] // self.factor for part in (rows, columns))
        window = (
            *(slice(z, z + 1) for z in np.array(depth, int)),
            slice(y[0], y[-1] + 1),
            slice(x[0], x[-1] + 1),
        )
        labels = self.labels[window].reshape(y[-1] + 1 - y[0], -1)[np.ix_(y - y[0], x - x[0])]
        areas = np.bincount(labels[inside], minlength=len(chosen) + 1)[1:]
        return int(np.count_nonzero(areas[chosen] > LEAST_CUT_AREA * self.diameter**2))

    def slice_step(self) -> float:
        """With no scale, the step between slices in pixels that makes the nuclei round."""
        boxes = [box for box in ndimage.find_objects(self.labels[:]) if box]
        if not boxes:
            return 1.0
        deep, high, wide = np.median([[part.stop - part.start for part in box] for box in boxes], axis=0)
        return max(1.0, self.factor * float(high + wide) / 2 / float(deep))


def find_nuclei(image: Image, channel: NDArray, diameter: float) -> Nuclei:
    across = diameter / max(image.spacing[-2:])
    factor = max(int(across / PIXELS_PER_NUCLEUS), 1) if image.ndim == 3 else 1
    scale = image.pixel_size and {
        axis: size * (1 if axis == "z" else factor) for axis, size in image.pixel_size.items()
    }
    pixels = shrunk(channel, np.array([1, factor, factor])) if factor > 1 else channel
    # With no scale, lengths are in the merged pixels until they are put back below.
    stretch = 1 if scale else factor
    found = find_cells(
        Image.from_array(pixels, axes="ZYX"[-image.ndim :], pixel_size=scale, name=image.name),
        nucleus_diameter=diameter / stretch,
        stain="fluorescence",
        keep_glass=True,
        keep_labels=True,
    )
    assert found.labels is not None
    points = found.cells.points.copy()
    points[:, :2] = points[:, :2] * stretch + (factor - 1) / 2 * np.array(image.spacing[:-3:-1])
    return Nuclei(Cells(points, unit=image.unit, sample=image.name), found.labels, factor, across)


def shrunk(channel: NDArray, factors: NDArray) -> NDArray:
    """A slab at a time, so that the whole channel is never held as floats."""
    if channel.ndim == 2:
        return shrink(channel, factors)
    return np.concatenate(
        [shrink(channel[z : z + factors[0]], factors) for z in range(0, len(channel), factors[0])]
    )
