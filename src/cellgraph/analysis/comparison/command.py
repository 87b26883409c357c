"""`compare`: from a feature table and a sheet to differences.csv and a report."""

from pathlib import Path
from typing import Any

from cellgraph.analysis.cohort import Source, build_cohort
from cellgraph.analysis.comparison.result import Comparison
from cellgraph.analysis.comparison.testing import compare_cohort
from cellgraph.analysis.publishing import publish
from cellgraph.io import read_features, read_sheet
from cellgraph.settings.comparison import CompareSettings


def compare(
    features: Source, output: str | Path | None = None, *, samples: Source | None = None, **options: Any
) -> Comparison:
    """Test each feature against the outcome, with the patient as the unit.

    `features` and `samples` (the sheet) are files or DataFrames. `options` are those of `cellgraph compare`.
    With `output`, the tables and the report are written to that folder.
    """
    settings = CompareSettings.of(**options)
    table = read_features(features)
    sheet = read_sheet(features if samples is None else samples)
    result = compare_cohort(build_cohort(table, sheet, settings), settings, table=table)
    if output is not None:
        title = "Differences in the features"
        publish(result, output, command="compare", title=title, settings=settings, inputs=[features, samples])
    return result
