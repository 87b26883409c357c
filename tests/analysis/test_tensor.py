import json

import numpy as np
import pandas as pd
import pytest

import cellgraph as cg
from benchmarks.tensors import planted
from cellgraph.cli import main
from examples import cultures_and_sections

HOURS = [2, 10, 24, 168]
FEATURES = [f"f{n}" for n in range(12)]
MATURING, DISEASE = np.tile([1, -1], 6), np.linspace(-2, 2, 12)


def measured(sheet, maturity, seed):
    noise = 0.05 * np.random.default_rng(seed).normal(size=(len(sheet), len(FEATURES)))
    values = np.outer(maturity, MATURING) + np.outer(sheet["label"] == "cancer", DISEASE) + noise
    return pd.DataFrame(values, columns=FEATURES).assign(sample=sheet["sample"])


@pytest.fixture
def inputs():
    """Healthy tissue is like its cultures at 10 hours, and cancer like its own at 24."""
    modes = [["healthy", "cancer"], range(4), HOURS]
    dishes = pd.MultiIndex.from_product(modes, names=["label", "dish", "hours"]).to_frame(index=False)
    dishes["sample"] = [f"c{n}" for n in dishes.index]
    sections = pd.DataFrame({"sample": [f"h{n}" for n in range(16)], "label": ["healthy", "cancer"] * 8})
    return {
        "source": measured(dishes, dishes["hours"].map(HOURS.index), 1),
        "samples": dishes,
        "matrix": measured(sections, np.tile([1, 2], 8) + np.linspace(-0.3, 0.3, 16), 2),
        "matrix_samples": sections,
        "series": "label,dish",
    }


@pytest.fixture
def cultures(inputs):
    return {name: inputs[name] for name in ("source", "samples", "series")}


def test_an_array_gives_factors_that_multiply_out_to_it(tmp_path):
    tensor, _, _ = planted((8, 9, 7, 5), 0, noise=0.01)
    np.save(tmp_path / "x.npy", tensor)
    assert main(["tensor", "cp", str(tmp_path / "x.npy"), "-o", str(tmp_path / "out")]) == 0
    factors = [pd.read_csv(tmp_path / "out" / "factors" / f"mode_{n}.csv", index_col=0) for n in range(3)]
    np.testing.assert_allclose(np.einsum("ir,jr,kr->ijk", *factors), tensor, atol=0.002)
    result = json.loads((tmp_path / "out" / "result.json").read_text())
    assert result["suggested_rank"] == 3
    assert min(result["explained_percent"], result["core_consistency"]) > 99.9


def test_times_sort_as_numbers_and_a_lost_culture_is_masked(cultures):
    cultures["source"] = cultures["source"].drop(index=1).sample(frac=1, random_state=0)
    result = cg.tensor("cp", **cultures, rank=2)
    assert result.factors[2].index.tolist() == ["2", "10", "24", "168"]
    assert np.isnan(result.data.tensor.values).sum() == len(FEATURES)
    assert result.explained_percent > 98
    assert result.tables["separation"]["auc"].max() == 1


def test_a_table_can_be_its_own_sheet(cultures):
    result = cg.tensor("cp", cultures["source"].merge(cultures["samples"]), series="label,dish", rank=2)
    pd.testing.assert_frame_equal(result.factors[0], cg.tensor("cp", **cultures, rank=2).factors[0])


def test_replicates_are_averaged_only_on_request(cultures):
    cultures["series"] = "label"
    with pytest.raises(cg.InputError, match=r"4 rows have label .* --average"):
        cg.tensor("cp", **cultures, rank=1)
    tensor = cg.tensor("cp", **cultures, rank=1, average=True).data.tensor
    rows = cultures["samples"].query("label == 'cancer' and hours == 2").index
    np.testing.assert_allclose(tensor.values[:, 0, 0], cultures["source"].loc[rows, FEATURES].mean())


def test_a_mode_can_cross_compartment_and_label(cultures):
    table, sheet = cultures["source"], cultures["samples"].query("hours == 2")
    table = pd.concat([table.assign(compartment="gland"), table.assign(compartment="stroma", f0=1)])
    result = cg.tensor(
        "tucker", table, samples=sheet, series="dish", slices="compartment,label", rank="2,2,2"
    )
    assert result.factors[2].index.tolist() == [
        f"{part} / {label}" for part in ("gland", "stroma") for label in ("cancer", "healthy")
    ]


