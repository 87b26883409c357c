"""Are the figures of `classify` honest? Seeded studies with no effect, and with a planted one.

python -m benchmarks.null_studies [--studies 500] [--outcomes classes,survival] [--options '{"selector": "cfs"}']
"""

import argparse
import json
import logging

import numpy as np
import pandas as pd

import cellgraph as cg
from cellgraph.analysis import TooFew
from cellgraph.stats import Outcome, concordance

KINDS = ("classes", "ordered", "number", "survival")
GRADES = ("G1", "G2", "G3")
OPTIONS = {"ordered": {"order": GRADES}, "survival": {"time": "time", "event": "event"}}
# Patients, images of each, and the share of patients in the lower group.
DESIGNS = {"noise": (20, 1, 0.5), "patient effects": (18, 4, 0.5), "unequal groups": (36, 1, 0.8)}
FEATURES, CARRIERS = 101, 5
FRESH_PATIENTS, PERMUTATIONS = 1000, 199


def study(kind, patients, images, share, effect, random, carriers=CARRIERS):
    """A feature table and its sheet. `effect` is what each carrier gains per unit of the sheet's `truth`."""
    truth = np.sort(random.normal(size=patients))
    places = (np.arange(patients) + 0.5) / patients
    if kind == "survival":
        times, ends = random.exponential(np.exp(-truth)), random.exponential(1 / share - 0.5, patients)
        outcome = {"time": np.minimum(times, ends).round(2), "event": (times < ends).astype(int)}
    elif kind == "number":
        outcome = {"label": truth if share == 0.5 else np.exp(truth)}
    else:
        cuts = [share] if kind == "classes" else [share * 2 / 3, (1 + share * 2 / 3) / 2]
        truth = np.searchsorted(cuts, places)
        outcome = {"label": np.array(GRADES)[truth]}
    values = random.normal(size=(patients, FEATURES))
    values[:, :carriers] += effect * truth[:, None]
    owners = random.permutation(patients).repeat(images)
    sheet = pd.DataFrame(outcome | {"truth": truth}).iloc[owners].reset_index(drop=True)
    sheet["patient"] = [f"p{row // images:04}" for row in range(len(owners))]
    sheet["sample"] = [f"s{row:05}" for row in range(len(owners))]
    table = pd.DataFrame(values[owners] + 0.5 * random.normal(size=(len(owners), FEATURES))).add_prefix("f")
    return table.assign(sample=sheet["sample"]), sheet


def classified(kind, table, sheet, **options):
    return cg.classify(table, samples=sheet, jobs=1, **OPTIONS.get(kind, {}), **options)


def on_fresh_patients(result, table, sheet):
    """The figure of the final model on another study."""
    outcome = result.validation.outcome
    if outcome.kind == "survival":
        truth = Outcome("survival", sheet["time"].to_numpy(), events=sheet["event"].to_numpy(bool))
    elif outcome.kind == "number":
        truth = Outcome("number", sheet["label"].to_numpy())
    else:
        truth = Outcome.of_labels(sheet["label"], order=outcome.classes)
    return result.validation.metric.of(
        truth, result.model.scores(table[result.model.columns.index].to_numpy())
    )


def null_studies(kind, count, options):
    rows = []
    for seed in range(count):
        design = list(DESIGNS)[seed % len(DESIGNS)]
        random = np.random.default_rng([seed, KINDS.index(kind)])
        try:
            data = study(kind, *DESIGNS[design], 0, random)
            found = classified(kind, *data, **{"permutations": PERMUTATIONS} | options).validation
        except TooFew:
            continue
        rows.append((design, found.value - found.chance, found.p_value < 0.05))
    table = pd.DataFrame(rows, columns=["design", "excess", "significant"])
    for design, part in [*table.groupby("design"), ("all", table)]:
        print(
            f"{kind}, {design}: {len(part)} null studies, {part['excess'].mean():+.3f} from chance "
            f"(± {part['excess'].sem():.3f}), {part['significant'].mean():.1%} of p-values under 0.05",
            flush=True,
        )


def coverage(kind, count, options):
    rows = []
    for seed in range(count):
        random = np.random.default_rng([seed, KINDS.index(kind), 2])
        patients, images, share = list(DESIGNS.values())[seed % len(DESIGNS)]
        effect = random.uniform(0.5, 2) * (1 if kind == "classes" else 0.6)
        try:
            data = study(kind, patients, images, share, effect, random)
            result = classified(kind, *data, **options | {"permutations": 0})
        except TooFew:
            continue
        true = on_fresh_patients(result, *study(kind, FRESH_PATIENTS, 1, share, effect, random))
        low, high = result.validation.interval()
        rows.append((low <= true <= high, result.validation.value - true, high - low))
    covered, error, width = np.mean(rows, axis=0)
    print(
        f"{kind}: the interval covers the figure on fresh patients in {covered:.1%} of {len(rows)} studies "
        f"(mean error {error:+.3f}, mean width {width:.2f})",
        flush=True,
    )


def planted_hazard(count, options):
    """One feature is the log hazard, with noise. The true model is that feature alone."""
    gaps, found = [], 0
    for seed in range(count):
        random = np.random.default_rng([seed, 9])
        table, sheet = study("survival", 200, 1, 0.5, 1.5, random, carriers=1)
        result = classified("survival", table, sheet, **options | {"permutations": 0})
        gaps.append(concordance(table["f0"], sheet["time"], sheet["event"]) - result.validation.value)
        found += result.model.selected_features[0] == "f0"
    print(
        f"A hazard among {FEATURES - 1} noise features, 200 patients: ranked first in {found} of {count} studies; "
        f"concordance is under the true model's by {np.mean(gaps):.3f} on average and {max(gaps):.3f} at most"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=500)
    parser.add_argument("--outcomes", default=",".join(KINDS))
    parser.add_argument("--options", type=json.loads, default={}, help="options of classify, as JSON")
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    for kind in given.outcomes.split(","):
        null_studies(kind, given.studies, given.options)
        coverage(kind, given.studies * 2 // 5, given.options)
        if kind == "survival":
            planted_hazard(given.studies // 25, given.options)
