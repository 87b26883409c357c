"""The words and sections of the report on growth."""

import pandas as pd

from cellgraph.core import counted, unit_label
from cellgraph.growth import figures
from cellgraph.growth.fitting import Observed, RateFit
from cellgraph.growth.history import Growth
from cellgraph.report import Block, Figure, Picture, Section, Table, Text

NOT_VALIDATED = (
    "No real time series has validated this simulation. The effects of EGF are built into its rules."
)
METHODS = (
    "Growth was simulated as a dynamic cell graph. At each step, cells divided at random, and each daughter took "
    "the candidate place whose local graph features were closest to its parent's. The boundary was a level set that "
    "took in the new cells, was smoothed by its curvature and was cut by clefts. A cleft's depth was measured from "
    "the line that touches the buds on either side."
)
SPRINGS = "Edges were springs whose stiffness followed the collagen channel."
REFERENCES = (
    "Cell-graphs: image-driven modeling of structure-function relationship. Communications of the ACM.",
    "Dhulekar N et al. Prediction of growth factor dependent cleft formation during branching morphogenesis using "
    "a dynamic graph-based growth model. PMC4917296.",
)


def answer(growth: Growth, runs: pd.DataFrame, fit: RateFit | None) -> str:
    parameters, unit, first = growth.parameters, unit_label(growth.start.cells.unit), runs.iloc[0]
    ends = runs[runs["step"] == parameters.steps]
    last = ends.mean(numeric_only=True)
    text = (
        f"In {counted(parameters.steps, 'step')} at EGF {parameters.settings.egf:g}, the simulated gland went from "
        f"{counted(int(first['cells']), 'cell')} and {counted(int(first['buds']), 'bud')} to "
        f"{counted(round(last['cells']), 'cell')} and {counted(round(last['buds']), 'bud')}"
    )
    if last["clefts"]:
        text += f", with clefts {_rounded(last['mean_cleft_depth'])} {unit} deep on average"
    text += f" (the mean of {len(ends)} runs)." if len(ends) > 1 else "."
    for name, (low, high) in sorted(fit.intervals.items(), reverse=True) if fit else ():
        what, per = ("rate of mitosis", "per cell") if name == "mitosis_rate" else ("cleft rate", unit)
        text += f" The fitted {what} is {getattr(fit, name):.3g} {per} per step (95% interval {low:.3g} to {high:.3g})."
    return text


def facts(growth: Growth) -> dict[str, object]:
    parameters, unit, first = growth.parameters, unit_label(growth.start.cells.unit), growth.features.iloc[0]
    return {
        "Cell diameter": f"{_rounded(parameters.diameter)} {unit}",
        "Link radius": f"{parameters.radius:g} {unit}",
        "Mean degree": f"{first['average_degree']:.1f}",
        "Isolated cells": f"{first['percent_isolated']:.1f}%",
        "Mitosis per step": f"{parameters.mitosis:.1%}",
        "Cleft gain per step": f"{_rounded(parameters.deepening)} {unit}",
    }


def sections(
    growth: Growth, gif: bytes, runs: pd.DataFrame, observed: Observed, comparison: pd.DataFrame | None
) -> list[Section]:
    unit, clefts, count = growth.start.cells.unit, growth.clefts, runs["replicate"].nunique()
    key = (
        "The first cells are dark blue, their descendants light blue, and those born in the last step orange."
    )
    seen = (
        None
        if comparison is None
        else comparison.pivot(index=["step", "sample"], columns="feature", values="observed")
    )
    bands = f"The mean of {count} runs, and the range of the middle 90% of them."
    over_time: list[Block] = [
        Figure(
            "curves",
            figures.curves(runs, None if seen is None else seen.reset_index(), unit),
            bands if count > 1 else "One run. --replicates adds bands.",
        )
    ]
    if len(clefts):
        caption = "Each cleft of the first run. One is blocked at the gland's middle, or by too thin a neck of tissue."
        over_time.append(Figure("clefts", figures.cleft_histories(clefts, unit), caption))
    stages = Figure(
        "stages",
        figures.stages(growth, observed),
        "An orange line joins each cleft's flanks; a dot marks its centre.",
    )
    return [
        Section("The growing gland", [Picture("The first run", gif, key), stages]),
        Section("Over time", over_time),
        Section("Observed and simulated", [] if comparison is None else _compared(comparison)),
        Section("Every step of the first run", [Table(growth.steps.drop(columns="unit"))], collapsed=True),
    ]


def _compared(comparison: pd.DataFrame) -> list[Block]:
    later = comparison[(comparison["step"] > 0) & comparison["feature"].isin(figures.CURVES)].dropna()
    within = later["observed"].between(later["low"], later["high"])
    text = (
        f"{within.sum()} of {len(later)} observed values lie within the band of the runs. Fitted rates are chosen "
        "to match the cells and the clefts' depth, so only the other features test the model."
    )
    return [Text(text), Table(later.reset_index(drop=True), "comparison.csv has every feature.")]


def _rounded(length: float) -> str:
    return f"{float(f'{length:.3g}'):g}"
