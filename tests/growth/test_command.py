"""`cellgraph grow` from each kind of start, and with later images."""

import json

import numpy as np
import pandas as pd
import pytest
import shapely
from PIL import Image

import cellgraph as cg
from cellgraph.cli import main
from cellgraph.io import write_image
from cellgraph.synthetic import simulate_gland
from tests.growth.shapes import disc_of_cells
from tests.report.browser import check_report

HELD = {"mitosis_rate": 0.03, "cleft_rate": 3, "replicates": 1}


def command(line):
    return main(line.split())


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def gland():
    return simulate_gland(2, cells=400)


def test_a_table_gives_every_step_and_a_table_for_tensor():
    disc_of_cells(300).to_frame().to_csv("cells.csv", index=False, sep=";", decimal=",")
    assert command("grow cells.csv --steps 5 --egf 2 --replicates 3 --jobs 1 -o out") == 0
    steps, cells, outlines = (pd.read_csv(f"out/{name}.csv") for name in ("steps", "cells", "outlines"))
    assert steps.columns[:6].tolist() == ["step", "cells", "area", "buds", "clefts", "mean_cleft_depth"]
    assert steps["step"].tolist() == list(range(6))
    assert steps["cells"].tolist() == cells.groupby("step").size().tolist()
    areas = [shapely.polygons(ring[["x", "y"]]).area for _, ring in outlines.groupby("step")]
    assert steps["area"].tolist() == pytest.approx(areas)
    assert len(pd.read_csv("out/clefts.csv")) == steps["clefts"].sum() > 0
    assert pd.read_csv("out/replicates.csv").query("step == 5")["area"].nunique() == 3
    assert Image.open("out/growth.gif").n_frames == 6
    assert (
        command("tensor cp out/features.csv --samples out/samples.csv --whole-organ --rank 1 -o tensor") == 0
    )


def test_an_image_starts_from_its_marked_epithelium(gland):
    write_image("gland.ome.tif", gland.image)
    options = {"channels": "nuclei=0,marker=1", "method": "watershed", "collagen": "marker"}
    first = cg.grow("gland.ome.tif", "out", steps=1, **options).steps.iloc[0]
    assert first["cells"] == pytest.approx((gland.cells.cell_type == "epithelium").sum(), rel=0.05)
    assert first["area"] == pytest.approx(gland.mask.sum() * 0.7**2, rel=0.1)
    assert first["clefts"] == len(gland.clefts)


def test_a_mask_picks_the_cells_of_a_table_and_gives_the_outline(gland):
    pd.DataFrame(gland.cells.points / 0.7, columns=["x", "y"]).to_csv("cells.csv", index=False)
    Image.fromarray(gland.mask).save("mask.png")
    first = cg.grow("cells.csv", "out", mask="mask.png", pixel_size=0.7, steps=0).steps.iloc[0]
    assert first["cells"] == (gland.cells.cell_type == "epithelium").sum()
    assert first["area"] == pytest.approx(gland.mask.sum() * 0.7**2, rel=0.01)


def test_a_sheet_of_times_is_fitted_and_compared(tmp_path):
    series = cg.simulate_growth(disc_of_cells(300), steps=8, mitosis_rate=0.06, seed=3)
    for step in (0, 4, 8):
        series[step].cells.to_frame().assign(unit="um").to_csv(f"at{step}.csv", index=False)
    (tmp_path / "sheet.csv").write_text("File;Time (h)\nat8.csv;16,5\nat0.csv;12,5\nat4.csv;14,5\n")
    assert command("grow sheet.csv --step-time 0.5 --cleft-rate 5 --replicates 3 --jobs 1 -o out") == 0
    result = json.loads((tmp_path / "out/result.json").read_bytes())
    assert (result["steps"], list(result["fitted"])) == (8, ["mitosis_rate"])
    assert result["mitosis_rate"] == pytest.approx(0.06, rel=0.2)
    counts = pd.read_csv("out/comparison.csv").query("feature == 'cells'")
    assert counts["observed"].tolist() == [len(series[step].cells) for step in (0, 4, 8)]
    assert counts["simulated"].tolist() == pytest.approx(counts["observed"].tolist(), rel=0.1)
    text = check_report(tmp_path / "out/report.html")
    assert "No real time series" in text and "Observed and simulated" in text


@pytest.mark.parametrize(("column", "last"), [("step", 2), ("Day", 4)])
def test_one_table_of_several_times_is_never_merged(column, last):
    frames = [disc_of_cells(count).to_frame().assign(**{column: time}) for time, count in ((7, 70), (5, 60))]
    study = cg.grow(pd.concat(frames), "out", steps=4, **HELD)
    counts = study.comparison.query("feature == 'cells'")
    assert counts[["step", "observed"]].to_numpy().tolist() == [[0, 60], [last, 70]]


def test_several_glands_are_not_taken_for_one_over_time(capsys):
    frames = [disc_of_cells(count).to_frame().assign(sample=name) for name, count in (("a", 60), ("b", 70))]
    pd.concat(frames).to_csv("cells.csv", index=False)
    assert command("grow cells.csv -o out") == 2
    assert "--sample" in capsys.readouterr().err
    assert cg.grow("cells.csv", "out", sample="b", steps=0).steps["cells"].tolist() == [70]


def test_a_missing_first_image_stops_the_series(tmp_path):
    disc_of_cells(60).to_frame().to_csv("later.csv", index=False)
    (tmp_path / "sheet.csv").write_text("file,step\nfirst.csv,0\nlater.csv,5\n")
    with pytest.raises(cg.InputError, match="first"):
        cg.grow("sheet.csv", "out")


def test_a_mask_without_a_scale_is_not_laid_under_cells_in_microns():
    disc_of_cells(60).to_frame().assign(unit="um").to_csv("cells.csv", index=False)
    Image.fromarray(np.ones((9, 9), bool)).save("mask.png")
    with pytest.raises(cg.InputError, match="no scale"):
        cg.grow("cells.csv", "out", mask="mask.png")


def test_an_outline_may_be_a_table_or_geojson(tmp_path):
    corners = [[450, 450], [550, 450], [550, 550], [450, 550]]
    pd.DataFrame(corners, columns=["x", "y"]).to_csv("outline.csv", index=False)
    square = {"type": "Feature", "geometry": shapely.polygons(corners).__geo_interface__}
    (tmp_path / "outline.geojson").write_text(json.dumps(square))
    disc_of_cells(400).to_frame().to_csv("cells.csv", index=False)
    for mask in ("outline.csv", "outline.geojson"):
        assert cg.grow("cells.csv", "out", mask=mask, steps=0).steps["area"].item() == pytest.approx(
            1e4, rel=0.08
        )
