"""A comparison's part of a report."""

import pandas as pd

from cellgraph.analysis.comparison import figures
from cellgraph.analysis.comparison.result import Comparison, Finding
from cellgraph.core import counted, listed
from cellgraph.features import describe
from cellgraph.report import Block, Figure, Notice, Section, Table

LISTED_ROWS = 300
MEANINGS = {
    Finding.COMPOSITION: "How many cells there are, or of which types.",
    Finding.ARCHITECTURE: "How the cells are arranged, beyond what their density explains.",
    Finding.DENSITY: "A feature of the graph that more or fewer cells could change on their own.",
    Finding.GRAPH: "A feature of the graph. The table has no densities to adjust it for.",
    Finding.CELLS: "The cells themselves, or surroundings that follow the composition.",
    Finding.STAIN: "Colour or texture, which also follow the stain and the scanner.",
    Finding.OTHER: "A column of your own.",
}


def sections(result: Comparison) -> list[Section]:
    named = [
        Figure(f"feature_{name}", result.plot(name), _dots_caption(result)) for name in result.settings.plot
    ]
    return [
        Section("Features that differ", _main_blocks(result)),
        *([Section("Features that you asked for", named)] if named else []),
        Section("All differences", _all_blocks(result), collapsed=True),
    ]


def _main_blocks(result: Comparison) -> list[Block]:
    blocks: list[Block] = []
    if kinds := [(kind.value, count, MEANINGS[kind]) for kind in Finding if (count := result.counts[kind])]:
        blocks.append(Table(pd.DataFrame(kinds, columns=["finding", "features", "what differs"])))
    else:
        blocks.append(
            Notice(
                "No feature passed the false discovery rate. Those below came nearest, and chance could explain "
                "them. That does not show that there is no difference: the intervals say how large one could be."
            )
        )
    adjusted = (
        " Hollow dots are the same effects at equal density."
        if "adjusted_effect" in result.differences
        else ""
    )
    return [
        *blocks,
        Table(_in_words(result), "The clearest features, without near copies of one another."),
        Figure(
            "top_features", figures.panels(result, result.patient_values[result.top]), _dots_caption(result)
        ),
        Figure(
            "effects",
            figures.forest(result),
            f"Effects with 95% intervals. The largest of many effects tend to be overestimates.{adjusted}",
        ),
        Table(_extremes(result), "The samples to look at: those at each extreme of these features."),
    ]


def _dots_caption(result: Comparison) -> str:
    if result.kind == "survival":
        return (
            "Kaplan-Meier curves of the patients above and below the median. The tests use the uncut values."
        )
    return f"A dot per {result.cohort.individual}; " + (
        "lines join the dots of one." if result.design.paired_patients else "bars, where drawn, mark medians."
    )


def _in_words(result: Comparison) -> pd.DataFrame:
    top = result.differences.loc[result.top]
    size = "hazard ratio per SD (95%)" if result.kind == "survival" else "effect in SD (95%)"
    words = {
        "feature": top.index,
        "what it measures": [
            feature.meaning if (feature := describe(name)) else "" for name in top["feature"]
        ],
        size: [f"{result.direction(name).removeprefix('is ')}: {result.size(name)}" for name in top.index],
        "q": top["q_value"].to_list(),
        "finding": top["finding"].to_list(),
    }
    return pd.DataFrame({name: list(column) for name, column in words.items() if any(column) or name == "q"})


def _extremes(result: Comparison) -> pd.DataFrame:
    rows = result.extremes
    labels = rows["label"].map(lambda label: label if isinstance(label, str) else f"{label:g}")
    words = rows["sample"] + " (" + labels + ")"
    table = words.groupby([rows["column"], rows["end"]]).agg(", ".join).unstack()
    return table.loc[result.top, ["lowest", "highest"]].rename_axis(index="feature", columns=None)


def _all_blocks(result: Comparison) -> list[Block]:
    differences = result.differences.dropna(subset="p_value")
    shown = ["effect", "effect_low", "effect_high", "p_value", "q_value", "hazard_ratio", "adjusted_effect"]
    shown += [
        "adjusted_q_value",
        "patients",
        "finding",
        *(["contrast"] if result.contrasts is not None else []),
    ]
    table = differences.filter(shown).rename_axis("feature").head(LISTED_ROWS)
    caption = f"The first {len(table):,} of {len(differences):,} rows of differences.csv."
    return [
        Figure("volcano", figures.volcano(result), "Every feature that was tested."),
        Table(table, caption),
    ]


def methods(result: Comparison) -> str:
    settings, design = result.settings, result.design
    sentences = ["Each patient's samples of one label were averaged."] if result.cohort.grouped else []
    if result.kind == "survival":
        sentences.append(
            "Each feature was entered in a Cox model with Efron's treatment of ties, and given the larger of the "
            "Wald and likelihood-ratio p-values."
        )
    else:
        regressor = {"classes": "the group", "ordered": "the grade's rank", "number": "the outcome"}[
            result.kind
        ]
        sentences.append(
            f"Each feature was regressed on {regressor}, on a log scale where it was non-negative with a skewness "
            "above 1. The t test took the larger of the classical and HC2 standard errors, with Bell-McCaffrey "
            "degrees of freedom. Effects are in pooled standard deviations (Hedges' g)."
        )
    if design.paired_patients:
        sentences.append(
            f"{counted(design.paired_patients, 'patient')} with several labels served as their own controls."
        )
    if result.contrasts is not None:
        sentences.append("All pairs of groups were tested, and their p-values combined by Simes's method.")
    if known := [*filter(None, [settings.batch]), *settings.covariates]:
        sentences.append(f"All tests allowed for {listed(known, len(known))}.")
    sentences.append(f"Benjamini-Hochberg q-values were computed over {counted(result.tested, 'feature')}.")
    if "adjusted_effect" in result.differences:
        sentences.append(
            "Features of the graphs were tested again at equal density, by regression on log density and by "
            "removing the change expected from random thinning; the weaker result was kept."
        )
    return " ".join(sentences)
