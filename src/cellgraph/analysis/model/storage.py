"""A model on disk: model.json, and its training data as plain arrays in model.npz. Neither can hold code."""

import json
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd

import cellgraph
from cellgraph.analysis.model.fitted import Model
from cellgraph.core import InputError
from cellgraph.io import atomic_path, write_json
from cellgraph.settings.analysis import ClassifySettings
from cellgraph.stats import Outcome

FORMAT, FORMAT_VERSION = "cellgraph-model", 1
DESCRIPTION, ARRAYS = "model.json", "model.npz"
TOLERANCE = 0.01
"""Of the scores' spread. Another processor rounds differently."""


def save_model(model: Model, folder: str | Path) -> None:
    outcome, (scores, choice) = model.outcome, model.own_fit
    arrays: dict[str, Any] = {
        "features": model.features,
        "patients": model.patients,
        "outcome": outcome.values,
    }
    if outcome.events is not None:
        arrays["events"] = outcome.events
    with atomic_path(Path(folder, ARRAYS)) as partial:
        np.savez_compressed(partial, **arrays)
    description = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "cellgraph": cellgraph.__version__,
        "application": model.application,
        "outcome": {"kind": outcome.kind, "name": outcome.name, "classes": outcome.classes},
        "settings": model.settings.model_dump(mode="json", exclude_unset=True),
        "parameters": choice.parameters,
        "selected_features": model.selected_features,
        "calibration": model.calibration,
        "patient_calibration": model.patient_calibration,
        "unit": model.unit,
        "feature_settings": model.feature_settings,
        "scores": scores,
        "measured": model.measured,
        "columns": model.columns.reset_index().to_dict("list"),
    }
    write_json(Path(folder, DESCRIPTION), description)


def load_model(folder: str | Path) -> Model:
    """The model in a results folder. It is fitted again, and must give the scores that it gave when saved."""
    path = Path(folder) if Path(folder).name == DESCRIPTION else Path(folder, DESCRIPTION)
    if not path.is_file():
        raise InputError(
            f"There is no model in {folder}. Give the results folder of a `run` or `classify` that had labels."
        )
    try:
        saved = json.loads(path.read_bytes())
        if saved["format"] != FORMAT or saved["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} was written by cellgraph {saved['cellgraph']}. Upgrade to open it.")
        model, stored = _read(saved, path.with_name(ARRAYS)), np.array(saved["scores"], float)
        same = np.allclose(model.own_fit[0], stored, rtol=1e-6, atol=TOLERANCE * stored.std(axis=0).max())
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, EOFError, BadZipFile, FileNotFoundError) as error:
        raise InputError(
            f"The model in {folder} is damaged or incomplete ({error}). Make it again."
        ) from None
    if not same:
        raise InputError(
            f"The model in {folder} no longer gives the scores that it gave when cellgraph {saved['cellgraph']} "
            "saved it. Use that version, or make the model again."
        )
    return model


def _read(saved: dict[str, Any], path: Path) -> Model:
    about = saved["outcome"]
    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        return Model(
            settings=ClassifySettings.model_validate(saved["settings"]),
            features=arrays["features"],
            columns=pd.DataFrame(saved["columns"]).set_index("column"),
            measured=tuple(saved["measured"]),
            outcome=Outcome(
                about["kind"], arrays["outcome"], tuple(about["classes"]), arrays.get("events"), about["name"]
            ),
            patients=arrays["patients"],
            calibration=saved["calibration"],
            patient_calibration=saved["patient_calibration"],
            unit=saved["unit"],
            application=saved["application"],
            feature_settings=saved["feature_settings"],
        )
