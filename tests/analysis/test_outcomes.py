"""Survival, grades, numbers and covariates, through `classify` and `predict`."""

import json

import numpy as np
import pandas as pd
import pytest
from lifelines.utils import concordance_index
from sklearn.metrics import cohen_kappa_score

import cellgraph as cg
from benchmarks import null_studies
from tests.analysis.studies import command, study

QUICK = {"folds": 4, "repeats": 1, "permutations": 39}
SURVIVAL = {"time": "time", "event": "event", **QUICK}


def followed(patients=40, images=2, effect=1.5, carriers=1):
    """The first features follow the log hazard, which is the sheet's `truth`."""
    return null_studies.study("survival", patients, images, 0.5, effect, np.random.default_rng(0), carriers)


def test_survival_is_reported_by_patient_and_predicted(tmp_path):
    table, sheet = followed(80, carriers=10)
    assert (
        command("classify", table, sheet, tmp_path, "--time", "time", "--event", "event", "--folds", 3) == 0
    )
    folder = tmp_path / "out"
    result, held_out = json.loads((folder / "result.json").read_bytes()), pd.read_csv(folder / "held_out.csv")
    assert len(held_out) == 80
    expected = concordance_index(held_out["time"], -held_out["prediction"], held_out["event"])
    assert result["concordance"] == pytest.approx(expected)
    assert result["confidence_interval"][0] < expected < result["confidence_interval"][1]
    assert result["p_value"] < 0.05
    assert "Kaplan-Meier" in (folder / "report.html").read_text("utf-8")
    assert cg.predict(folder, table)["hazard_ratio"].corr(sheet["truth"], method="spearman") > 0.6


@pytest.mark.parametrize("options", [{}, {"classifier": "cox", "selector": "f-score"}], ids=["blend", "cox"])
def test_a_hazard_is_found_among_a_hundred_noise_features(options):
    table, sheet = followed(200, 1)
    result = cg.classify(table, samples=sheet, **SURVIVAL | {"permutations": 0}, **options)
    assert result.model.selected_features[0] == "f0"
    assert result.validation.value > concordance_index(sheet["time"], -table["f0"], sheet["event"]) - 0.05


@pytest.mark.parametrize(
    ("words", "option"),
    [
        (("no", "Yes"), "event"),
        (("Alive", "DEAD "), "event"),
        (("0:LIVING", "1:DECEASED"), "event"),
        ((False, True), "event"),
        ((2, 1), "event=1"),
    ],
)
def test_events_are_read_as_they_are_typed(words, option):
    table, sheet = followed(images=1)
    typed = sheet.assign(event=np.array(words)[sheet["event"]])
    result = cg.classify(table, samples=typed, **SURVIVAL | {"event": option, "permutations": 0})
    assert result.predictions["event"].tolist() == sheet["event"].tolist()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda sheet: sheet.assign(event=sheet["event"] + 1), {}, "not clear which value"),
        (lambda sheet: sheet.assign(censored=sheet["event"]), {"event": "censored"}, "not clear which value"),
        (
            lambda sheet: sheet.assign(event=(sheet.index < 6) * 1),
            {},
            "too few events to predict survival: 3",
        ),
        (
            lambda sheet: sheet.assign(time=sheet["time"].mask(sheet.index < 2, -3)),
            {},
            "'s00000' has time -3",
        ),
        (lambda sheet: sheet.assign(time=sheet.index), {}, "'p0000' has two different outcomes"),
        (lambda sheet: sheet, {"covariates": "time"}, "cannot be both"),
    ],
)
def test_an_unusable_outcome_is_named(change, options, message):
    table, sheet = followed()
    with pytest.raises(cg.InputError, match=message):
        cg.classify(table, samples=change(sheet), **SURVIVAL | options)


def test_grades_give_weighted_kappa_and_a_trend():
    table, sheet = study(["a", "b", "c"] * 10, effect=2)
    sheet["label"] = sheet["label"].map({"a": "low", "b": "Middle", "c": "high"})
    order = ["low", "middle", "high"]
    result = cg.classify(table, samples=sheet, order=order, **QUICK)
    found, held_out = result.summary(), result.predictions
    expected = cohen_kappa_score(held_out["label"], held_out["prediction"], labels=order, weights="quadratic")
    assert found["weighted_kappa"] == pytest.approx(expected)
    assert expected > 0.6
    assert found["trend_p_value"] < 0.05


def test_a_number_is_regressed_and_its_range_holds_new_values(tmp_path):
    (table, sheet), (new, truth) = (
        null_studies.study("number", count, 1, 0.5, 1.5, np.random.default_rng(count)) for count in (80, 400)
    )
    result = cg.classify(
        table, tmp_path / "out", samples=sheet.assign(label=50 + 10 * sheet["label"]), **QUICK
    )
    assert (result.summary()["outcome"], result.summary()["balanced_accuracy"]) == ("number", None)
    found, true = cg.predict(tmp_path / "out", new), 50 + 10 * truth["label"]
    assert (found["prediction"] - true).abs().mean() < 4
    assert true.between(found["low"], found["high"]).mean() == pytest.approx(0.95, abs=0.045)


@pytest.mark.parametrize(("noise", "adds"), [(0.1, False), (10, True)])
def test_the_tissue_adds_only_what_the_covariates_do_not_know(noise, adds):
    table, sheet = followed(160, 1)
    random = np.random.default_rng(1)
    sheet["age"] = 60 + 10 * (sheet["truth"] + noise * random.normal(size=160))
    sheet["stage"] = random.choice(["I", "II", "III"], 160)
    result = cg.classify(table, samples=sheet, covariates="age,stage", **SURVIVAL | {"permutations": 0})
    found = result.summary()["covariates"]
    assert (found["difference_interval"][0] > 0) == adds
    assert found["with_tissue"]["concordance"] > found["alone"]["concordance"] - 0.02
    assert ("adds nothing certain" in result.answer) != adds


@pytest.mark.parametrize("kind", null_studies.KINDS)
def test_the_null_benchmark_validates_as_classify_does(kind):
    table, sheet = null_studies.study(kind, 18, 2, 0.5, 0, np.random.default_rng(1))
    found = cg.classify(table, samples=sheet, permutations=0, **null_studies.OPTIONS.get(kind, {}))
    assert null_studies.validated(*null_studies.arrays(kind, table, sheet)).value == pytest.approx(
        found.validation.value
    )
