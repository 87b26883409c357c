"""Figures in the house style. Nothing here touches pyplot or leaves matplotlib's settings changed."""

import io
import re
import warnings
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.ticker import LogFormatter, NullFormatter, StrMethodFormatter

from cellgraph.io.atomic import atomic_path
from cellgraph.plots.colours import FAINT, INK, MUTED, PALETTE

DOTS_PER_INCH = 150
TEXT_SIZE = 9
TITLE_SIZE = 10

_EDITABLE_TEXT: dict[Any, Any] = {"pdf.fonttype": 42, "svg.fonttype": "none"}
_STYLE: dict[Any, Any] = {
    **_EDITABLE_TEXT,
    "axes.edgecolor": MUTED,
    "axes.facecolor": "white",
    "axes.labelcolor": INK,
    "axes.labelsize": TEXT_SIZE,
    "axes.linewidth": 0.7,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "savefig.bbox": None,
    "svg.hashsalt": "cellgraph",
    "text.color": INK,
    # Fitting letters to the pixel grid is slow, and barely shows at this resolution.
    "text.hinting": "no_hinting",
    "text.parse_math": False,
}
_NO_DATE: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_NOT_XML = re.compile(r"[\x00-\x09\x0b-\x1f]")


class HouseFigure(Figure):
    """A figure that styles whatever is drawn on it, and shows in notebooks."""

    def add_subplot(self, *arguments: Any, **options: Any) -> Any:
        with rc_context(_STYLE):
            axes = super().add_subplot(*arguments, **options)
        axes.set_prop_cycle(color=PALETTE)
        axes.tick_params(color=MUTED, labelcolor=INK, labelsize=TEXT_SIZE - 0.5, length=3, width=0.7)
        return axes

    def draw(self, renderer: Any) -> None:
        with rc_context(_STYLE):
            _tidy(self)
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with rc_context(_EDITABLE_TEXT):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        return figure_files(self, ("png",), dots_per_inch=100)["png"]


def new_figure(width: float = 6.4, height: float = 3.6, **options: Any) -> Figure:
    """An empty figure, sized in inches. Add axes with `figure.subplots()`. Text is never read as maths."""
    return HouseFigure(figsize=(width, height), **{"layout": "constrained", "facecolor": "white", **options})


def figure_files(
    figure: Figure, formats: tuple[str, ...] = ("png", "svg"), dots_per_inch: int = DOTS_PER_INCH
) -> dict[str, bytes]:
    """The figure as a file of each format. Text in SVG and PDF stays editable."""
    files = {}
    engine, own_dpi = figure.get_layout_engine(), figure.dpi
    with rc_context(_STYLE), warnings.catch_warnings():
        # A script that the bundled font lacks still shows in the SVG, which uses the fonts of the reader.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        _tidy(figure)
        # Laying out once, and not again for each format, saves a third of the time.
        figure.set_dpi(dots_per_inch)
        if engine is not None:
            engine.execute(figure)
        figure.set_layout_engine(None)
        for extension in formats:
            buffer = io.BytesIO()
            figure.savefig(buffer, format=extension, dpi=dots_per_inch, metadata=_NO_DATE.get(extension))
            files[extension] = buffer.getvalue()
    figure.set_dpi(own_dpi)
    figure.set_layout_engine(engine)
    return files


def save_figure(figure: Figure, stem: str | Path) -> dict[str, bytes]:
    """Write `stem`.png and `stem`.svg, and return their contents."""
    files = figure_files(figure)
    for extension, content in files.items():
        with atomic_path(f"{stem}.{extension}") as partial:
            partial.write_bytes(content)
    return files


def _tidy(figure: Figure) -> None:
    """Style what callers added after the axes were made."""
    for axes in figure.axes:
        if float(axes.title.get_fontsize()) > TITLE_SIZE:
            axes.title.set(fontsize=TITLE_SIZE)
    for artist in figure.findobj(lambda artist: isinstance(artist, Text | Legend | Axis)):
        if isinstance(artist, Text):
            artist.set_parse_math(False)
            artist.set_text(_NOT_XML.sub(" ", artist.get_text()))
        elif isinstance(artist, Legend):
            artist.set_frame_on(False)
            for text in [*artist.get_texts(), artist.get_title()]:
                text.set_fontsize(min(float(text.get_fontsize()), TEXT_SIZE))
        elif isinstance(artist, Axis) and isinstance(artist.get_major_formatter(), LogFormatter):
            # The usual labels of a log axis are maths, which is off.
            artist.set_major_formatter(StrMethodFormatter("{x:g}"))
            artist.set_minor_formatter(NullFormatter())
