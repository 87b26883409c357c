import json
import shutil

import numpy as np
import pandas as pd
import pytest

import cellgraph as cg
from tests.analysis.studies import study

LABELS = ["control", "treated"] * 30


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model") / "out"
    table, sheet = study(LABELS, effect=2)
    return folder, cg.classify(table.assign(unit="um"), folder, samples=sheet, repeats=1, permutations=0)


def fresh(repeats=1):
    table, sheet = study(LABELS * repeats, images=1, effect=2, seed=1)
    return table.assign(unit="um"), sheet.set_index("sample")["label"]


def test_a_loaded_model_predicts_as_the_one_that_was_saved(saved):
    (folder, result), (table, _) = saved, fresh()
    pd.testing.assert_frame_equal(cg.predict(folder, table.iloc[:, ::-1]), result.model.predict(table))


def test_scores_are_calibrated_and_ordinary_samples_are_seldom_flagged(saved):
    table, labels = fresh(15)
    found = cg.predict(saved[0], table).set_index("sample")
    sureness, right = found.filter(like="score_").max(axis=1), found["prediction"] == labels[found.index]
    for part in (sureness < 0.8, sureness >= 0.8):
        assert right[part].mean() == pytest.approx(sureness[part].mean(), abs=0.07)
    assert (found["flag"] != "").mean() < 0.02


def test_a_patient_is_predicted_by_the_model_of_patients_means(saved):
    (trained, labels), (table, sheet) = study(LABELS, effect=2), study(LABELS[:10], images=3, seed=1)

    def means(table, sheet):
        return (
            table.drop(columns="sample")
            .groupby(sheet["patient"].astype(str).rename("sample"))
            .mean()
            .reset_index()
        )

    labels_by_patient = labels.assign(sample=labels["patient"])
    pooled = cg.classify(means(trained, labels), samples=labels_by_patient, repeats=1, permutations=0)
    expected = pooled.model.predict(means(table, sheet)).set_index("sample")["score_treated"]
    found = cg.predict(saved[0], table, samples=sheet.drop(columns="label"))
    assert found["patient_score_treated"].to_numpy() == pytest.approx(expected[found["patient"]], abs=1e-4)
    assert saved[1].by_patient.value == pooled.validation.value


def test_doubtful_samples_are_flagged(saved):
    table = fresh()[0][:4]
    features = table.select_dtypes("number").columns
    table.loc[1, "unit"] = "px"
    table.loc[2, features] += 30
    table.loc[3, features] = np.nan
    found = cg.predict(saved[0], table)
    assert found["flag"][0] == ""
    assert "measured in" in found["flag"][1]
    assert "unlike the training samples" in found["flag"][2]
    assert (found["flag"][3], pd.isna(found["prediction"][3])) == ("no features", True)


def test_a_missing_feature_is_named(saved):
    with pytest.raises(cg.InputError, match="lacks 1 feature that the model uses: signal"):
        cg.predict(saved[0], fresh()[0].drop(columns="signal"))


def test_the_model_holds_no_sample_names(saved):
    assert "s000" not in (saved[0] / "model.json").read_text("utf-8")
    with np.load(saved[0] / "model.npz") as arrays:
        assert {array.dtype.kind for array in arrays.values()} == {"f", "i"}


def with_arrays(folder, change):
    with np.load(folder / "model.npz") as file:
        arrays = dict(file)
    np.savez(folder / "model.npz", **arrays | change(arrays))


def newer(folder):
    path = folder / "model.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"format_version": 2}))


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda folder: with_arrays(folder, lambda old: {"outcome": 1 - old["outcome"]}), "no longer gives"),
        (lambda folder: with_arrays(folder, lambda _: {"features": np.array([print])}), "damaged"),
        (lambda folder: (folder / "model.npz").write_bytes(b"PK"), "damaged"),
        (lambda folder: (folder / "model.json").write_text("[]"), "damaged"),
        (lambda folder: (folder / "model.json").unlink(), "no model"),
        (newer, "Upgrade"),
    ],
)
def test_a_model_that_is_not_as_it_was_saved_is_refused(saved, tmp_path, harm, message):
    folder = shutil.copytree(saved[0], tmp_path / "copy")
    harm(folder)
    with pytest.raises(cg.InputError, match=message):
        cg.predict(folder, fresh()[0])
