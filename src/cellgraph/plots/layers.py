"""A per-cell column as one byte a cell, with the colours and labels of those bytes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import to_rgba_array
from numpy.typing import NDArray

from cellgraph.plots.colours import ACCENT, SEQUENTIAL, group_colours

MISSING = 255
MISSING_COLOUR = "#9aa4ae"
MOST_CATEGORIES = 60


@dataclass(frozen=True, eq=False)
class Layer:
    """A cell's code is its place in `categories`, or else stands for the number `low + code * step`.

    A `rounded` layer spans the 1st to 99th percentile, so that a few extremes do not take all the colours.
    """

    name: str
    codes: NDArray[np.uint8]
    colours: NDArray[np.uint8]
    categories: list[str] | None = None
    low: float = 0
    step: float = 1
    rounded: bool = False

    @property
    def high(self) -> float:
        return self.low + self.step * (len(self.colours) - 1)

    def cell_colours(self) -> NDArray[np.uint8]:
        table = np.tile(_bytes([MISSING_COLOUR]), (MISSING + 1, 1))
        table[: len(self.colours)] = self.colours
        return table[self.codes]


def plain_layer(count: int, colour: str = ACCENT) -> Layer:
    return Layer("one colour", np.zeros(count, np.uint8), _bytes([colour]), ["cells"])


def colour_layer(column: pd.Series, known: Sequence[str] = ()) -> Layer | None:
    """The layer of a column; None if it is empty, or is text with too many different values to colour.

    Names are coloured as they would be if all the `known` ones were present.
    """
    name = str(column.name)
    if column.dtype.kind in "iuf":
        return _number_layer(name, column.to_numpy(float, na_value=np.nan))
    codes, values = pd.factorize(column)
    if not 0 < len(values) <= MOST_CATEGORIES:
        return None
    present = set(map(str, values))
    colours = {name: colour for name, colour in group_colours({*present, *known}).items() if name in present}
    places = np.array([*(list(colours).index(str(value)) for value in values), MISSING], np.uint8)
    return Layer(name, places[codes], _bytes(list(colours.values())), list(colours))


def _number_layer(name: str, values: NDArray) -> Layer | None:
    known = np.isfinite(values)
    finite = values[known]
    if not len(finite):
        return None
    ordered = np.sort(finite)
    low, high = ordered[0], ordered[-1]
    rounded = bool(high > low and (high - low >= MISSING or (finite != np.rint(finite)).any()))
    extremes = len(ordered) // 100
    if rounded and ordered[extremes] < ordered[-1 - extremes]:
        low, high = ordered[extremes], ordered[-1 - extremes]
    count = MISSING if rounded else int(high - low) + 1
    step = (high - low) / (count - 1) if rounded else 1
    codes = np.full(len(values), MISSING, np.uint8)
    codes[known] = np.rint((np.clip(finite, low, high) - low) / step)
    return Layer(name, codes, _ramp(count), None, float(low), float(step), rounded)


@cache
def _ramp(count: int) -> NDArray[np.uint8]:
    return colormaps[SEQUENTIAL](np.linspace(0, 1, count), bytes=True)[:, :3]


def _bytes(colours: list[str]) -> NDArray[np.uint8]:
    return np.rint(255 * to_rgba_array(colours)[:, :3]).astype(np.uint8)
