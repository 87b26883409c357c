import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

import cellgraph as cg
from tests.analysis.studies import command, study
from tests.report.browser import check_report

QUICK = {"folds": 4, "repeats": 1, "permutations": 39}
TWO = ["control", "treated"] * 10


def classified(table, sheet, **options):
    return cg.classify(table, samples=sheet, **QUICK | options)


def test_the_command_writes_the_answer_the_papers_tables_and_a_report(tmp_path, capsys):
    table, sheet = study(["control", "<b>treated"] * 8, effect=5)
    assert command("classify", table, sheet, tmp_path, "--folds", 4, "--tables", "all") == 0
    folder = tmp_path / "out"
    result, held_out = json.loads((folder / "result.json").read_bytes()), pd.read_csv(folder / "held_out.csv")
    assert result["balanced_accuracy"] == balanced_accuracy_score(held_out["label"], held_out["prediction"])
    assert result["confidence_interval"][0] < result["balanced_accuracy"] <= result["confidence_interval"][1]
    assert result["patient_balanced_accuracy"] > 0.9
    assert result["p_value"] < 0.01
    assert result["selected_features"][0] == "signal"
    assert [len(result["tables"][name]) for name in ("selectors", "classifiers", "top-features")] == [6, 9, 7]
    assert all(row["balanced_accuracy"] > 0.65 for rows in result["tables"].values() for row in rows)
    chosen = pd.read_csv(folder / "selection.csv").set_index("feature")
    assert (chosen.loc["signal"].filter(like="chosen_by") == 1).all()
    assert result["answer"] in capsys.readouterr().out
    assert "<b>treated" in check_report(folder / "report.html")


def test_row_order_does_not_matter_and_a_table_can_be_its_own_sheet():
    table, sheet = study(TWO, effect=1.5)
    joined = table.merge(sheet).sample(frac=1, random_state=0)
    assert classified(joined, None).summary() == classified(table, sheet).summary()


def test_meaningless_labels_of_patients_with_many_images_are_no_finding():
    table, sheet = study(TWO, images=6, effect=0)
    assert "do not tell" in classified(table, sheet).answer
    by_image = classified(table, sheet.drop(columns="patient"))
    assert by_image.validation.p_value < 0.05
    assert "each sample counted as a separate individual" in by_image.answer.split(". ")[0]


def test_what_shows_in_one_of_a_patients_samples_is_found_by_patient():
    table, sheet = study(TWO * 2, images=4, effect=0)
    table["signal"] += 30 * ((sheet["label"] == "treated") & (sheet.index % 4 == 0))
    result = classified(table, sheet).summary()
    assert result["balanced_accuracy"] < 0.75 < 0.95 < result["patient_balanced_accuracy"]


def test_three_unequal_classes_are_told_apart():
    result = classified(*study(["a"] * 20 + ["b"] * 8 + ["c"] * 6, effect=6))
    assert result.class_rates["sensitivity"].min() > 0.6
    assert result.validation.value > 0.85
    assert result.validation.chance == pytest.approx(1 / 3)


def test_a_difference_between_sites_is_not_one_between_groups():
    table, sheet = study(["a"] * 20 + ["b"] * 20, effect=0)
    second = sheet["patient"].between(17, 36)
    sheet["site"], table["signal"] = second.map({True: "north", False: "south"}), table["signal"] + 6 * second
    assert classified(table, sheet).validation.p_value < 0.05
    result = classified(table, sheet, batch="site").summary()
    assert result["p_value"] > 0.05
    assert result["leave_one_batch_out"]["confidence_interval"][0] < 0.5


def test_labels_that_are_the_sites_cannot_be_shown_to_differ():
    table, sheet = study(TWO)
    assert "from a batch effect" in classified(table, sheet.assign(site=sheet["label"]), batch="site").answer


@pytest.mark.parametrize(("carrier", "adds"), [("density", False), ("clustering_d", True)])
def test_the_baseline_shows_whether_it_is_more_than_density(carrier, adds):
    table, sheet = study(TWO * 2)
    other = ({"density", "clustering_d"} - {carrier}).pop()
    result = classified(table.rename(columns={"signal": carrier, "noise_0": other}), sheet).summary()
    assert (result["baselines"]["density and composition"]["difference_interval"][0] > 0) == adds


def test_size_counts_only_for_whole_organs():
    table, sheet = study(TWO)
    table = table.assign(nodes=1000 + 50 * table["signal"]).drop(columns="signal")
    assert "nodes" not in classified(table, sheet).model.columns.index
    assert classified(table, sheet, whole_organ=True).model.selected_features[0] == "nodes"


def test_compartments_are_the_classes_paired_by_sample_within_a_group():
    table, sheet = study(TWO, effect=0)
    parts = [
        table.assign(compartment="stroma"),
        table.assign(compartment="gland", signal=table["signal"] + 4),
    ]
    result = classified(pd.concat(parts), sheet, label="compartment", where="label=treated")
    assert result.confusion.sum(axis=1).to_dict() == {"gland": 20, "stroma": 20}
    assert result.validation.value > 0.85
    assert result.summary()["patient_balanced_accuracy"] is None


def test_the_link_radius_is_chosen_inside_the_folds():
    table, sheet = study(TWO, effect=4)
    useless = study(TWO, effect=0, seed=1)[0]
    both = pd.concat([useless.assign(graph="radius 15"), table.assign(graph="radius 30")])
    assert classified(both, sheet).model.selected_features[0] == "signal [radius 30]"
    choices = classified(both, sheet, classifier="lda").validation.choices
    assert "radius 15" not in {choice.parameters["graph"] for choice in choices}


def test_useless_columns_and_rows_leave_the_result():
    table, sheet = study(TWO, effect=1.5)
    clean = classified(table, sheet)
    extra = pd.DataFrame(
        {"sample": ["unlabelled", "unmeasured", None], "label": [None, "control", "control"]}
    )
    table = pd.concat([table, table[:1].assign(sample="unlabelled")]).assign(constant=1.0, empty=np.nan)
    found = classified(table, pd.concat([sheet.astype(str), extra]))
    assert found.summary() == clean.summary()
    assert len(found.notices) == 3


def test_a_class_of_one_patient_is_left_out_and_named():
    result = classified(*study([*TWO, "rare"]))
    assert result.validation.outcome.classes == ("control", "treated")
    assert "'rare' has 1" in result.notices[0]


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["a"] * 10, [], "Every sample has the label 'a'"),
        (["a"] * 10 + ["b"], [], "'b' has 1"),
        (TWO, ["--label", "grade"], "grade"),
        (TWO, ["--classifier", "cox"], "does not apply to classes"),
        (TWO, ["--classifier", "blend", "--selector", "cfs"], "chooses features"),
        (TWO, ["--model-families", "mixing"], "no usable family 'mixing'"),
    ],
)
def test_what_cannot_be_classified_is_named(labels, options, message, tmp_path, caplog):
    assert command("classify", *study(labels), tmp_path, *options) == 2
    assert message in caplog.text
    assert not (tmp_path / "out").exists()


def test_noisier_features_in_smaller_samples_are_no_signal_and_the_sizes_are_named():
    table, sheet = study(TWO, effect=0)
    small = (sheet.set_index("sample")["label"][table["sample"]] == "treated").to_numpy()
    table.loc[small, table.columns.str.startswith("noise")] *= 3
    result = classified(table.assign(nodes=np.where(small, 500, 4000)), sheet)
    assert result.validation.value < 0.7
    assert "A typical 'treated' sample has 500 cells" in " ".join(result.notices)
