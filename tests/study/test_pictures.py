"""The samples' views, which are drawn while measuring or, where that is not enough, afterwards."""

import pandas as pd

import cellgraph as cg
from cellgraph import plots


def test_views_of_another_size_are_drawn_without_measuring_again(sheet, tmp_path, caplog):
    rows = pd.read_csv(sheet)[["file"]]
    rows[:8].to_csv(sheet, index=False)
    cg.run(sheet, tmp_path / "grown", radius=20)
    rows[:9].to_csv(sheet, index=False)
    with caplog.at_level("INFO", "cellgraph"):
        cg.run(sheet, tmp_path / "grown", radius=20)
    assert "Measuring graphs: 1 of 9 samples to do." in caplog.messages
    assert "Drawing: 8 of 8 samples to do." in caplog.messages

    cg.run(sheet, tmp_path / "fresh", radius=20)
    assert (tmp_path / "grown/report.html").read_bytes() == (tmp_path / "fresh/report.html").read_bytes()


def test_a_sample_that_cannot_be_drawn_is_still_measured(sheet, tmp_path, monkeypatch):
    def view(tissue, *arguments, draw=plots.tissue_view, **options):
        if tissue.cells.sample == "s1":
            raise ValueError("no ink")
        return draw(tissue, *arguments, **options)

    monkeypatch.setattr(plots, "tissue_view", view)
    pd.read_csv(sheet)[["file"]][:3].to_csv(sheet, index=False)
    study = cg.run(sheet, tmp_path / "out", jobs=1)
    assert study.features["sample"].tolist() == ["s0", "s1", "s2"]
    assert study.result["failures"] == {}
    assert "s1 could not be drawn: ValueError: no ink" in study.result["notices"]
