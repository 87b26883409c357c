"""`cellgraph correlate`."""

from pathlib import Path
from typing import Annotated

import cellgraph
from cellgraph.cli.options import FLAT, Config, OutputFolder, keywords
from cellgraph.settings.comparison import CorrelateSettings


def correlate(
    features: Path,
    /,
    *,
    output: OutputFolder,
    samples: Path | None = None,
    settings: Annotated[CorrelateSettings | None, FLAT] = None,
    config: Config = None,
) -> int:
    """Show how features move together in each group and compartment.

    Example: cellgraph correlate features.csv --samples sheet.csv -o correlations

    Parameters
    ----------
    features
        Feature table, or any table of `sample` and numbers.
    samples
        Sample sheet with the labels and patients.
    """
    result = cellgraph.correlate(features, output, samples=samples, **keywords(settings, config))
    print(result.answer)
    print(f"Report: {output / 'report.html'}")
    return 0
