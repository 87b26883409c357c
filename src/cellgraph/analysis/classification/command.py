"""`classify`: from a feature table and a sheet to result.json, a model and a report."""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from cellgraph.analysis.classification.evaluating import evaluate
from cellgraph.analysis.classification.result import Evaluation
from cellgraph.analysis.cohort import Source, read_cohort
from cellgraph.analysis.publishing import publish
from cellgraph.core import InputError
from cellgraph.io import file_stem
from cellgraph.runner import limit_threads
from cellgraph.settings.analysis import ClassifyCommandSettings

log = logging.getLogger(__name__)


def classify(
    features: Source, output: str | Path | None = None, *, samples: Source | None = None, **options: Any
) -> Evaluation:
    """Test how well features predict the outcome in patients that the model never saw.

    `features` and `samples` (the sheet) are files or DataFrames. `options` are those of `cellgraph classify`.
    With `output`, the result, the model and the report are written to that folder.
    """
    settings = ClassifyCommandSettings.of(**options)
    cohort, feature_settings = read_cohort(features, samples, settings), _feature_settings(features)
    with limit_threads(settings.jobs):
        result = evaluate(cohort, settings)
    result = replace(result, model=replace(result.model, feature_settings=feature_settings))
    for note in result.own_notes:
        log.warning(note)
    if output is not None:
        title = f"Predicting {result.validation.outcome.name}"
        publish(
            result, output, command="classify", title=title, settings=settings, inputs=[features, samples]
        )
    return result


def _feature_settings(features: Source) -> dict[str, Any] | None:
    """How the table was measured, from the file that `features` and `run` write beside it."""
    if not isinstance(features, str | Path):
        return None
    path = Path(features).with_name(f"{file_stem(features)}.settings.json")
    try:
        return json.loads(path.read_bytes()) if path.is_file() else None
    except ValueError as error:
        raise InputError(f"{path} is damaged ({error}). Measure the features again, or remove it.") from None
