"""The shape that every method of finding nuclei takes, so that one loop can run any of them in tiles."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from numpy.typing import NDArray

from cellgraph.imaging.basins import Labels


@dataclass(frozen=True)
class Found:
    """Objects numbered 1 to n without gaps, and any columns that the method itself knows for them."""

    labels: Labels
    columns: dict[str, NDArray] = field(default_factory=dict)


@dataclass(frozen=True)
class Finder:
    """A method, calibrated for one image.

    `find` takes a tile's pixels, (channel, [z,] y, x), and where the tile starts. Tiles start at multiples
    of `alignment`, and results nearer than `margin` pixels to a cut edge are not used. `threads` says
    whether several tiles may be worked on at once.
    """

    find: Callable[[NDArray, tuple[int, ...]], Found]
    alignment: tuple[int, ...]
    margin: tuple[int, ...]
    threads: bool = True


def in_pixels(length: float, spacing: Sequence[float]) -> tuple[int, ...]:
    return tuple(math.ceil(length / step) for step in spacing)
