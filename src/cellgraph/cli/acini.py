"""`cellgraph acini`."""

from pathlib import Path
from typing import Annotated

import cellgraph
from cellgraph.cli.options import FLAT, Config, OutputFolder, exit_status, keywords
from cellgraph.settings.acini import AciniSettings


def acini(
    sheet: list[Path],
    /,
    *,
    output: OutputFolder,
    settings: Annotated[AciniSettings | None, FLAT] = None,
    config: Config = None,
) -> int:
    """Measure the shape and polarity of each acinus in confocal stacks and, with labels, grade them.

    Example: cellgraph acini stacks.csv --channels nuclei=2,basal=1,lateral=0 -o results

    Parameters
    ----------
    sheet
        Sample sheet with `file` and optionally `label` and `line`, a folder with a subfolder per grade, or images.
    """
    study = cellgraph.grade_acini(sheet, output, **keywords(settings, config))
    print(study.answer)
    print(f"Report: {study.report}")
    return exit_status(study.failures)
