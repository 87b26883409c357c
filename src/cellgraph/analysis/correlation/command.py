"""`correlate`: from a feature table and a sheet to correlation maps, clusters and a report."""

from pathlib import Path
from typing import Any

from cellgraph.analysis.cohort import Source, read_cohort
from cellgraph.analysis.correlation.maps import correlate_cohort
from cellgraph.analysis.correlation.result import Correlation
from cellgraph.analysis.publishing import publish
from cellgraph.settings.comparison import CorrelateSettings


def correlate(
    features: Source, output: str | Path | None = None, *, samples: Source | None = None, **options: Any
) -> Correlation:
    """Correlate and cluster the features of each compartment, over the patients of each group.

    `features` and `samples` (the sheet) are files or DataFrames. `options` are those of `cellgraph correlate`.
    With `output`, the tables and the report are written to that folder.
    """
    settings = CorrelateSettings.of(**options)
    result = correlate_cohort(read_cohort(features, samples, settings), settings)
    if output is not None:
        title = "Correlations among the features"
        publish(
            result, output, command="correlate", title=title, settings=settings, inputs=[features, samples]
        )
    return result
