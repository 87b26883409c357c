"""Writing the results folder of an analysis that needs nothing but its own result."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol

from cellgraph.io.atomic import write_json
from cellgraph.report import Section
from cellgraph.runner import results_folder
from cellgraph.settings.base import Settings

FORMAT_VERSION = 1


class Result(Protocol):
    @property
    def answer(self) -> str: ...
    @property
    def notices(self) -> Sequence[str]: ...
    @property
    def methods(self) -> str: ...
    def summary(self) -> dict[str, Any]: ...
    def sections(self) -> list[Section]: ...
    def save(self, folder: Path) -> None: ...


def publish(
    result: Result,
    output: str | Path,
    *,
    command: str,
    title: str,
    settings: Settings,
    inputs: Iterable[object],
) -> None:
    from cellgraph.report import write_report

    with results_folder(output, command=command, settings=settings, inputs=inputs) as folder:
        result.save(folder)
        summary = {"format_version": FORMAT_VERSION, "answer": result.answer, **result.summary()}
        write_json(folder / "result.json", summary | {"notices": result.notices})
        write_report(
            folder,
            title=title,
            answer=result.answer,
            sections=result.sections(),
            notices=result.notices,
            settings=settings.model_dump(mode="json"),
            methods=result.methods,
        )
