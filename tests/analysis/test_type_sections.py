"""The report's parts on mixing, neighbourhoods and markers, on planted structure."""

import numpy as np
import pandas as pd
import pytest

import cellgraph as cg
from cellgraph import analysis
from cellgraph.analysis.markers import compare_markers
from cellgraph.analysis.mixing import mixing_section
from cellgraph.analysis.neighbourhoods import neighbourhood_section
from cellgraph.features import measure_compartments
from cellgraph.features.neighbourhoods import shared_type_values
from cellgraph.report import Table, write_report
from cellgraph.settings.comparison import CompareSettings
from cellgraph.settings.features import FeatureSettings

TYPES = ["<b>", "T_with_B", "stroma", "tumour"]


def table_of(graphs, families, study=None, tissues=None):
    settings = FeatureSettings.of(families=families)
    return pd.concat(
        measure_compartments(
            graph, tissues and tissues[sample], settings, study=study, compartments=["all"]
        ).assign(sample=sample, graph=name)
        for (sample, name), graph in graphs.items()
    )


@pytest.fixture(scope="module")
def study():
    """In group `close`, the first two types lie side by side. Each patient has two samples."""
    rng, samples = np.random.default_rng(0), {}
    for number in range(20):
        points = rng.random((4, 150, 2)) * 250
        if number < 10:
            points[1] = points[0] + rng.normal(0, 1, (150, 2))
        samples[f"s{number:02}"] = cg.Cells(points.reshape(-1, 2), cell_type=np.repeat(TYPES, 150))
    shared = shared_type_values(list(samples.values()), FeatureSettings.of(neighbourhoods=3))
    graphs = {(name, ""): cg.radius_graph(cells, 8) for name, cells in samples.items()}
    table = table_of(graphs, "mixing,neighbourhoods", shared)
    labels, patients = np.repeat(["close", "apart"], 10), [f"p{number // 2}" for number in range(20)]
    sheet = pd.DataFrame({"sample": list(samples), "label": labels, "patient": patients})
    cohort = analysis.build_cohort(table, sheet, CompareSettings.of())
    return table, shared, cohort, analysis.compare_cohort(cohort, CompareSettings.of()), samples


def test_the_heat_maps_show_and_mark_the_planted_pair(study, tmp_path):
    table, _, cohort, comparison, _ = study
    section = mixing_section(table, TYPES, cohort, comparison)
    apart, close = section.blocks[0].figure.axes[:2]
    assert (apart.get_title(), close.get_title()) == ("apart (5 patients)", "close (5 patients)")
    doublings = close.images[0].get_array()
    assert doublings[0, 1] == doublings[1, 0] > 1 and abs(apart.images[0].get_array()).max() < 0.3
    assert close.collections[0].get_offsets().tolist() == [[0, 1], [1, 0]]
    clearest = section.blocks[1].frame.iloc[0]
    assert (clearest.name, clearest.direction) == ("<b> with T_with_B", "higher in close than in apart")
    assert "<b> with" not in write_report(tmp_path, title="", answer="", sections=[section]).read_text(
        "utf-8"
    )


def test_neighbourhoods_are_drawn_by_patient_and_mapped_by_group(study):
    table, shared, cohort, comparison, samples = study
    summary, maps, tests = neighbourhood_section(table, shared, cohort, comparison, samples.get).blocks
    left, right = summary.figure.axes[:2]
    assert left.images[0].get_array().sum(axis=1).tolist() == pytest.approx([100] * 3, abs=0.5)
    shares = np.array(right.collections[0].get_offsets())[:, 0].reshape(5, 3)
    assert shares.sum(axis=1) == pytest.approx([100] * 5)
    assert shares[:, 0].mean() == pytest.approx(100 * table["neighbourhood_1_share"].iloc[10:].mean())
    assert [axes.get_title()[3:] for axes in maps.figure.axes] == [" (apart)", " (close)"]
    assert len(tests.frame) == 3


def test_one_sample_is_drawn_without_tests_and_no_types_give_no_section(study):
    table, shared, *_, samples = study
    for section in (
        mixing_section(table.head(1), TYPES, None, None),
        neighbourhood_section(table.head(1), shared, None, None, samples.get),
    ):
        assert section.blocks and not any(isinstance(block, Table) for block in section.blocks)
    bare = table[["sample", "compartment"]]
    assert not mixing_section(bare, [], None, None).blocks
    assert not neighbourhood_section(bare, {"types": []}, None, None, samples.get).blocks


def marker_table(levels, count=8):
    rng, graphs, tissues = np.random.default_rng(0), {}, {}
    for sample in map(str, range(count)):
        points = rng.random((1200, 2)) * 350
        cells = cg.Cells(points).assign(**levels(points, rng))
        tissues[sample] = cg.Tissue(cells)
        found = cg.marker_graphs(cells, list(cells.table), lambda some: cg.radius_graph(some, 20))
        graphs |= {(sample, name): graph for name, graph in found.items()}
    return table_of(graphs, "global,interior", tissues=tissues)


def by_chance(*shares):
    return lambda points, rng: {
        f"M{place}": rng.random(len(points)) < share * rng.uniform(0.7, 1.3)
        for place, share in enumerate(shares)
    }


def test_markers_that_are_alike_do_not_differ():
    assert compare_markers(marker_table(by_chance(0.3, 0.3, 0.3))).summary()["significant_features"] == 0


def test_a_commoner_marker_differs_only_by_its_numbers():
    found = compare_markers(marker_table(by_chance(0.2, 0.4)))
    assert found.summary()["significant_features"] > 5
    assert found.answer.endswith("Their numbers of positive cells could explain that.")


def test_a_clustered_marker_differs_at_equal_numbers(tmp_path):
    def levels(points, rng):
        return by_chance(0.3, 0.3)(points, rng) | {"patch": points[:, 0] < 105 * rng.uniform(0.7, 1.3)}

    found = compare_markers(marker_table(levels))
    degree = found.differences.set_index(["marker", "feature"]).loc["patch", "interior_degree"]
    assert degree.effect > 3 and degree.adjusted_q_value < 0.01 and degree.patients == 8
    assert "still differ" in found.section().blocks[0].text
    found.save(tmp_path)
    assert set(pd.read_csv(tmp_path / "markers.csv").marker) == {"M0", "M1", "patch"}


def test_markers_in_two_samples_are_described_but_not_tested():
    found = compare_markers(marker_table(by_chance(0.2, 0.4, 0), count=2))
    assert "needs 3 samples" in found.answer and len(found.section().blocks) == 2
    assert found.sizes.loc["M2", "positive cells"] == 0
