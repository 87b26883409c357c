"""`cellgraph features`."""

from pathlib import Path
from typing import Annotated

import cellgraph
from cellgraph.cli.options import FLAT, Config, OutputFile, exit_status, keywords
from cellgraph.settings.pipeline import FeatureCommandSettings


def features(
    cells: list[Path],
    /,
    *,
    output: OutputFile,
    settings: Annotated[FeatureCommandSettings | None, FLAT] = None,
    config: Config = None,
) -> int:
    """Measure the graphs of cell tables, and write a row for each sample and compartment.

    Example: cellgraph features cells.csv --radius 20 -o features.csv

    Parameters
    ----------
    cells
        Cell tables, or a folder of them.
    """
    table = cellgraph.feature_table(cells, output, **keywords(settings, config))
    print(f"Samples: {table['sample'].nunique():,}. Written to {output}")
    return exit_status(table.attrs["failures"])
