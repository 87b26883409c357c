"""`cellgraph tensor`."""

from pathlib import Path
from typing import Annotated

import cellgraph
from cellgraph.cli.options import FLAT, Config, OutputFolder, keywords
from cellgraph.settings.tensor import Method, TensorSettings


def tensor(
    method: Method,
    source: Path,
    /,
    *,
    output: OutputFolder,
    samples: Path | None = None,
    matrix: Path | None = None,
    matrix_samples: Path | None = None,
    settings: Annotated[TensorSettings | None, FLAT] = None,
    config: Config = None,
) -> int:
    """Factorise features over samples, times or compartments.

    Example: cellgraph tensor couple cultures.csv --matrix sections.csv --samples sheet.csv --series dish -o out

    Parameters
    ----------
    method
        `couple` factorises SOURCE and --matrix together; `project` finds when SOURCE is nearest to --matrix.
    source
        Feature table, or a .npy array whose first axis is the features.
    samples
        Sample sheet of the feature table.
    matrix
        couple, project: feature table or .npy of the tissue that the cultures are set against.
    matrix_samples
        Sample sheet of --matrix. By default, the one of --samples.
    """
    sources = {"samples": samples, "matrix": matrix, "matrix_samples": matrix_samples}
    result = cellgraph.tensor(method, source, output, **sources, **keywords(settings, config))
    print(result.answer)
    print(f"Report: {output / 'report.html'}")
    return 0
