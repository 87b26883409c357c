import json
import shutil

import numpy as np
import pandas as pd
import PIL.Image
import pytest

import cellgraph as cg
from cellgraph.cli import main
from cellgraph.synthetic import simulate_gland
from tests.report.browser import check_report

NAMES = {"s0": "<script>alert(1)</script>", "s1": "=1+1", "s2": "../x", "s3": "007", "s4": "NA"}


@pytest.fixture(scope="module")
def study(cells, tmp_path_factory):
    tiny = pd.DataFrame({"sample": ["one", "two", "two"], "x": [1, 1, 2], "y": 1, "label": "scattered"})
    table = pd.concat([cells.replace({"sample": NAMES}), tiny])
    return cg.run(table, tmp_path_factory.mktemp("study") / "résultats 1", radius=20, per_cell=True)


def test_a_planted_difference_is_found_and_the_promised_files_are_written(study):
    result = study.result
    assert result["confidence_interval"][0] < result["balanced_accuracy"] > 0.8
    assert result["p_value"] < 0.05
    assert result["selected_features"]
    files = {path.name for path in study.folder.iterdir()}
    assert {"cells.csv", "features.csv", "report.html", "manifest.json", "model.json", "figures"} <= files
    assert json.loads((study.folder / "manifest.json").read_bytes())["complete"]


def test_the_features_are_those_of_measure(study, cells):
    points = cells.query("sample == 's5'")[["x", "y"]].to_numpy()
    expected = cg.measure(cg.radius_graph(cg.Cells(points), radius=20))
    row = study.features.query("sample == 's5'").iloc[0]
    np.testing.assert_allclose(row[expected.index].astype(float), expected, rtol=1e-9)


def test_tiny_samples_keep_their_rows(study):
    rows = study.features.set_index("sample").loc[["one", "two"]]
    assert rows["average_degree"].tolist() == [0, 1]
    assert not study.failures


def test_odd_names_stay_text_and_inside_the_folder(study):
    assert set(NAMES.values()) <= set(study.features["sample"])
    assert list(study.folder.parent.iterdir()) == [study.folder]
    assert "\n=1+1" not in (study.folder / "features.csv").read_text("utf-8-sig")
    text = check_report(study.report)
    assert all(name in text for name in NAMES.values())


def test_predict_measures_new_cells_as_the_study_did(study, cells):
    from_cells = cg.predict(study.folder, cells.query("sample in ('s6', 's7')").drop(columns="label"))
    from_features = cg.predict(study.folder, study.folder / "features.csv").query("sample in ('s6', 's7')")
    assert from_cells["prediction"].tolist() == ["scattered", "clustered"]
    pd.testing.assert_frame_equal(from_cells, from_features.reset_index(drop=True), check_dtype=False)


def test_classify_on_the_results_gives_the_same_answer(study):
    again = cg.classify(study.folder / "features.csv", samples=study.folder / "samples.csv")
    assert again.answer == study.answer


def test_a_corrupt_image_is_listed_and_too_few_samples_are_said(tmp_path, capsys):
    for label in ("a", "b"):
        (tmp_path / "images" / label).mkdir(parents=True)
        pixels = simulate_gland(1, treated=label == "b", cells=150).image.read()[0]
        PIL.Image.fromarray(pixels).save(tmp_path / "images" / label / "field.png")
    (tmp_path / "images/b/broken.png").write_bytes((tmp_path / "images/a/field.png").read_bytes()[:900])
    shutil.copy(tmp_path / "images/a/field.png", tmp_path / "images/a/again.png")
    assert main(["run", str(tmp_path / "images"), "-o", str(tmp_path / "out")]) == 1
    study = cg.Study(tmp_path / "out")
    assert list(study.failures) == ["broken"]
    assert "Skipped broken" in capsys.readouterr().err
    assert "broken.png" in study.report.read_text("utf-8")
    assert set(study.features["sample"]) == {"a_field", "b_field", "again"}
    assert study.result["balanced_accuracy"] is None
    assert "too few" in study.answer.lower()
    assert any("exact copy" in notice for notice in study.result["notices"])


def test_without_labels_a_study_is_measured_and_a_useless_radius_is_named(cells, tmp_path):
    study = cg.run(cells.drop(columns="label"), tmp_path, radius=0.5)
    assert "no labels" in study.answer
    assert "links almost nothing" in study.result["notices"][0]
    assert len(study.features) == 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--label", "lable"], "Did you mean 'label'"),
        (["--method", "watershed"], "applies only to images"),
        (["--k", "3"], "--k applies only with --rule knn"),
        (["--radius", "-3"], "--radius"),
        (["--families", "spectrl"], "Did you mean 'spectral'"),
    ],
)
def test_a_bad_call_is_refused_before_the_work(sheet, tmp_path, caplog, options, message):
    assert main(["run", str(sheet), "-o", str(tmp_path / "out"), *options]) == 2
    assert message in caplog.text
    assert "Measuring" not in caplog.text


def test_scaled_and_unscaled_samples_are_not_mixed(sheet, tmp_path):
    rows = pd.read_csv(sheet)
    rows.assign(pixel_size=[0.5] + [None] * 9).to_csv(sheet, index=False)
    with pytest.raises(cg.InputError, match="has a scale and"):
        cg.run(sheet, tmp_path / "out")


def test_the_demo_runs_from_tiles_to_compartments(tmp_path):
    assert main(["demo", "-o", str(tmp_path), "--glands", "1"]) == 0
    study = cg.Study(tmp_path)
    assert study.features["compartment"].tolist() == ["all", "epithelium", "mesenchyme"] * 2
    truth = sum(len(simulate_gland(0, treated=treated).cells) for treated in (False, True))
    assert study.result["study"]["cells"] == pytest.approx(truth, rel=0.05)
