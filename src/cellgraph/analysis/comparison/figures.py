"""The figures of a comparison."""

import math
import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cellgraph.analysis.comparison.result import Comparison, Finding, check_feature_names
from cellgraph.core import ALL
from cellgraph.plots import FAINT, INK, MUTED, PALETTE, group_colours, group_legend, new_figure, strip_plot

COLOURS: dict[str, str] = {
    Finding.ARCHITECTURE: PALETTE[5],
    Finding.COMPOSITION: PALETTE[0],
    Finding.DENSITY: PALETTE[4],
    Finding.GRAPH: PALETTE[5],
    Finding.CELLS: PALETTE[2],
    Finding.STAIN: PALETTE[3],
    Finding.OTHER: PALETTE[0],
    "": MUTED,
}
FOREST_ROWS = 15
PANELS_ACROSS = 3
MOST_PANELS = 12


def effect_label(result: Comparison) -> str:
    if result.kind == "survival":
        return "log hazard ratio per standard deviation"
    if result.kind == "number":
        return f"standard deviations per standard deviation of {result.cohort.require_outcome().name}"
    if result.contrasts is not None:
        return "standard deviations, clearest pair"
    contrast = next(iter(result.design.contrasts))
    return (
        "standard deviations per grade"
        if len(result.design.groups) > 2
        else f"standard deviations, {contrast}"
    )


def forest(result: Comparison) -> Figure:
    """The clearest effects with their intervals, and what is left of them at equal density."""
    ranked = result.differences.dropna(subset="p_value")
    rows = ranked[ranked.index.isin([*ranked.index[:FOREST_ROWS], *result.top])]
    figure = new_figure(9, 1.1 + 0.27 * len(rows))
    axes, places = figure.subplots(), np.arange(len(rows))
    colours = [COLOURS[finding] for finding in rows["finding"]]
    axes.axvline(0, color=FAINT, zorder=0)
    axes.hlines(places, rows["effect_low"], rows["effect_high"], colors=colours)
    axes.scatter(rows["effect"], places, c=colours, s=24, zorder=3)
    if "adjusted_effect" in rows:
        limits = axes.get_xlim()
        axes.hlines(
            places + 0.3, rows["adjusted_effect_low"], rows["adjusted_effect_high"], MUTED, linewidth=0.6
        )
        axes.scatter(
            rows["adjusted_effect"], places + 0.3, s=14, facecolors="white", edgecolors=MUTED, zorder=3
        )
        axes.set_xlim(min(limits[0], -0.5), max(limits[1], 0.5))
    names = rows.index + ": " + rows["contrast"] if result.contrasts is not None else rows.index
    axes.set_yticks(places, [textwrap.shorten(name, 80, placeholder="…") for name in names], fontsize=8)
    axes.set(ylim=(len(rows) - 0.3, -0.7), xlabel=effect_label(result))
    group_legend(figure, {kind or "no finding": COLOURS[kind] for kind in rows["finding"]})
    return figure


def volcano(result: Comparison) -> Figure:
    figure = new_figure(6.4, 3.6)
    axes = figure.subplots()
    tested = result.differences.dropna(subset="p_value")
    for finding, rows in tested.groupby("finding"):
        sureness = -np.log10(rows["p_value"].clip(lower=1e-300))
        colour = (COLOURS[finding], 0.8 if finding else 0.3)
        axes.plot(rows["effect"], sureness, "o", color=colour, markersize=3.5, mew=0, rasterized=True)
    axes.set(xlabel=effect_label(result), ylabel="−log10 p")
    group_legend(figure, {kind or "no finding": COLOURS[kind] for kind in tested["finding"].unique()})
    return figure


def panels(result: Comparison, values: pd.DataFrame) -> Figure:
    """A panel for each column of `values`, which has the design's rows."""
    values = values.iloc[:, :MOST_PANELS]
    across = min(PANELS_ACROSS, values.shape[1])
    down = math.ceil(values.shape[1] / across)
    figure = new_figure(3.15 * across, 2.6 * down)
    draw = {"survival": _survival_curves, "number": _scatter}.get(result.kind, _dots)
    for place, (name, column) in enumerate(values.items(), 1):
        axes = figure.add_subplot(down, across, place)
        draw(axes, result, column.to_numpy())
        axes.set_title(textwrap.fill(str(name), 38), fontsize=8.5)
    return figure


