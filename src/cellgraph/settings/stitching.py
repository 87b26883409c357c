"""How tiles are joined into a mosaic."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator

from cellgraph.settings.base import Settings
from cellgraph.settings.reading import ReadSettings


def _rows_by_columns(value: Any) -> str:
    text = "x".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    if not (match := re.fullmatch(r"\s*([1-9]\d{0,4})\s*[xX×,]\s*([1-9]\d{0,4})\s*", text)):
        raise ValueError("Give the numbers of rows and columns, such as 3x4")
    return "x".join(match.groups())


def _fraction(overlap: float) -> float:
    fraction = overlap / 100 if overlap >= 1 else overlap
    if not 0 <= fraction <= 0.9:
        raise ValueError("Give a fraction from 0 to 0.9, or a percentage from 1 to 90")
    return fraction


class StitchSettings(Settings):
    overlap: Annotated[float, AfterValidator(_fraction)] | None = None
    """Rough overlap of neighbouring tiles in a grid, as 0.1 or 10 (percent). By default it is measured."""

    stitch_channel: str | None = None
    """Channel on which tiles are matched, by name or 0-based index. By default, all."""


class MosaicSettings(StitchSettings, ReadSettings):
    """The options of `stitch`."""

    grid: Annotated[str, BeforeValidator(_rows_by_columns)] | None = None
    """Rows and columns, such as 3x4, of tiles given as a folder or list, in the order of their names."""

    tile_order: Literal["rows", "columns", "snake-rows", "snake-columns"] | None = None
    """The path that the stage took over that grid. By default, the one under which the tiles match."""
