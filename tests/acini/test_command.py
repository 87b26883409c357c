"""`cellgraph acini` on small simulated studies, and `predict` with its grader."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import cellgraph as cg
from cellgraph.acini.grading import Grading, acinus_cohort
from cellgraph.acini.polarity import SECTION_FEATURES
from cellgraph.analysis import evaluate
from cellgraph.cli import main
from cellgraph.io import write_image
from cellgraph.settings.acini import GradingSettings
from cellgraph.synthetic import simulate_acini
from tests.report.browser import check_report

SMALL = {"size": (44, 120, 120), "spacing": (2, 1, 1), "radius": (16, 19), "count": 3}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Two grades, each of two lines with two images."""
    folder, rows = tmp_path_factory.mktemp("acini"), []
    for seed, (grade, line) in enumerate(
        zip(["nonmalignant"] * 4 + ["invasive"] * 4, "AABBCCDD", strict=True)
    ):
        write_image(folder / f"{seed}.ome.tif", simulate_acini(grade, seed=seed, **SMALL).image)
        rows.append(f"{seed}.ome.tif;{grade};{line}")
    (folder / "sheet.csv").write_text("\n".join(["File;Grade;Cell line", *rows]))
    options = ["--channels", "nuclei=2,basal=1,lateral=0", "--permutations", "19", "--jobs", "1"]
    assert main(["acini", str(folder / "sheet.csv"), *options, "-o", str(folder / "out")]) == 0
    return folder / "out"


def test_a_labelled_study_is_measured_graded_and_reported(study):
    table, grades = pd.read_csv(study / "acini.csv"), pd.read_csv(study / "grades.csv")
    result = json.loads((study / "result.json").read_bytes())
    assert table.columns[:5].tolist() == ["sample", "acinus", "x", "y", "nuclei"]
    assert table[[*SECTION_FEATURES, "graph_weight_mean"]].notna().mean().min() > 0.9
    assert len(grades) == len(table) == result["graded_acini"] >= 20
    assert result["balanced_accuracy"] > 0.85 and result["leave_one_line_out"]["balanced_accuracy"] > 0.85
    assert (result["samples"], result["patients"]) == (8, 8)
    assert len(pd.read_csv(study / "tables/classifiers.csv")) == 5
    assert pd.read_csv(study / "tables/lines.csv")["acini"].sum() == len(table)
    assert set(pd.read_csv(study / "tables/f-scores.csv")["feature"]) <= set(SECTION_FEATURES)
    text = check_report(study / "report.html")
    assert all(part in text for part in ("Gallery", "Grades by cell line", "never saw its image"))


def test_the_saved_grader_grades_stacks_sections_and_tables(study, tmp_path):
    image = simulate_acini("invasive", seed=50, **SMALL).image
    write_image(tmp_path / "new.ome.tif", image)
    write_image(
        tmp_path / "other.ome.tif",
        cg.Image.from_array(image.read()[::-1], axes="CZYX", pixel_size=image.pixel_size),
    )
    assert (
        main(["predict", str(study), str(tmp_path / "new.ome.tif"), "-o", str(tmp_path / "grades.csv")]) == 0
    )
    grades = pd.read_csv(tmp_path / "grades.csv")
    assert grades["prediction"].tolist() == ["invasive"] * 3
    reordered = cg.predict(study, tmp_path / "other.ome.tif", channels="nuclei=0,basal=1,lateral=2")
    assert reordered.filter(like="invasive").to_numpy() == pytest.approx(
        grades.filter(like="invasive").to_numpy()
    )
    assert set(cg.predict(study, tmp_path / "new.ome.tif", plane="middle")["prediction"]) == {"invasive"}
    again, held_out = cg.predict(study, study / "acini.csv"), pd.read_csv(study / "grades.csv")
    assert (again["prediction"] == held_out["label"]).mean() > 0.9


def test_tiles_are_stitched_and_a_bad_file_is_listed(tmp_path):
    field = simulate_acini("noninvasive", seed=3, **SMALL | {"size": (44, 120, 200), "count": 6})
    pixels, scale = field.image.read(), field.image.pixel_size
    for col, first in enumerate((0, 80)):
        tile = cg.Image.from_array(pixels[..., first : first + 120], axes="CZYX", pixel_size=scale)
        write_image(tmp_path / f"{col}.ome.tif", tile)
    (tmp_path / "bad.tif").write_text("not an image")
    (tmp_path / "sheet.csv").write_text(
        "file,sample,row,col\n0.ome.tif,=well,0,0\n1.ome.tif,=well,0,1\nbad.tif,bad,,\n"
    )
    found = cg.grade_acini(
        tmp_path / "sheet.csv", tmp_path / "out", channels="nuclei=2,basal=1,lateral=0", jobs=1
    )
    assert sorted(found.acini["x"]) == pytest.approx(sorted(field.truth["x"]), abs=2)
    assert (list(found.failures), found.grades) == (["bad"], None)
    assert "nothing was graded" in found.answer


def test_an_image_without_acini_gives_an_empty_table(tmp_path):
    blank = replace(simulate_acini("invasive", **SMALL | {"count": 0}).image, name="blank")
    write_image(tmp_path / "blank.ome.tif", blank)
    found = cg.grade_acini(tmp_path / "blank.ome.tif", tmp_path / "out")
    assert found.acini.empty and "No acinus was measured in blank" in found.result["notices"][0]


def test_acini_of_one_image_never_vouch_for_each_other():
    """Each image has its own look and a label that means nothing. Split by acinus, the accuracy would be 1."""
    random, images = np.random.default_rng(0), np.repeat(np.arange(24), 8)
    values = random.normal(size=(24, 15))[images] + random.normal(0, 0.05, (len(images), 15))
    table = pd.DataFrame(values, columns=SECTION_FEATURES).assign(
        sample=images.astype(str), acinus=np.tile(np.arange(8), 24), x=0, y=0, unit="um"
    )
    sheet = pd.DataFrame({"sample": np.arange(24).astype(str), "label": ["a", "b"] * 12}, dtype=object)
    sheet["file"] = sheet["sample"] + ".tif"
    cohort, settings = acinus_cohort(table, sheet, GradingSettings(permutations=0), section_only=True)
    assert len(set(cohort.patients)) == 24
    assert Grading(evaluate(cohort, settings), table, None).classifiers["balanced_accuracy"].max() < 0.75
    assert (
        cg.analysis.compare_cohort(cohort, cg.settings.comparison.CompareSettings()).differences["q_value"]
        > 0.05
    ).all()
