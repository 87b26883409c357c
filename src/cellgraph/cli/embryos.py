"""`cellgraph embryos`."""

from pathlib import Path
from typing import Annotated

import cellgraph
from cellgraph.cli.options import FLAT, Config, OutputFolder, exit_status, keywords
from cellgraph.settings.embryos import EmbryoStudySettings


def embryos(
    sheet: Path,
    /,
    *,
    output: OutputFolder,
    settings: Annotated[EmbryoStudySettings | None, FLAT] = None,
    config: Config = None,
) -> int:
    """Link the genes that share a pattern in in situ images of embryos, stage by stage.

    Example: cellgraph embryos images.csv --annotations terms.csv -o results

    Parameters
    ----------
    sheet
        Table with `file`, `gene`, `stage` and optionally `head` (left, right, up or down).
    """
    study = cellgraph.embryo_networks(sheet, output, **keywords(settings, config))
    print(study.answer)
    print(f"Report: {study.report}")
    return exit_status(study.failures)
