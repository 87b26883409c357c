"""Every feature is declared once, and the manual lists what is declared."""

from cellgraph.features import chosen_families, describe, measure_tissue
from docs.feature_table import PAGE, updated
from tests.features.tissues import scattered

FEATURES = [feature for family in chosen_families(["all"]) for feature in family.features]


def test_names_are_distinct_and_the_papers_numbers_complete():
    assert len({feature.name for feature in FEATURES}) == len(FEATURES)
    assert sorted(feature.number for feature in FEATURES if feature.number) == list(range(1, 102))


def test_every_size_free_form_exists_and_is_size_free():
    forms = [describe(feature.replaced_by) for feature in FEATURES if feature.replaced_by]
    assert {form.size.name for form in forms} == {"FREE"}


def test_every_measured_column_is_declared():
    columns = measure_tissue(scattered(80, 1.5)).table.columns
    assert [name for name in columns if describe(name) is None] == ["compartment", "unit", "estimated"]


def test_a_name_with_a_type_in_it_is_described_with_that_type():
    assert "CD8 {T}" in describe("share_CD8 {T}").meaning


def test_the_manual_is_current():
    page = PAGE.read_text(encoding="utf-8")
    assert page == updated(page), "run: python -m docs.feature_table"
