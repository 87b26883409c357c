"""The samples at a glance: their sizes, their main components, and which ones deserve a second look."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cellgraph import plots
from cellgraph.pipeline.stages import Measurements
from cellgraph.report import Block, Figure, Section, Table, Text

if TYPE_CHECKING:
    from cellgraph.analysis import Cohort

FEWEST_CELLS = 30
FEWEST_TO_COMPARE = 6
# Iglewicz and Hoaglin's limit for a z-score made from the median and its absolute deviation.
OUTLYING = 3.5
CLIPPED_AT = 5
MOST_NAMED = 8


def sample_table(measured: Measurements, cohort: Cohort | None) -> pd.DataFrame:
    """A row per sample. `check` says in words what is odd about it."""
    links = measured.links.drop_duplicates("sample").set_index("sample")
    cells = links["cells"].where(links["cells"] > 0)
    table = pd.DataFrame(
        {
            "cells": links["cells"],
            "mean degree": 2 * links["edges"] / cells,
            "% isolated": 100 * links["isolated"] / cells,
        }
    )
    if "nucleus_diameter" in links:
        table["nucleus diameter"] = links["nucleus_diameter"]
    odd = {"few cells": table["cells"] < FEWEST_CELLS}
    odd |= {
        f"unusual {name}": _robust_z(table[name]).abs() > OUTLYING
        for name in table.filter(regex="^(mean|nucleus)")
    }
    if cohort is not None and not cohort.by_compartment:
        if cohort.outcome is not None and cohort.outcome.has_classes:
            table.insert(0, "label", pd.Series(cohort.outcome.labels, cohort.samples))
        if cohort.grouped:
            table.insert(0, "patient", pd.Series(cohort.patients, cohort.samples))
        distance = np.log1p((_standardised(cohort) ** 2).mean(axis=1))
        odd["unusual features"] = (_robust_z(distance) > OUTLYING).reindex(table.index, fill_value=False)
    table["check"] = [", ".join(why for why, marked in odd.items() if marked[name]) for name in table.index]
    return table


def section(samples: pd.DataFrame, measured: Measurements, cohort: Cohort | None) -> Section:
    blocks: list[Block] = [Text(measured.summary)]
    if cohort is not None and not cohort.by_compartment and len(cohort) > 2 and cohort.features.shape[1] > 1:
        blocks.append(_components(cohort, samples))
    caption = "A sample marked under 'check' stays in the analysis. Look at its picture before you trust it."
    return Section("Overview of the samples", [*blocks, Table(samples, caption)])


def _robust_z(values: pd.Series) -> pd.Series:
    deviations = values - values.median() if values.count() else values
    spread = 1.4826 * deviations.abs().median() if values.count() >= FEWEST_TO_COMPARE else 0
    return deviations / (spread or np.nan)


def _standardised(cohort: Cohort) -> pd.DataFrame:
    values = cohort.features
    return ((values - values.mean()) / values.std()).fillna(0).clip(-CLIPPED_AT, CLIPPED_AT)


def _components(cohort: Cohort, samples: pd.DataFrame) -> Figure:
    values = _standardised(cohort).to_numpy()
    left, singular, _ = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    scores, shares = left[:, :2] * singular[:2], singular**2 / np.sum(singular**2)
    rows = samples.loc[cohort.samples]
    labels = rows.get("label", pd.Series("sample", rows.index))
    colours = plots.group_colours(labels)
    figure = plots.new_figure(6, 4)
    axes = figure.subplots()
    axes.scatter(scores[:, 0], scores[:, 1], c=labels.map(colours).tolist(), s=26, linewidths=0)
    for place in np.flatnonzero(rows["check"] != "")[:MOST_NAMED]:
        axes.annotate(rows.index[place], scores[place], xytext=(4, 3), textcoords="offset points", fontsize=7)
    axes.set(xlabel=f"Component 1 ({shares[0]:.0%})", ylabel=f"Component 2 ({shares[1]:.0%})")
    if "label" in rows:
        plots.group_legend(figure, colours)
    return Figure(
        "overview", figure, "Principal components of the standardised features. The labels played no part."
    )
