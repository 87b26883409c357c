"""`cellgraph predict`."""

from pathlib import Path
from typing import Annotated

import cellgraph
from cellgraph.cli.options import FLAT, Config, OutputFile, exit_status, keywords
from cellgraph.settings.study import PredictSettings


def predict(
    model: Path,
    inputs: list[Path],
    /,
    *,
    output: OutputFile,
    samples: Path | None = None,
    settings: Annotated[PredictSettings | None, FLAT] = None,
    config: Config = None,
) -> int:
    """Apply a saved model to new samples, with the settings that made its features.

    Example: cellgraph predict results new1.tif new2.tif -o predictions.csv

    Parameters
    ----------
    model
        Results folder of `run`, `classify` or `acini`.
    inputs
        Images, cell tables, a sample sheet or a feature table.
    samples
        Sheet that says which samples are one patient's. Adds a prediction for each patient.
    """
    table = cellgraph.predict(model, inputs, output, samples=samples, **keywords(settings, config))
    print(f"Predictions: {len(table):,}. Written to {output}")
    return exit_status(table.attrs["failures"])
