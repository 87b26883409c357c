"""Whether an embryo has a pattern at all."""

from typing import NamedTuple

import numpy as np

from cellgraph.embryos.foreground import BRIGHT_FIELD, Foreground
from cellgraph.embryos.pixels import Floats

ACCEPTED, UNSTAINED, UNIFORM = "accepted", "unstained", "uniform"
EVEN = 0.8
"""Stain is uniform where the weak parts of the interior reach this share of the strong parts anywhere."""
EVEN_IN_DEPTH = 0.62
"""The same in bright field, where the light crosses more stain in the embryo's thick middle."""
RIM_SHADE = 2.5
"""In bright field the rim of a bare embryo can be this many times darker than the faintest stain."""
_INTERIOR = (slice(4, -4), slice(7, -7))


class Staining(NamedTuple):
    status: str
    base: float
    """The signal of unstained tissue."""
    peak: float
    """The strongest signal above that."""


def judge(patterns: Floats, foreground: Foreground) -> Staining:
    """`patterns` holds the map of the stain and, in fluorescence, that of the nuclei."""
    ranked, interior = np.sort(patterns[0], axis=None), np.sort(patterns[0][_INTERIOR], axis=None)
    top, strong = float(ranked[-3]), float(ranked[-len(ranked) // 20])
    weak, usual = float(interior[len(interior) // 10]), float(interior[len(interior) // 2])
    faintest = foreground.faintest
    if foreground.modality == BRIGHT_FIELD:
        # Absorbance has no sure zero: it depends on the camera's white balance and the embryo's own colour.
        base, even = max(float(ranked[len(ranked) // 10]), 0), EVEN_IN_DEPTH
        level = max(weak, 0)
        flat = interior[-1] - level <= faintest and top - level <= RIM_SHADE * faintest
    else:
        base, even = 0, EVEN
        flat = top - max(weak, 0) <= faintest
    if flat and usual <= faintest:
        status = UNSTAINED
    # A small bright patch, such as the pole cells, is a pattern too.
    elif flat or (weak > even * strong and weak > 0.8 * even * top) or _follows_nuclei(patterns):
        status = UNIFORM
    else:
        status = ACCEPTED
    return Staining(status, base, max(top - base, 1e-12))


def _follows_nuclei(patterns: Floats) -> bool:
    """An optical section of a uniformly stained embryo is a ring, as its nuclei are."""
    if len(patterns) == 1 or np.array_equal(*patterns):
        return False
    stain, nuclei = (pattern / max(pattern.mean(), 1e-12) + 0.1 for pattern in np.maximum(patterns, 0))
    ratio = np.sort(stain / nuclei, axis=None)
    return bool(ratio[len(ratio) // 20] > EVEN * ratio[-len(ratio) // 20] and ratio[-3] < 1.5)
