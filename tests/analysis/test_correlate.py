import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cellgraph as cg
from cellgraph.cli import main

NAMES = list("abcdefgh")


@pytest.fixture
def table():
    """Two blocks of features in each group, but `d` changes block. The blocks are exactly unrelated."""
    random, parts = np.random.default_rng(0), []
    for label, blocks in {"control": [0] * 4 + [1] * 4, "treated": [0] * 3 + [1] * 5}.items():
        causes = np.linalg.qr(np.c_[np.ones(25), random.normal(size=(25, 10))])[0][:, 1:]
        values = causes[:, blocks] + 0.3 * causes[:, 2:]
        parts.append(pd.DataFrame(values, columns=NAMES).assign(label=label))
    patients = pd.concat(parts, ignore_index=True).rename_axis("patient").reset_index()
    return pd.concat([patients] * 2, ignore_index=True).rename_axis("sample").reset_index()


def test_correlations_are_over_the_patients_of_each_group(table):
    pairs = cg.correlate(table).correlations.set_index(["group", "feature_a", "feature_b"])
    own = table.query("label == 'treated'").drop_duplicates("patient")
    pair = pairs.loc["treated", "a", "d"]
    assert (pair["r"], pair["p_value"]) == pytest.approx(stats.pearsonr(own["a"], own["d"]))
    assert pair["patients"] == 25


def test_the_command_shows_which_feature_changes_cluster(table, tmp_path):
    table.to_csv(tmp_path / "f.csv", index=False)
    assert (
        main(["correlate", str(tmp_path / "f.csv"), "--feature-clusters", "2", "-o", str(tmp_path / "out")])
        == 0
    )
    links = pd.read_csv(tmp_path / "out" / "cluster_changes.csv")
    assert sorted(links["features"]) == ["a; b; c", "d", "e; f; g; h"]
    families = pd.read_csv(tmp_path / "out" / "family_correlations.csv")
    assert families[["pairs", "significant"]].to_numpy().tolist() == [[28, 12], [28, 13]]
    assert len(list((tmp_path / "out" / "figures").glob("*.png"))) == 3


def test_a_batch_does_not_make_features_correlate(table):
    table["site"] = table["patient"] % 2
    table[["a", "h"]] += 10 * table[["site"]].to_numpy()
    plain, allowed = (cg.correlate(table, **options).maps[0].r for options in ({}, {"batch": "site"}))
    assert plain.loc["a", "h"] > 0.9
    assert abs(allowed.loc["a", "h"]) < 0.4


def test_a_feature_that_few_patients_have_is_left_out(table):
    table["rare"] = table["a"].where(table["patient"] % 5 == 0)
    assert list(cg.correlate(table).maps[0].r) == NAMES


def test_too_few_patients_are_refused(table):
    with pytest.raises(cg.InputError, match="at least 4 patients"):
        cg.correlate(table[table["patient"] % 10 == 0])
