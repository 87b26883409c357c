"""How images and cell tables are read."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from cellgraph.settings.base import Names, Settings, split_commas


def _sizes(value: Any) -> Any:
    if isinstance(value, dict):
        return [value[axis] for axis in "xyz" if axis in value]
    return split_commas(value)


def _checked_axes(axes: str) -> str:
    axes = axes.strip().upper()
    if not {"Y", "X"} <= set(axes) <= set("TPZCSYX") or len(set(axes)) < len(axes):
        raise ValueError("Give Y, X and any of Z, C (channel), S (red, green, blue), T and P, each once")
    return axes


def _checked_plane(plane: str) -> str:
    plane = plane.strip().lower()
    if plane not in ("middle", "max") and not plane.isdecimal():
        raise ValueError("Give middle, max or the number of a plane, counting from 0")
    return plane


PixelSize = Annotated[
    tuple[Annotated[float, Field(gt=0)], ...], BeforeValidator(_sizes), Field(min_length=1, max_length=3)
]


class ReadSettings(Settings):
    pixel_size: PixelSize | None = None
    """Microns per pixel, as one value or X,Y[,Z]. Replaces an image's scale, and scales a table in pixels."""

    columns: Names = ()
    """Columns of a cell table that are not recognised, such as x=PosX,y=PosY,sample=patient+fov."""

    axes: Annotated[str, AfterValidator(_checked_axes)] | None = None
    """Order of an image's axes where the file does not say, such as ZYX or CYX."""

    plane: Annotated[str, AfterValidator(_checked_plane)] | None = None
    """Analyse a stack in 2D: middle, max (the maximum projection) or a plane's number, from 0."""
