"""One HTML file that needs no network."""

import base64
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

import cellgraph
from cellgraph.io.atomic import atomic_path
from cellgraph.plots.style import save_figure
from cellgraph.report.blocks import Figure, Section
from cellgraph.report.tables import show_table, show_value

CSS_PIXELS_PER_INCH = 100
LARGEST_INLINE_SVG = 400_000

_MEDIA_TYPES = {b"\x89P": "png", b"\xff\xd8": "jpeg", b"GI": "gif", b"RI": "webp", b"<?": "svg+xml"}


@dataclass(frozen=True)
class _SavedFigure:
    stem: str
    content: bytes
    width: int
    height: int


def write_report(
    folder: str | Path,
    *,
    title: str,
    answer: str,
    sections: Sequence[Section],
    facts: Mapping[str, object] | None = None,
    notices: Sequence[str] = (),
    failures: Mapping[str, str] | None = None,
    settings: Mapping[str, object] | None = None,
    methods: str = "",
    references: Sequence[str] = (),
) -> Path:
    """Write report.html and figures/ into `folder`, and return the page's path.

    The page gives the `answer`, its headline `facts`, the `notices` and `failures` (reason by name) first,
    then the `sections`, the `methods` paragraph with its `references`, and the `settings`.
    """
    folder = Path(folder)
    sections = [section for section in sections if section.blocks]
    figures = [block for section in sections for block in section.blocks if isinstance(block, Figure)]
    lead, *rest = re.split(r"(?<=[a-z0-9%)]\.)\s+(?=[A-Z])", answer, maxsplit=1)
    page = _template().render(
        title=title,
        lead=lead,
        rest="".join(rest),
        facts=facts,
        notices=notices,
        failures=failures,
        sections=sections,
        figures=_save_figures(figures, folder / "figures"),
        methods=methods,
        references=references,
        settings={name: value for name, value in (settings or {}).items() if _is_set(value)},
        version=cellgraph.__version__,
    )
    with atomic_path(folder / "report.html") as partial:
        partial.write_text(page, encoding="utf-8", errors="replace")
    return folder / "report.html"


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cellgraph.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        data_url=_data_url,
        kind=lambda block: type(block).__name__,
        show_table=show_table,
        show_value=show_value,
    )
    return environment.get_template("page.html")


def _save_figures(figures: Sequence[Figure], folder: Path) -> dict[Figure, _SavedFigure]:
    saved: dict[Figure, _SavedFigure] = {}
    taken: set[str] = set()
    for block in figures:
        stem = plain = re.sub(r"[^\w-]+", "_", block.name).strip("_")[:60] or "figure"
        copy = 1
        while stem.casefold() in taken:
            copy += 1
            stem = f"{plain}_{copy}"
        taken.add(stem.casefold())
        files = save_figure(block.figure, folder / stem)
        sharp = len(files["svg"]) <= max(LARGEST_INLINE_SVG, len(files["png"]))
        width, height = (round(side * CSS_PIXELS_PER_INCH) for side in block.figure.get_size_inches())
        saved[block] = _SavedFigure(stem, files["svg" if sharp else "png"], width, height)
    return saved


def _data_url(content: bytes) -> str:
    return f"data:image/{_MEDIA_TYPES[content[:2]]};base64,{base64.b64encode(content).decode()}"


def _is_set(value: object) -> bool:
    return value is not None and not (isinstance(value, list | tuple | dict | str) and not value)
