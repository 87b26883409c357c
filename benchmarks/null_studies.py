"""Are the figures of `classify` honest? Seeded studies with no effect, and with a planted one.

python -m benchmarks.null_studies [classes] [ordered] [number] [survival]
"""

import sys

import numpy as np
import pandas as pd

from cellgraph.analysis.classification.sufficiency import FEWEST_EVENTS
from cellgraph.analysis.classification.trials import MOST_PATIENTS_REPEATED, REPEATS
from cellgraph.runner import limit_threads
from cellgraph.stats import Blend, Outcome, concordance, fit_predict, patient_splits, validate
from cellgraph.stats.splits import as_codes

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


def arrays(kind, table, sheet):
    """Features, outcome and patients as `classify` takes them from these tables, which is slower."""
    values, patients = table.drop(columns="sample"), as_codes(sheet["patient"])
    if kind == "survival":
        values, first = values.groupby(patients).mean(), sheet.groupby(patients).first()
        outcome = Outcome(kind, first["time"].to_numpy(), events=first["event"].to_numpy(bool))
        return values.to_numpy(), outcome, first.index.to_numpy()
    if kind == "number":
        return values.to_numpy(), Outcome(kind, sheet["label"].to_numpy()), patients
    return values.to_numpy(), Outcome.of_labels(sheet["label"], order=GRADES * (kind == "ordered")), patients


def validated(values, outcome, patients, permutations=0):
    """With the default model and folds. None where `classify` would refuse for lack of events."""
    if outcome.events is not None and outcome.events.sum() < FEWEST_EVENTS:
        return None
    splits = patient_splits(patients, repeats=REPEATS if patients.max() < MOST_PATIENTS_REPEATED else 1)
    return validate(values, outcome, patients, Blend(), splits=splits, permutations=permutations)


def null_studies(kind, count=500):
    rows = []
    for seed in range(count):
        design = list(DESIGNS)[seed % len(DESIGNS)]
        random = np.random.default_rng([seed, KINDS.index(kind)])
        if found := validated(*arrays(kind, *study(kind, *DESIGNS[design], 0, random)), PERMUTATIONS):
            rows.append((design, found.value - found.chance, found.p_value < 0.05))
    table = pd.DataFrame(rows, columns=["design", "excess", "significant"])
    for design, part in [*table.groupby("design"), ("all", table)]:
        print(
            f"{kind}, {design}: {len(part)} null studies, {part['excess'].mean():+.3f} from chance "
            f"(± {part['excess'].sem():.3f}), {part['significant'].mean():.1%} of p-values under 0.05",
            flush=True,
        )


def coverage(kind, count=200):
    rows = []
    for seed in range(count):
        random = np.random.default_rng([seed, KINDS.index(kind), 2])
        patients, images, share = list(DESIGNS.values())[seed % len(DESIGNS)]
        effect = random.uniform(0.5, 2) * (1 if kind == "classes" else 0.6)
        data = arrays(kind, *study(kind, patients, images, share, effect, random))
        if found := validated(*data):
            table, sheet = study(kind, FRESH_PATIENTS, 1, share, effect, random)
            fresh, truth, _ = arrays(kind, table, sheet)
            true = found.metric.of(truth, fit_predict(*data, fresh, Blend())[0])
            low, high = found.interval()
            rows.append((low <= true <= high, found.value - true, high - low))
    covered, error, width = np.mean(rows, axis=0)
    print(
        f"{kind}: the interval covers the figure on fresh patients in {covered:.1%} of {len(rows)} studies "
        f"(mean error {error:+.3f}, mean width {width:.2f})",
        flush=True,
    )


def planted_hazard(count=20):
    """One feature is the log hazard, with noise. The true model is that feature alone."""
    gaps, first = [], 0
    for seed in range(count):
        random = np.random.default_rng([seed, 9])
        values, outcome, patients = arrays("survival", *study("survival", 200, 1, 0.5, 1.5, random, 1))
        true = concordance(values[:, 0], outcome.values, outcome.events)
        gaps.append(true - validated(values, outcome, patients).value)
        first += fit_predict(values, outcome, patients, values[:1], Blend())[1].features[0] == 0
    print(
        f"A hazard among {FEATURES - 1} noise features, 200 patients: ranked first in {first} of {count} studies; "
        f"concordance is under the true model's by {np.mean(gaps):.3f} on average and {max(gaps):.3f} at most",
        flush=True,
    )


if __name__ == "__main__":
    with limit_threads(1):
        for kind in sys.argv[1:] or KINDS:
            null_studies(kind)
            coverage(kind)
            if kind == "survival":
                planted_hazard()
