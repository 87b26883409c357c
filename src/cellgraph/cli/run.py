"""`cellgraph run`."""

from pathlib import Path
from typing import Annotated

import cellgraph
from cellgraph.cli.options import FLAT, Config, OutputFolder, exit_status, keywords
from cellgraph.settings.study import RunSettings


def run(
    sheet: Path,
    /,
    *,
    output: OutputFolder,
    cells: Path | None = None,
    settings: Annotated[RunSettings | None, FLAT] = None,
    config: Config = None,
) -> int:
    """From images or cell tables to a validated answer and a report.

    Example: cellgraph run samples.csv -o results

    Parameters
    ----------
    sheet
        Sample sheet, a folder with a subfolder per label, or a cell table that holds its own labels.
    cells
        Cell table with the sheet's samples, in place of images.
    """
    study = cellgraph.run(sheet, output, cells=cells, **keywords(settings, config))
    print(study.answer)
    print(f"Report: {study.report}")
    return exit_status(study.failures)
