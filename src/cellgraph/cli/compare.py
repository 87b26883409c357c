"""`cellgraph compare`."""

from pathlib import Path
from typing import Annotated

import cellgraph
from cellgraph.cli.options import FLAT, Config, OutputFolder, keywords
from cellgraph.settings.comparison import CompareSettings


def compare(
    features: Path,
    /,
    *,
    output: OutputFolder,
    samples: Path | None = None,
    settings: Annotated[CompareSettings | None, FLAT] = None,
    config: Config = None,
) -> int:
    """Test each feature for a difference between groups, with the patient as the unit.

    Example: cellgraph compare features.csv --samples sheet.csv --plot average_degree -o differences

    Parameters
    ----------
    features
        Feature table, or any table of `sample` and numbers.
    samples
        Sample sheet with the labels and patients.
    """
    result = cellgraph.compare(features, output, samples=samples, **keywords(settings, config))
    print(result.answer)
    print(f"Report: {output / 'report.html'}")
    return 0