def test_svd_equals_that_of_the_standardised_table(cultures):
    result = cg.tensor("svd", cultures["source"], samples=cultures["samples"], rank=3)
    eigenvalues = np.linalg.eigvalsh(cultures["source"][FEATURES].corr())[::-1]
    expected = 100 * eigenvalues.cumsum() / len(FEATURES)
    np.testing.assert_allclose(result.tables["explained_variance"]["explained_percent"], expected)
    assert cg.tensor("svd", **cultures, unfold=2).factors[0].index.name == "hours"


def test_tucker_names_and_drops_a_feature_of_noise(cultures, tmp_path):
    cultures["source"]["f3"] = np.random.default_rng(0).normal(size=32)
    assert cg.tensor("tucker", **cultures, rank=2).details["outliers"]["feature"] == ["f3"]
    refitted = cg.tensor("tucker", output=tmp_path / "out", **cultures, rank=2, drop_outliers=True)
    assert "f3" not in refitted.factors[0].index
    assert refitted.explained_percent > 98
    assert (tmp_path / "out" / "figures" / "influence.png").exists()


def test_coupling_matches_features_by_name(inputs):
    result = cg.tensor("couple", **inputs, rank=2, scale="none")
    assert min(result.details[f"{part}_explained_percent"] for part in ("tensor", "matrix")) > 98
    inputs["matrix"] = inputs["matrix"].iloc[:, ::-1]
    pd.testing.assert_frame_equal(
        cg.tensor("couple", **inputs, rank=2, scale="none").factors[3], result.factors[3]
    )


def test_each_label_comes_closest_at_its_planted_time_with_one_sheet_for_both(inputs):
    inputs["samples"] = pd.concat([inputs["samples"].astype(str), inputs.pop("matrix_samples")])
    labels = cg.tensor("project", **inputs).details["labels"]
    assert {label: found["times_as_close"] for label, found in labels.items()} == {
        "healthy": ["10"],
        "cancer": ["24"],
    }


def test_cultures_are_projected_with_the_tissues_centring_and_scaling(inputs):
    tissue, cultures = inputs["matrix"][FEATURES][::2], inputs["source"][FEATURES][:16:4]
    basis = np.linalg.svd((tissue - tissue.mean()) / tissue.std(ddof=0))[2][:2]
    distances = np.linalg.norm((cultures - tissue.mean()) / tissue.std(ddof=0) @ basis.T, axis=1)
    first = cg.tensor("project", **inputs).tables["distances"].query("label == 'healthy'").iloc[0]
    assert first["distance"] == pytest.approx(distances.mean())
    assert first["distance_high"] - first["distance"] == pytest.approx(
        3.1824 * distances.std(ddof=1) / 2, rel=1e-4
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda given: {"matrix": given["matrix"].drop(columns="f2")}, "only the input has f2"),
        (
            lambda given: {
                "source": given["source"].assign(shape_area=1, shape_thickness=1),
                "matrix": given["matrix"].assign(shape_area=1, shape_thickness=np.nan),
            },
            "measured in 3D and --matrix in 2D",
        ),
        (lambda given: {"rank": 30}, "--rank 30 is not possible"),
        (lambda given: {"series": ()}, "--series"),
        (lambda given: {"drop_outliers": True}, "applies only to tucker"),
        (lambda given: {"features": "coupled-paper"}, "needs average_degree"),
    ],
)
def test_what_cannot_be_coupled_is_named(inputs, change, message):
    with pytest.raises(cg.InputError, match=message):
        cg.tensor("couple", **inputs | change(inputs))


def test_a_time_with_no_values_is_named(cultures):
    cultures["source"].loc[cultures["samples"]["hours"] == 24, FEATURES] = np.nan
    result = cg.tensor("cp", **cultures, rank=2)
    assert result.factors[2].index.tolist() == ["2", "10", "168"]
    assert "Left out 8 samples with no usable features" in result.notices[0]


def test_a_pickled_array_is_not_loaded(tmp_path):
    np.save(tmp_path / "x.npy", np.array([{}], dtype=object))
    with pytest.raises(cg.InputError, match="not a whole NumPy array"):
        cg.tensor("svd", tmp_path / "x.npy")


def test_the_example_finds_its_planted_time(tmp_path):
    coupled, projected = cultures_and_sections.main(tmp_path)
    assert coupled.data.tensor.values.shape[0] == 26
    assert coupled.tables["matrix_separation"]["auc"].max() > 0.9
    for found in projected.details["labels"].values():
        assert "24" in found["times_as_close"]
        assert not {"0", "168"} & set(found["times_as_close"])
