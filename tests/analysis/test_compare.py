import json

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.datasets import load_rossi

import cellgraph as cg
from benchmarks import thinning
from cellgraph.plots.style import figure_files
from tests.analysis.studies import command, study


def found(result):
    return result.differences.query("q_value < 0.05")["feature"].tolist()


def drawn(result):
    blocks = [block for section in result.sections() for block in section.blocks]
    return [block.name for block in blocks if hasattr(block, "figure")]


def test_the_command_writes_the_differences_and_a_report(tmp_path, capsys):
    table, sheet = study(["control", "<b>treated"] * 8)
    assert command("compare", table, sheet, tmp_path, "--plot", "noise_1") == 0
    written = pd.read_csv(tmp_path / "out" / "differences.csv")
    assert list(written)[:5] == ["compartment", "feature", "effect", "p_value", "q_value"]
    assert written.loc[0, ["compartment", "feature"]].tolist() == ["all", "signal"]
    assert json.loads((tmp_path / "out" / "result.json").read_text())["patients"] == 16
    assert "signal is higher in control than in <b>treated" in capsys.readouterr().out
    assert "<b>treated" not in (tmp_path / "out" / "report.html").read_text()
    assert (tmp_path / "out" / "figures" / "feature_noise_1.png").exists()


def test_row_order_does_not_matter_and_a_table_can_be_its_own_sheet():
    table, sheet = study(list("ab") * 8)
    merged = table.merge(sheet).sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(
        cg.compare(merged).differences, cg.compare(table, samples=sheet).differences
    )


def test_many_images_of_few_patients_are_no_finding():
    table, sheet = study(list("ab") * 4, images=20, effect=0)
    assert found(cg.compare(table, samples=sheet)) == []
    ungrouped = cg.compare(table, samples=sheet.drop(columns="patient"))
    assert found(ungrouped)
    assert "each sample counted as a separate individual" in ungrouped.answer.split(". ")[0]


@pytest.mark.parametrize(
    ("labels", "options", "words"),
    [
        (list("abc") * 6, {}, "signal is higher in c than in a"),
        (list("abc") * 6, {"order": "c,b,a"}, "signal falls from c to a"),
        (np.arange(30) / 7, {}, "signal rises with label"),
    ],
    ids=["three groups", "grades", "a number"],
)
def test_each_kind_of_label_finds_the_planted_feature(labels, options, words):
    table, sheet = study(labels)
    result = cg.compare(table, samples=sheet, **options)
    assert result.differences.loc["signal", "q_value"] < 1e-3
    assert words in result.answer
    assert drawn(result) == ["top_features", "effects", "volcano"]


def test_hazard_ratios_equal_lifelines_with_two_images_per_patient():
    rossi = load_rossi().rename_axis("patient").reset_index()
    rows = pd.concat([rossi.assign(prio=rossi["prio"] + shift) for shift in (-1, 1)], ignore_index=True)
    rows["sample"] = rows.index
    options = {"time": "week", "event": "arrest", "covariates": "age"}
    result = cg.compare(
        rows[["sample", "prio", "fin"]], samples=rows.drop(columns=["prio", "fin"]), **options
    )
    expected = CoxPHFitter().fit(rossi[["week", "arrest", "age", "prio"]], "week", "arrest").hazard_ratios_
    assert result.differences.loc["prio", "hazard_ratio_per_unit"] == pytest.approx(
        expected["prio"], abs=1e-5
    )
    assert "prio goes with a higher hazard" in result.answer
    assert figure_files(result.plot("prio"), ("png",))["png"]


def test_compartments_are_compared_within_each_sample():
    table, sheet = study(["a"] * 6, images=1)
    table["signal"] *= 20
    other = table.assign(signal=table["signal"] + 1 + 0.1 * table["noise_0"], compartment="stroma")
    both = pd.concat([table.assign(compartment="gland"), other])
    result = cg.compare(both, samples=sheet, label="compartment")
    assert found(result) == ["signal"]
    assert result.design.paired_patients == 6
    assert "top_features" in drawn(result)


def test_a_difference_between_sites_is_not_one_between_groups():
    table, sheet = study(["a"] * 20 + ["b"] * 20, images=1, effect=0)
    sheet["site"] = np.repeat(list("xyxy"), [17, 3, 3, 17])
    table["signal"] += 6 * (sheet["site"] == "y")
    assert found(cg.compare(table, samples=sheet)) == ["signal"]
    assert found(cg.compare(table, samples=sheet, batch="site")) == []
    with pytest.raises(cg.InputError, match="cannot be told apart from that of --batch"):
        cg.compare(table, samples=sheet.assign(site=sheet["label"]), batch="site")


def test_gaps_in_the_table_and_the_sheet_leave_the_answer():
    table, sheet = study(list("ab") * 8 + ["c"])
    sheet.loc[0, "label"] = None
    result = cg.compare(table.assign(constant=1, empty=np.nan).drop(index=5), samples=sheet)
    assert found(result) == ["signal"]
    assert all(words in " ".join(result.notices) for words in ["s000", "s005", "Left c out"])


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (["a"] * 6, {}, "'a'"),
        (["a"] * 5 + ["b"], {}, "b has only one"),
        (list("ab") * 3, {"plot": "signl"}, "signal"),
    ],
)
def test_what_cannot_be_compared_is_named(labels, options, message):
    table, sheet = study(labels)
    with pytest.raises(cg.InputError, match=message):
        cg.compare(table, samples=sheet, **options)


@pytest.fixture(scope="module")
def tissue():
    """20 samples with a clustered type among scattered cells, and their features."""
    random, parts = np.random.default_rng(0), []
    for sample in range(20):
        count = random.integers(320, 400)
        clustered = random.uniform(0, 300, (12, 2))[random.integers(12, size=count)]
        points = (
            np.vstack([clustered + random.normal(0, 14, (count, 2)), random.uniform(0, 300, (500, 2))]) % 300
        )
        types = np.repeat(["B", "other"], [count, 500])
        parts.append(pd.DataFrame(points, columns=["x", "y"]).assign(sample=f"s{sample}", cell_type=types))
    cells = pd.concat(parts, ignore_index=True).assign(unit="um")
    return cells, thinning.measure(cells)


@pytest.mark.parametrize(
    ("kept", "finding", "absent"),
    [(0.4, "composition", "architecture"), (None, "architecture", "composition")],
)
def test_thinning_is_composition_and_scattering_is_architecture(tissue, kept, finding, absent):
    (cells, before), random = tissue, np.random.default_rng(0)
    result = thinning.findings(before, thinning.measure(thinning.changed(cells, "B", kept, random)), random)
    assert result.counts[finding] > 0
    assert result.counts[absent] == 0


@pytest.mark.usefixtures("data")
def test_heavy_thinning_in_real_tissue_is_no_finding_of_architecture():
    cells, random = thinning.crops(), np.random.default_rng(5)
    after = thinning.measure(thinning.changed(cells, "Sinusoidal cells", 0.3, random))
    counts = thinning.findings(thinning.measure(cells), after, random).counts
    assert counts["composition"] > 0
    assert counts["architecture"] == 0
