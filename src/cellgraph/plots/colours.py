"""Colours that stay apart for colour-blind readers."""

import colorsys
from collections.abc import Hashable, Iterable

INK = "#1f2933"
MUTED = "#66727f"
FAINT = "#d5dae0"
ACCENT = "#0072b2"
SEQUENTIAL = "viridis"
DIVERGING = "RdBu_r"

# Okabe and Ito's colours, then Paul Tol's muted ones.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#882255", "#44aa99", "#999933", "#aa4499", "#332288", "#ddcc77", "#117733"),
)

_GOLDEN_TURN = 0.381966


def group_colours[Name: Hashable](names: Iterable[Name]) -> dict[Name, str]:
    """A colour for each distinct name. Names are sorted first, so a group has one colour in every figure.

    >>> group_colours(["treated", "control", "treated"])
    {'control': '#0072b2', 'treated': '#e69f00'}
    """
    return {name: _colour(place) for place, name in enumerate(sorted(set(names), key=str))}


def _colour(place: int) -> str:
    if place < len(PALETTE):
        return PALETTE[place]
    channels = colorsys.hls_to_rgb(place * _GOLDEN_TURN % 1, (0.45, 0.6, 0.75)[place % 3], 0.6)
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)
