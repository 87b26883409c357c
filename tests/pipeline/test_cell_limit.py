"""An oversized sample is refused before any search in it, which would exhaust the memory."""

import pandas as pd
import pytest

import cellgraph as cg
from cellgraph.cli import main


@pytest.fixture(autouse=True)
def limit_of_five(monkeypatch):
    monkeypatch.setattr("cellgraph.graphs.limits.MAX_CELLS", 5)


def test_an_oversized_sample_is_listed_and_has_no_say_in_the_radius():
    small = pd.DataFrame({"sample": "small", "x": range(4), "y": 0})
    large = pd.DataFrame({"sample": "large", "x": range(0, 9000, 1000), "y": 0})
    table = cg.feature_table(pd.concat([small, large]), families="shape")
    assert list(table.attrs["failures"]) == ["large"]
    assert "may have 5 cells, and this has 9" in table.attrs["failures"]["large"]
    pd.testing.assert_frame_equal(table, cg.feature_table(small, families="shape"))


def test_graph_refuses_before_it_seeks_a_radius(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("cellgraph.graphs.radius.PointTree", lambda _: pytest.fail("searched the cells"))
    pd.DataFrame({"x": range(9), "y": 0}).to_csv(tmp_path / "cells.csv", index=False)
    assert main(["graph", str(tmp_path / "cells.csv"), "-o", str(tmp_path / "edges.csv")]) == 2
    assert "may have 5 cells" in capsys.readouterr().err
