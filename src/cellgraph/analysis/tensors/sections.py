"""A factorisation's report."""

import re

import numpy as np
import pandas as pd

from cellgraph.analysis.tensors import figures
from cellgraph.analysis.tensors.datasets import Dataset
from cellgraph.analysis.tensors.result import Factorisation
from cellgraph.analysis.tensors.rows import TIME_COLUMN
from cellgraph.core import listed
from cellgraph.features import describe
from cellgraph.report import Block, Figure, Section, Table, Text

FEATURES_EXPLAINED = 3
SEPARATION = (
    "How well each component separates the groups. The fit never saw the labels. AUC runs from 0.5 (not at all) "
    "to 1; effects are in standard deviations."
)


def sections(result: Factorisation) -> list[Section]:
    if result.method == "project":
        return [*_projections(result), _features(result), _data(result)]
    modes = len(result.data.tensor.modes)
    found = [
        Section(
            "Samples", _scores("scores", result.factors[1], result.data, result.tables.get("separation"))
        ),
        _features(result),
        *(_other_mode(mode, result.factors[mode]) for mode in range(2, modes)),
    ]
    if result.matrix:
        blocks = _scores(
            "matrix_scores", result.factors[-1], result.matrix, result.tables.get("matrix_separation")
        )
        found.insert(1, Section("Samples of the matrix", blocks))
    if diagnostics := _diagnostics(result):
        found.append(Section("How well the model fits", diagnostics))
    return [*found, _data(result)]


def _scores(name: str, factor: pd.DataFrame, data: Dataset, separation: pd.DataFrame | None) -> list[Block]:
    figure = Figure(name, figures.scores(factor, data.groups.get("label")), f"A dot per {factor.index.name}.")
    if separation is None:
        return [figure]
    return [figure, Table(separation.drop(columns=["p_value", "patients"]), SEPARATION)]


def _features(result: Factorisation) -> Section:
    factor = result.factors[0]
    if isinstance(factor.index, pd.RangeIndex):
        return _other_mode(0, factor)
    blocks: list[Block] = [
        Figure("loadings", figures.loadings(factor), "What weighs most in each component.")
    ]
    rows = [
        (component, name, column[name], feature.meaning)
        for component, column in factor.items()
        for name in column.abs().nlargest(FEATURES_EXPLAINED).index
        if (feature := describe(str(name)))
    ]
    if rows:
        blocks.append(
            Table(pd.DataFrame(rows, columns=["component", "feature", "loading", "what it measures"]))
        )
    return Section("Features" if factor.index.name == "feature" else str(factor.index.name), blocks)


def _other_mode(mode: int, factor: pd.DataFrame) -> Section:
    name = str(factor.index.name)
    ordered = TIME_COLUMN.fullmatch(name) or all(re.fullmatch(r"-?[\d.,]+", str(row)) for row in factor.index)
    figure = figures.profiles(factor) if ordered else figures.loading_map(factor)
    caption = "Steps are drawn evenly, whatever their size." if ordered else ""
    return Section(f"Components by {name}", [Figure(f"mode_{mode}", figure, caption)])


def _diagnostics(result: Factorisation) -> list[Block]:
    tables, blocks = result.tables, list[Block]()
    if "explained_variance" in tables:
        table = tables["explained_variance"].rename(columns={"explained_percent": "cumulative explained"})
        blocks.append(Figure("explained_variance", figures.explained(table)))
    if "ranks" in tables:
        table = tables["ranks"].iloc[:, :3].set_axis(["rank", "explained", "core consistency"], axis=1)
        caption = "The suggested rank is the largest that is core-consistent, not degenerate, and fits more than noise."
        blocks += [
            Figure("ranks", figures.explained(table), "Values under 0 are drawn at 0."),
            Table(tables["ranks"], caption),
        ]
    if "influence" in tables:
        caption = (
            "Right of the dashed line, the model leans on a row; above it, the model fails to fit the row."
        )
        blocks.append(Figure("influence", figures.influence(tables["influence"]), caption))
        if len(outlying := tables["influence"].query("outlying").drop(columns="outlying")):
            blocks.append(Table(outlying.reset_index(drop=True), "The outlying rows."))
    if "weights" in tables:
        blocks.append(
            Table(tables["weights"], "Each component's size, as a share of the tensor's and the matrix's.")
        )
    return blocks


def _projections(result: Factorisation) -> list[Section]:
    found = []
    for label, summary in result.details["labels"].items():
        own = {
            name: table[table["label"] == label].drop(columns="label")
            for name, table in result.tables.items()
        }
        time, joint = str(result.data.tensor.modes[2].name), own["joint_svd"]
        course = figures.projection(
            own["projected_cultures"], own["projected_tissue"], own["distances"], time
        )
        percent = summary["joint_cumulative_percent"]
        variance = pd.DataFrame({"components": np.arange(len(percent)) + 1, "cumulative explained": percent})
        blocks: list[Block] = [
            Figure(
                f"projection_{label}",
                course,
                f"The cultures on the tissue's own components, which explain {summary['explained_percent']:.1f}% of "
                "it. Bars are 95% intervals; 95% of the tissue's samples lie in the grey band.",
            ),
            Table(
                own["distances"].reset_index(drop=True),
                "full_distance uses all features, not just the components. as_close marks the times that a t test "
                "cannot tell from the closest.",
            ),
            Figure(
                f"joint_svd_{label}",
                figures.scores(joint.filter(regex="^component_").iloc[:, :2], joint["source"]),
                "Cultures at all times and the tissue, in one SVD of both.",
            ),
            Figure(
                f"joint_variance_{label}", figures.explained(variance), "What that SVD's components explain."
            ),
        ]
        found.append(Section(f"Cultures against tissue: {label}", blocks))
    return found


def _data(result: Factorisation) -> Section:
    inputs = [data for data in (result.data, result.matrix) if data]
    text = [
        f"{data.tensor.describe()}, with {np.isnan(data.tensor.values).mean():.1%} missing. {data.preparation}"
        for data in inputs
    ]
    text += [f"{index.name}: {listed(index, 30)}." for index in result.data.tensor.modes[2:]]
    return Section("The data", [Text("\n\n".join(text))])
