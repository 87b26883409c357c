"""The report's sections on a validated model."""

import pandas as pd

from cellgraph.analysis.classification import figures
from cellgraph.analysis.classification.result import Evaluation
from cellgraph.analysis.classification.trials import figures_table
from cellgraph.report import Block, Figure, Section, Table, Text

MOST_FEATURES_SHOWN = 12
TABLE_TITLES = {
    "selectors": "Selectors",
    "classifiers": "Classifiers",
    "families": "Feature families",
    "top-features": "Number of top features",
}
TABLE_CAPTIONS = {
    "selectors": "'features' is the mean number that a fold kept.",
    "families": "Each family alone. 'adds' is how much the main model loses without it.",
}
BEST_ROW = (
    "Every row was validated on the same folds. The best of many rows is partly luck: quote the main answer."
)


def sections(result: Evaluation, *, brief: bool) -> list[Section]:
    evidence = Section("How well the model predicts", _evidence(result, brief))
    if brief:
        return [evidence]
    return [
        evidence,
        Section("What else could explain it", _rivals(result)),
        Section("What the model rests on", _choices(result)),
        *(_table(result, name, table) for name, table in result.tables.figures.items()),
        Section("Held-out predictions", [Table(result.predictions)], collapsed=True),
    ]


def _evidence(result: Evaluation, brief: bool) -> list[Block]:
    main, unit = result.validation, result.cohort.individual
    held_out = f"Each was predicted by models that never saw its {'own data' if unit == 'sample' else unit}."
    blocks: list[Block]
    if main.outcome.has_classes:
        blocks = [
            Figure("confusion_matrix", figures.confusion_matrix(result.confusion), f"Samples. {held_out}"),
            Figure("roc", figures.roc(result.roc_curves), "ROC curves of the held-out scores."),
        ]
    elif main.outcome.kind == "number":
        blocks = [Figure("predicted", figures.predicted_against_true(main), f"A dot per sample. {held_out}")]
    else:
        caption = "Kaplan-Meier curves with 95% bands, for patients above and below the median held-out risk."
        blocks = [Figure("survival", figures.survival_curves(result.predictions, main.outcome.name), caption)]
    if brief:
        return blocks[:1]
    if main.null is not None:
        caption = "The same validation with shuffled outcomes. The line is the real result."
        blocks.append(Figure("permutations", figures.permutation_histogram(main), caption))
    if main.outcome.has_classes:
        blocks.append(Table(result.class_rates, "Each class against the rest."))
    return blocks


def _rivals(result: Evaluation) -> list[Block]:
    rivals = {name.capitalize(): validation for name, validation in result.baselines.items()}
    if result.across_batches:
        rivals["Full model, on an unseen batch"] = result.across_batches
    if result.covariates:
        rivals["Covariates alone"], rivals["Covariates and tissue"] = result.covariates
    if not rivals:
        return []
    table = figures_table({"Full model": result.validation} | rivals, "model")
    caption = "The same patients, with 95% intervals. The dotted line is chance."
    return [Figure("baselines", figures.interval_plot(table, result.validation), caption)]


def _choices(result: Evaluation) -> list[Block]:
    model = result.trials.model
    if model.classifier != "blend" and model.selector == "none" and not result.tables.by_selector:
        return []
    blocks: list[Block] = []
    if model.classifier == "blend":
        weights = pd.DataFrame([choice.parameters for choice in result.validation.choices]).mean()
        leading = weights.sort_values(ascending=False).loc[lambda share: share >= 0.05]
        shares = "; ".join(f"{name} {share:.0%}" for name, share in leading.items())
        blocks.append(Text(f"Over the folds, the blend's weight went to its models of: {shares}."))
    caption = (
        "The share of folds that chose each feature, and its rank in the final model. Features that move together "
        "stand in for each other, so being chosen does not show a cause."
    )
    shown = result.selection.head(MOST_FEATURES_SHOWN)
    shown = shown.drop(columns=["family", "meaning"]) if (shown["meaning"] == "").all() else shown
    return [*blocks, Table(shown.rename(columns=lambda name: name.replace("_", " ")), caption)]


def _table(result: Evaluation, name: str, table: pd.DataFrame) -> Section:
    draw = figures.top_feature_curve if name == "top-features" else figures.interval_plot
    blocks: list[Block] = [
        Figure(name, draw(table, result.validation), BEST_ROW),
        Table(table, TABLE_CAPTIONS.get(name, "")),
    ]
    return Section(TABLE_TITLES[name], blocks)
