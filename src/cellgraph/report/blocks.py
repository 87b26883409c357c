"""What a report is made of. All text is shown as it is, never as HTML."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import matplotlib.figure
    import pandas as pd

    from cellgraph.plots import TissueView


@dataclass(frozen=True)
class Text:
    """Prose. A blank line starts a new paragraph."""

    text: str


@dataclass(frozen=True)
class Notice:
    """Something that the reader must not miss."""

    text: str


@dataclass(frozen=True)
class Facts:
    """A few headline values, by label."""

    values: Mapping[str, object]


@dataclass(frozen=True, eq=False)
class Table:
    """A table that sorts by any column. An index of names is shown; one of row numbers is not."""

    frame: pd.DataFrame
    caption: str = ""


@dataclass(frozen=True, eq=False)
class Figure:
    """A figure, also saved as figures/`name`.png and .svg. Narrow figures in a row sit side by side."""

    name: str
    figure: matplotlib.figure.Figure
    caption: str = ""


@dataclass(frozen=True)
class Picture:
    """A JPEG, PNG or GIF file's content, shown alone or in a gallery."""

    title: str
    content: bytes
    caption: str = ""


@dataclass(frozen=True)
class Gallery:
    """Small pictures. A click enlarges one, or opens the viewer's view of the same name."""

    pictures: Sequence[Picture]
    wide: bool = False
    """Whether the pictures are over twice as wide as they are tall."""


@dataclass(frozen=True)
class Viewer:
    """Points and edges over a picture, to zoom into and colour, one view at a time."""

    views: Sequence[TissueView]


Block = Text | Notice | Facts | Table | Figure | Picture | Gallery | Viewer


@dataclass(frozen=True)
class Section:
    """Blocks under a heading. A `collapsed` section opens on a click."""

    title: str
    blocks: Sequence[Block]
    collapsed: bool = False
