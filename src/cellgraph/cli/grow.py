"""`cellgraph grow`."""

from pathlib import Path
from typing import Annotated

import cellgraph
from cellgraph.cli.options import FLAT, Config, OutputFolder, keywords
from cellgraph.settings.growth import GrowSettings


def grow(
    inputs: list[Path],
    /,
    *,
    output: OutputFolder,
    settings: Annotated[GrowSettings | None, FLAT] = None,
    config: Config = None,
) -> None:
    """Simulate the growth and clefts of a gland and, given later images, fit its rates and compare.

    Example: cellgraph grow gland.tif --channels nuclei=0,marker=1 --steps 40 --egf 1.5 -o growth

    Parameters
    ----------
    inputs
        An image or a cell table. For one gland over time: several in order, a time-lapse, or a sheet with
        `file` and `time` or `step`.
    """
    study = cellgraph.grow(inputs, output, **keywords(settings, config))
    print(study.answer)
    print(f"Report: {study.report}")
