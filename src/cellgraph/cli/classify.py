"""`cellgraph classify`."""

from pathlib import Path
from typing import Annotated

import cellgraph
from cellgraph.cli.options import FLAT, Config, OutputFolder, keywords
from cellgraph.settings.analysis import ClassifyCommandSettings


def classify(
    features: Path,
    /,
    *,
    output: OutputFolder,
    samples: Path | None = None,
    settings: Annotated[ClassifyCommandSettings | None, FLAT] = None,
    config: Config = None,
) -> int:
    """Test how well features predict classes, grades, a number or survival in unseen patients.

    Example: cellgraph classify features.csv --samples sheet.csv -o model

    Parameters
    ----------
    features
        Feature table, or any table of `sample` and numbers.
    samples
        Sample sheet with the labels and patients. By default they are columns of the feature table.
    """
    result = cellgraph.classify(features, output, samples=samples, **keywords(settings, config))
    print(result.answer)
    print(f"Report: {output / 'report.html'}")
    return 0
