"""The figures of a validated model."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray

from cellgraph import plots
from cellgraph.stats import Validation, kaplan_meier

PANEL = (3.3, 3.0)
RISK_COLOURS = {"low": plots.PALETTE[0], "high": plots.PALETTE[5]}


def confusion_matrix(counts: pd.DataFrame) -> Figure:
    """Counts, each coloured by its share of the true class."""
    grown = 0.3 * max(len(counts) - 3, 0)
    figure = plots.new_figure(PANEL[0] + grown, PANEL[1] + grown)
    axes = figure.subplots()
    shares = counts.div(counts.sum(axis=1), axis=0)
    plots.heat_map(axes, shares, label=None, limits=(0, 1), colour_map="Blues")
    for (row, column), count in np.ndenumerate(counts.to_numpy()):
        ink = "white" if shares.iloc[row, column] > 0.55 else plots.INK
        axes.text(column, row, str(count), ha="center", va="center", color=ink)
    axes.set(xlabel="Predicted", ylabel="True")
    return figure


def roc(curves: dict[str, tuple[NDArray, NDArray]]) -> Figure:
    figure = plots.new_figure(*PANEL)
    axes = figure.subplots()
    colours = plots.group_colours(curves)
    axes.plot([0, 1], [0, 1], color=plots.FAINT)
    # Two classes have one curve, seen from either side.
    shown = list(curves.items())[len(curves) == 2 :]
    lines = [axes.plot(*curve, color=colours[name], clip_on=False)[0] for name, curve in shown]
    names = [f"{name}: {np.trapezoid(true, false):.2f}" for name, (false, true) in shown]
    if len(shown) <= 8:
        axes.legend(lines, names, title="Area", loc="lower right", fontsize=8)
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity", xlim=(0, 1), ylim=(0, 1))
    return figure


def permutation_histogram(validation: Validation) -> Figure:
    assert validation.null is not None
    figure = plots.new_figure(*PANEL)
    axes = figure.subplots()
    axes.hist(validation.null, bins=30, range=(validation.metric.lowest, 1), color=plots.MUTED, alpha=0.6)
    axes.axvline(validation.value, color=plots.ACCENT, linewidth=2)
    axes.set(xlabel=validation.metric.name.capitalize(), ylabel="Shuffles")
    return figure


def predicted_against_true(validation: Validation) -> Figure:
    figure = plots.new_figure(*PANEL)
    axes, true = figure.subplots(), validation.outcome.values
    axes.plot(*2 * [[true.min(), true.max()]], color=plots.FAINT)
    axes.plot(true, validation.predicted, "o", markersize=4, alpha=0.7, markeredgewidth=0)
    axes.set(xlabel=validation.outcome.name, ylabel="Predicted")
    return figure


def survival_curves(predictions: pd.DataFrame, time_name: str) -> Figure:
    """Kaplan-Meier curves of the two risk groups, with 95% bands and a tick for each censored patient."""
    figure = plots.new_figure(5.2, PANEL[1])
    axes = figure.subplots()
    for risk, group in predictions.groupby("risk"):
        curve, colour = kaplan_meier(group["time"], group["event"]), RISK_COLOURS[str(risk)]
        times = np.append(0, curve["time"])
        survival, low, high = (np.append(1, curve[name]) for name in ("survival", "low", "high"))
        label = f"{str(risk).capitalize()} risk: {group['event'].sum()} events in {len(group)}"
        axes.step(times, survival, where="post", color=colour, label=label)
        axes.fill_between(times, low, high, step="post", color=colour, alpha=0.15, linewidth=0)
        censored = curve[curve["time"].isin(group["time"][group["event"] == 0])]
        axes.plot(censored["time"], censored["survival"], "|", color=colour, markersize=5)
    axes.set(xlabel=time_name, ylabel="Share without the event", ylim=(0, 1.02), xlim=(0, None))
    axes.legend(loc="best")
    return figure


def interval_plot(table: pd.DataFrame, main: Validation) -> Figure:
    """A dot and a 95% interval for each row of a `figures_table`."""
    figure = plots.new_figure(6.4, 0.8 + 0.28 * len(table))
    axes, places = figure.subplots(), np.arange(len(table))
    axes.axvline(main.chance, color=plots.MUTED, linewidth=0.8, linestyle=":")
    axes.hlines(places, table["low"], table["high"], color=plots.ACCENT, linewidth=1.5)
    axes.plot(table[main.metric.key], places, "o", color=plots.ACCENT)
    axes.set_yticks(places, table.iloc[:, 0])
    axes.set(xlabel=main.metric.name.capitalize(), ylim=(len(table) - 0.4, -0.6), xlim=(None, 1.01))
    return figure


def top_feature_curve(table: pd.DataFrame, main: Validation) -> Figure:
    figure = plots.new_figure(6.4, PANEL[1])
    axes = figure.subplots()
    axes.axhline(main.chance, color=plots.MUTED, linewidth=0.8, linestyle=":")
    axes.fill_between(table["features"], table["low"], table["high"], alpha=0.15, linewidth=0)
    axes.plot(table["features"], table[main.metric.key], "o-", color=plots.ACCENT, markersize=4)
    axes.set(xscale="log", xlabel="Top features kept", ylabel=main.metric.name.capitalize())
    axes.set_xticks(table["features"])
    return figure
