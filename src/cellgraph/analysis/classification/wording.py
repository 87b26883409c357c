"""The answer and the methods paragraph, in plain sentences."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cellgraph.analysis.model.learners import BASELINE
from cellgraph.core import counted, listed
from cellgraph.stats import Validation

if TYPE_CHECKING:
    from cellgraph.analysis.classification.result import Evaluation

SIGNIFICANT = 0.05
NO_GRAPHS, STAIN = "all but the graph features", "colour and texture"
MODELS = {
    "blend": "an average of ridge, Gaussian-kernel and sparse models of each feature family, weighted by their "
    "inner-fold likelihood",
    "svm": "a support vector machine with a Gaussian kernel",
    "linear-svm": "a linear support vector machine",
    "lda": "linear discriminant analysis with shrinkage",
    "qda": "quadratic discriminant analysis with shrinkage",
    "naive-bayes": "Gaussian naive Bayes",
    "knn": "k nearest neighbours",
    "neural-network": "a neural network with one hidden layer",
    "logistic": "ridge logistic regression",
    "ridge": "ridge regression",
    "cox": "ridge-penalised Cox regression",
}
SELECTORS = {
    "f-score": "their F-score",
    "cfs": "correlation-based selection",
    "relief": "ReliefF",
    "fcbf": "the fast correlation-based filter",
    "consistency": "a search for a consistent subset",
}


def answer(result: Evaluation) -> str:
    main = result.validation
    sentences = [_verdict(result)]
    if result.by_patient and len(result.by_patient.scores) < len(main.scores):
        sentences.append(f"With each patient's samples pooled, it is {_with_interval(result.by_patient)}.")
    if main.trend_p_value is not None:
        sentences.append(f"The test for a trend over the grades gives p = {main.trend_p_value:.2g}.")
    if main.p_value is None or main.p_value < SIGNIFICANT:
        sentences += _baselines(result)
    if result.across_batches:
        sentences.append(
            f"On a batch that the model never saw, it is {_with_interval(result.across_batches)}."
        )
    if result.covariates:
        alone, together = result.covariates
        sentences.append(
            f"With {listed(result.trials.settings.covariates)} alone it is {alone.value:.2f}, and with the tissue "
            f"too {together.value:.2f}: the tissue {_adds(together, alone, 'adds')}."
        )
    return " ".join(sentences)


def _verdict(result: Evaluation) -> str:
    main, cohort = result.validation, result.cohort
    outcome, (low, high) = main.outcome, main.interval()
    task = {
        "classes": f"tell {listed(outcome.classes, 5)} apart",
        "survival": f"predict the time to the event ({outcome.name})",
    }.get(outcome.kind, f"predict {outcome.name}")
    p = "" if main.p_value is None else f"; p = {main.p_value:.2g}"
    figures = (
        f"{main.metric.name} {main.value:.2f} (95% interval {low:.2f} to {high:.2f}; chance {main.chance:.2g}{p}) "
        f"in {counted(len(set(cohort.patients)), cohort.individual)}{cohort.caveat}."
    )
    if main.p_value is None or main.smallest_p_value is None:
        return f"The features were used to {task}, with no test against chance: {figures}"
    if main.p_value < SIGNIFICANT:
        return f"The features {task}: {figures}"
    if main.smallest_p_value < SIGNIFICANT:
        return f"The features do not {task} clearly better than chance: {figures}"
    if result.trials.permutations * SIGNIFICANT < 1:
        cause = "So few permutations cannot give a p-value under 0.05."
    elif cohort.batches is not None:
        cause = f"The {outcome.name} varies too little within the batches to be told from a batch effect."
    else:
        cause = f"With so few {cohort.individual}s, even a perfect model could not reach p < 0.05."
    return f"This study cannot show whether the features {task}: {figures} {cause}"


def _baselines(result: Evaluation) -> list[str]:
    main, sentences = result.validation, []
    if simple := result.baselines.get(BASELINE):
        has_types = (result.cohort.columns["family"] == "composition").any()
        sentences.append(
            f"{'Density and composition alone give' if has_types else 'Density alone gives'} {simple.value:.2f}, "
            f"so the full model {_adds(main, simple, 'adds')}."
        )
    if rest := result.baselines.get(NO_GRAPHS):
        sentences.append(
            f"Without the graph features it is {rest.value:.2f}, so they {_adds(main, rest, 'add')}."
        )
    return sentences


def _adds(validation: Validation, other: Validation, verb: str) -> str:
    gain, (low, high) = validation.gain_over(other)
    bounds = f"{low:.2f} to {high:.2f}"
    return f"{verb} {gain:.2f} ({bounds})" if low > 0 else f"{verb} nothing certain ({gain:+.2f}; {bounds})"


def _with_interval(validation: Validation) -> str:
    low, high = validation.interval()
    return f"{validation.value:.2f} ({low:.2f} to {high:.2f})"


def methods(result: Evaluation) -> str:
    trials, main, unit = result.trials, result.validation, result.cohort.individual
    model, kind = trials.model, main.outcome.kind
    repeats = sum(len(test) for _, test in trials.splits) // len(main.scores)
    folds = len(trials.splits) // repeats
    scheme = f"{folds}-fold cross-validation grouped by {unit}" + (
        f", repeated {repeats} times" * (repeats > 1)
    )
    if folds == len(np.unique(main.patients)):
        scheme = f"leave-one-{unit}-out cross-validation"
    forms = "raw" if trials.settings.whole_organ else "size-free"
    chosen = f", chosen by {SELECTORS[model.selector]}" if model.selector != "none" else ""
    sentences = [
        f"The {main.outcome.name} was predicted from {counted(len(trials.used), f'{forms} feature')}{chosen}, "
        f"by {MODELS[str(model.classifier)]}.",
        f"The {main.metric.name} comes from {scheme}; imputation, scaling, selection and tuning used only each "
        "training fold.",
        f"Its 95% interval resamples {unit}s, and is widened because the folds share training data.",
    ]
    if kind == "survival":
        sentences.insert(0, "Each patient's samples were averaged.")
        if model.classifier == "blend":
            sentences.insert(
                2,
                "These were fitted to martingale residuals, which is one Newton step of a penalised Cox model.",
            )
    if result.by_patient not in (None, main):
        sentences.append(
            "The figure per patient comes from the same validation of each patient's mean features."
        )
    if main.null is not None:
        within = " within batches" if result.cohort.batches is not None else ""
        sentences.append(
            f"The p-value repeats the whole validation on {len(main.null):,} permutations of the {unit}s' "
            f"outcomes{within}."
        )
    return " ".join(sentences)
