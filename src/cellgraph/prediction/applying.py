"""`predict`: a saved model on new images, cells or features."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from cellgraph import analysis, io
from cellgraph.core import InputError
from cellgraph.io.tables.writing import WRITERS
from cellgraph.pipeline.commands import checked_output
from cellgraph.settings.study import PredictSettings


def predict(
    model: str | Path, inputs: Any, output: str | Path | None = None, *, samples: Any = None, **options: Any
) -> pd.DataFrame:
    """A row per sample, with its prediction, scores and a `flag` where it is unlike the training samples.

    `model` is a results folder. `inputs` are images, cell tables, a sheet or a feature table.
    `samples` is a sheet that names the patients, and adds a prediction for each.
    `.attrs["failures"]` has the reason for each sample that is missing.
    """
    settings = PredictSettings.of(**options)
    sources = list(inputs) if isinstance(inputs, list | tuple) else [inputs]
    path = (
        None
        if output is None
        else checked_output(output, [*sources, samples, *Path(model).glob("*")], WRITERS)
    )
    saved = analysis.load_model(model)
    failures: Mapping[str, str] = {}
    if saved.application == "acini":
        from cellgraph.acini.applying import apply_grader

        if samples is not None:
            raise InputError("--samples does not apply to a grader of acini.")
        predictions, failures = apply_grader(saved, sources, settings.given(), path)
    else:
        if settings.channels:
            raise InputError(
                "--channels applies only to a grader of acini. This model uses its saved channels."
            )
        if (table := _feature_table(sources, saved)) is None:
            table, failures = _measured(sources, saved, settings, path)
        column = saved.settings.patient
        patients = None if samples is None else analysis.read_patients(samples, table["sample"], column)
        predictions = saved.predict(table, patients)
    if path:
        io.write_table(predictions, path)
    predictions.attrs["failures"] = dict(failures)
    return predictions


def _feature_table(sources: list[Any], saved: analysis.Model) -> pd.DataFrame | None:
    """The inputs as one table, if they are tables of the model's features."""
    tables = []
    for source in sources:
        if not (isinstance(source, pd.DataFrame) or (isinstance(source, str | Path) and io.is_table(source))):
            return None
        try:
            tables.append(io.read_features(source))
        except InputError:
            if saved.feature_settings is None:
                raise
            return None
    table = pd.concat(tables, ignore_index=True)
    is_features = ("compartment" in table and "estimated" in table) or saved.knows(table.columns)
    return table if is_features or saved.feature_settings is None else None


def _measured(
    sources: list[Any], saved: analysis.Model, settings: PredictSettings, output: Path | None
) -> tuple[pd.DataFrame, Mapping[str, str]]:
    if saved.feature_settings is None:
        raise InputError(
            "This model was made from a feature table without its settings file, so it can only be applied to "
            "feature tables."
        )
    from cellgraph.study.remeasuring import measure_alike

    return measure_alike(sources, saved.feature_settings, settings, output)