def feature_figure(result: Comparison, feature: str) -> Figure:
    """One feature in all its compartments. One that the tests left out is drawn as the table has it."""
    cohort, design = result.cohort, result.design
    check_feature_names(cohort, [feature])
    columns = cohort.columns[cohort.columns["feature"] == feature]
    if len(columns):
        values = result.patient_values[columns.index].set_axis(
            columns["compartment"] + " " + columns["graph"], axis=1
        )
    else:
        rows = ["sample", "compartment"] if cohort.by_compartment else ["sample"]
        places = (
            cohort.table["graph"]
            if cohort.by_compartment
            else cohort.table["compartment"] + " " + cohort.table["graph"]
        )
        raw = cohort.table.assign(place=places).pivot(index=rows, columns="place", values=feature)
        order = (
            zip(cohort.samples, cohort.require_outcome().labels, strict=True)
            if cohort.by_compartment
            else cohort.samples
        )
        values = pd.DataFrame(design.means(raw.reindex(order)).T, columns=raw.columns)
    values = values.rename(columns=str.strip)
    values = values[sorted(values, key=lambda place: (place != ALL, -values[place].count()))]
    values = values.loc[:, values.notna().any() | (np.arange(values.shape[1]) == 0)]
    if values.shape[1] > PANELS_ACROSS and design.groups:
        return _side_by_side(result, values, feature)
    return panels(result, values.rename(columns=lambda place: f"{feature} [{place}]" if place else feature))


def _colours(result: Comparison) -> dict[str, str]:
    colours = group_colours(result.design.groups)
    return {group: colours[group] for group in result.design.groups}


def _dots(axes: Axes, result: Comparison, values: np.ndarray) -> None:
    design = result.design
    if not design.paired_patients:
        strip_plot(axes, values, design.labels, colours=_colours(result))
    else:
        table = pd.Series(values, [design.patients, design.labels]).unstack().reindex(columns=design.groups)
        axes.plot(table.to_numpy().T, color=FAINT, linewidth=0.7)
        for place, (group, colour) in enumerate(_colours(result).items()):
            axes.plot([place] * len(table), table[group], "o", color=colour, markersize=4, markeredgewidth=0)
        axes.set_xticks(range(len(design.groups)), list(design.groups))
        axes.set_xlim(-0.4, len(design.groups) - 0.6)
    if sum(len(group) + 2 for group in design.groups) > 36:
        axes.set_xticks(axes.get_xticks(), design.groups, rotation=40, ha="right", fontsize=7)


def _scatter(axes: Axes, result: Comparison, values: np.ndarray) -> None:
    axes.plot(result.design.labels, values, "o", color=PALETTE[0], markersize=4, alpha=0.8, markeredgewidth=0)
    axes.set_xlabel(result.cohort.require_outcome().name)


def _survival_curves(axes: Axes, result: Comparison, values: np.ndarray) -> None:
    from cellgraph.stats import kaplan_meier

    outcome = result.cohort.require_outcome().take(result.design.first_samples)
    assert outcome.events is not None
    middle = pd.Series(values).median()
    high = values > middle if (values > middle).any() else values >= middle
    for name, half, colour in (("low", ~high & np.isfinite(values), PALETTE[0]), ("high", high, PALETTE[1])):
        if half.any():
            curve = kaplan_meier(outcome.values[half], outcome.events[half])
            steps = [0, *curve["time"]], [1, *curve["survival"]]
            axes.step(*steps, where="post", color=colour, label=f"{name} ({half.sum()})")
            axes.legend(fontsize=7, loc="lower left")
    axes.set(ylim=(0, 1.03), xlabel=outcome.name, ylabel="share free of the event")


def _side_by_side(result: Comparison, values: pd.DataFrame, feature: str) -> Figure:
    colours = _colours(result)
    figure = new_figure(9.4, 4.2)
    axes, width = figure.subplots(), 0.8 / len(colours)
    for place, (group, colour) in enumerate(colours.items()):
        own = values[result.design.labels == group]
        centres = np.arange(values.shape[1]) - 0.4 + width * (place + 0.5)
        spread = 0.6 * width * np.linspace(-0.5, 0.5, len(own))[:, None]
        axes.scatter(centres + spread, own, s=9, color=colour, alpha=0.8, linewidths=0)
        medians = [own[name].dropna().median() for name in own]
        axes.hlines(medians, centres - width / 2, centres + width / 2, color=INK, linewidth=1)
    axes.set_xticks(range(values.shape[1]), values.columns, rotation=40, ha="right", fontsize=8)
    axes.set_ylabel(feature)
    group_legend(figure, colours)
    return figure
