"""`format_1` holds what version 0.1.0 stored for ten simulated samples, less its figures. Never regenerate it."""

import shutil
from pathlib import Path

import pytest

import cellgraph as cg

STORED = Path(__file__).with_name("format_1")
# What that version predicted for the first samples.
SCORES = [0.186874, 0.851747, 0.174498, 0.729999]


def test_the_results_open():
    study = cg.Study(STORED)
    assert "balanced accuracy 0.90" in study.answer
    assert study.features["sample"].nunique() == 10
    assert [len(cells) for cells in cg.read_samples(STORED / "cells.csv")] == [48] * 10


@pytest.mark.parametrize("table", ["features.csv", "cells.csv"])
def test_the_model_predicts_as_it_did(table):
    scores = cg.predict(STORED, STORED / table)["score_clustered"]
    assert scores[: len(SCORES)].tolist() == pytest.approx(SCORES, abs=1e-5)


def test_a_new_run_may_replace_the_results(cells, tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "results")
    assert cg.run(cells, folder).result["study"]["cells"] == len(cells)
