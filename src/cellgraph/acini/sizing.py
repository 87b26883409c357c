"""The nuclei's diameter, in images where a whole acinus is a blob as well."""

import numpy as np
from numpy.typing import NDArray

from cellgraph.acini.binarising import binarise
from cellgraph.acini.outlining import UNMARKED_CLOSING, enclosed
from cellgraph.core import Image
from cellgraph.imaging import distance_inside, shrink
from cellgraph.imaging.filters import block_size
from cellgraph.imaging.sizing import blob_diameter

LIMITS_IN_MICRONS = (4.0, 15.0)
FEWEST_PIXELS = 3.0
MOST_PLANES = 24


def nucleus_diameter(image: Image, nuclei: NDArray) -> float | None:
    """In the working unit, or None where there are no blobs at all."""
    step = image.spacing[-1]
    planes = nuclei[:: -(-len(nuclei) // MOST_PLANES)] if nuclei.ndim == 3 else nuclei
    signals = [planes.astype(np.float32)]
    if image.unit:
        low, high = (max(limit / step, FEWEST_PIXELS) for limit in LIMITS_IN_MICRONS)
        found = blob_diameter(signals, (low, high), brightfield=False)
        return found and found * step
    found = blob_diameter(signals, (FEWEST_PIXELS, min(image.shape[-2:]) / 5), brightfield=False)
    if (
        found
        and found > 4 * FEWEST_PIXELS
        and _stand_alone(planes.max(axis=0) if planes.ndim == 3 else planes, found)
    ):
        return blob_diameter(signals, (FEWEST_PIXELS, found / 4), brightfield=False) or found
    return found


def _stand_alone(plane: NDArray, diameter: float) -> bool:
    """Whether blobs of this size form no clusters, and so are the acini themselves and not their nuclei."""
    factors = block_size(diameter / 5, (1, 1))
    spacing = np.divide(factors, diameter)
    solid = enclosed(binarise(shrink(plane, factors), spacing).mask, spacing, UNMARKED_CLOSING / 2)
    return bool(distance_inside(solid, spacing, 2).max() < 0.85)
