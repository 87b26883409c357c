"""When cultures come closest to real tissue, and whether the two can be told apart, for each label."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from cellgraph.analysis.tensors.datasets import Dataset
from cellgraph.analysis.tensors.result import Factorisation, component_names, labelled
from cellgraph.core import InputError, listed
from cellgraph.multiway import LabelledTensor, Scaling, fit_svd
from cellgraph.multiway.arrays import Array, check_rank
from cellgraph.settings.tensor import TensorSettings

RANK = 2
EVERYONE = "all"
FEWEST_SECTIONS = 3


@dataclass(frozen=True, eq=False)
class _Projection:
    loadings: pd.DataFrame
    sections: pd.DataFrame
    cultures: pd.DataFrame
    distances: pd.DataFrame
    joint: pd.DataFrame
    summary: dict


def project(cultures: Dataset, tissue: Dataset, settings: TensorSettings) -> Factorisation:
    if cultures.tensor.values.ndim != 3:
        raise InputError(f"project needs features × cultures × time, not {cultures.tensor.describe()}.")
    if tissue.centre == "per-slice":
        raise InputError(
            "project centres the cultures as it does the tissue, so --centre per-slice cannot be used."
        )
    # The paper centres and scales arrays too: distances in raw units would be those of the largest feature.
    tissue = replace(tissue, centre=settings.centre or "overall", scale=settings.scale != "none")
    cultures = replace(cultures, centre=tissue.centre, scale=tissue.scale)
    (rank,) = settings.rank or (RANK,)
    parts, warnings = _by_label(cultures, tissue)
    found = {label: _project_label(*pair, label, rank) for label, pair in parts.items()}

    def stacked(name: str) -> pd.DataFrame:
        tables = {label: getattr(one, name) for label, one in found.items()}
        return pd.concat(tables, names=["label"]).reset_index("label").reset_index(drop=True)

    files = {"distances": "distances", "projected_cultures": "cultures", "projected_tissue": "sections"}
    tables = {file: stacked(name) for file, name in (files | {"joint_svd": "joint"}).items()}
    loadings = pd.concat({label: one.loadings for label, one in found.items()}, axis=1)
    loadings.columns = [f"{name} [{label}]" if len(found) > 1 else name for label, name in loadings.columns]
    scores = [
        tables[name].set_index("sample")[component_names(rank)]
        for name in ("projected_cultures", "projected_tissue")
    ]
    summaries = {label: one.summary for label, one in found.items()}
    return Factorisation(
        method="project",
        answer=" ".join(_sentence(label, one, cultures) for label, one in found.items()),
        factors=(loadings, *scores),
        explained_percent=float(np.mean([summary["explained_percent"] for summary in summaries.values()])),
        data=cultures,
        matrix=tissue,
        methods=f"For each label, the tissue's features were decomposed by SVD. {tissue.preparation} The cultures "
        f"were given the tissue's centring and scaling and projected on its first {rank} components. A time's "
        "distance is the mean distance of its cultures from the tissue's centre, with a 95% t interval over "
        "cultures that takes the tissue's components as known. A joint SVD of both was also computed.",
        details={"rank": rank, "labels": summaries},
        tables=tables,
        warnings=tuple(warnings),
    )


def _by_label(cultures: Dataset, tissue: Dataset) -> tuple[dict[str, tuple[Dataset, Dataset]], list[str]]:
    labels = [data.groups.get("label") for data in (cultures, tissue)]
    if any(own is None or pd.api.types.is_float_dtype(own) for own in labels):
        mixed = any(own is not None and own.nunique() > 1 for own in labels)
        note = "Cultures and tissue do not both have groups, so all cultures were set against all the tissue."
        return {EVERYONE: (cultures, tissue)}, [note] if mixed else []
    names = [own.dropna().groupby(own.str.casefold()).first() for own in labels]
    shared = names[0].index.intersection(names[1].index)
    if not len(shared):
        raise InputError(
            f"The cultures are labelled {listed(names[0])} and the tissue {listed(names[1])}. "
            "Use the same labels in both, or name another column with --label."
        )
    parts = {}
    for key in shared:
        first, second = ((own.str.casefold() == key).to_numpy() for own in labels)
        parts[names[0][key]] = cultures.take(1, first), tissue.take(1, second)
    alone = [name for own in names for name in own.drop(shared)]
    return parts, [f"Left out {listed(alone)}: only one of the two inputs has that label."] if alone else []


def _project_label(cultures: Dataset, tissue: Dataset, label: str, rank: int) -> _Projection:
    if len(tissue.groups) < max(FEWEST_SECTIONS, rank + 1):
        raise InputError(
            f"--matrix has {len(tissue.groups)} samples of '{label}', and {rank} components need at least "
            f"{max(FEWEST_SECTIONS, rank + 1)}."
        )
    # A feature that is constant in this label's tissue has no scale to measure a culture by.
    usable = ~tissue.unusable_features()
    cultures, tissue = cultures.take(0, usable), tissue.take(0, usable)
    times, flat = cultures.tensor.modes[2], cultures.tensor.unfolded()
    check_rank(rank, min(tissue.tensor.values.shape), tissue.tensor.values.shape)
    rows = pd.DataFrame(
        {
            "sample": flat.modes[1],
            "patient": cultures.groups["patient"].to_numpy().repeat(len(times)),
            "time": np.tile(times, len(cultures.groups)),
        }
    )
    seen = np.isfinite(flat.values).sum(axis=0) >= rank
    flat, rows = flat.take(1, seen), rows[seen].reset_index(drop=True)

    reference, placed = tissue.prepared, tissue.scaling.apply(flat)
    model = fit_svd(reference.values, rank)
    basis = model.components.factors[0]
    sections = _coordinates(basis, reference).assign(patient=tissue.groups["patient"].to_numpy())
    rows = rows.join(_coordinates(basis, placed).drop(columns="sample"))
    distances = _distances(rows, times)
    closest = distances.loc[distances["distance"].idxmin()]
    joint, joint_percent = _joint_svd(flat, tissue, rank)
    summary = {
        "closest_time": closest["time"],
        "distance": closest["distance"],
        "interval": [closest["distance_low"], closest["distance_high"]],
        "times_as_close": distances["time"][distances["as_close"]].to_list(),
        "closest_time_in_all_features": distances.loc[distances["full_distance"].idxmin(), "time"],
        "tissue_distance": sections.groupby("patient")["distance"].mean().mean(),
        "explained_percent": model.explained_percent,
        "joint_cumulative_percent": joint_percent,
    }
    (loadings,) = labelled([basis], [reference.modes[0]])
    return _Projection(loadings, sections, rows, distances, joint, summary)


def _coordinates(basis: Array, matrix: LabelledTensor) -> pd.DataFrame:
    """Each column's least-squares scores on its observed features, and its distances from the centre."""
    seen = np.isfinite(matrix.values.T)
    values = np.where(seen, matrix.values.T, 0)
    grams = (seen[:, None, :] * basis.T) @ basis
    scores = (np.linalg.pinv(grams) @ (values @ basis)[..., None])[..., 0]
    table = pd.DataFrame(scores, columns=component_names(basis.shape[1]))
    table.insert(0, "sample", matrix.modes[1])
    full = np.sqrt(np.sum(values**2, axis=1) / seen.mean(axis=1))
    return table.assign(distance=np.linalg.norm(scores, axis=1), full_distance=full)


def _distances(cultures: pd.DataFrame, times: pd.Index) -> pd.DataFrame:
    """Each time's mean distance with its interval, and whether it can be told from the closest time's."""
    by_time = cultures.groupby(["time", "patient"])[["distance", "full_distance"]].mean().groupby("time")
    table = by_time.mean().assign(
        cultures=by_time.size(), variance=by_time["distance"].var() / by_time.size()
    )
    table = table.loc[[time for time in times if time in table.index]]
    variance, freedom = table.pop("variance"), table["cultures"] - 1
    margin = stdtrit(freedom, 0.975) * variance**0.5
    table.insert(1, "distance_low", (table["distance"] - margin).clip(lower=0))
    table.insert(2, "distance_high", table["distance"] + margin)
    closest = table["distance"].idxmin()
    both = variance + variance[closest]
    welch = both**2 / (variance**2 / freedom + (variance**2 / freedom)[closest])
    p_values = 2 * stdtr(welch, (table.loc[closest, "distance"] - table["distance"]) / both**0.5)
    # Without replicates nothing can be told apart, which NaN here stands for.
    return table.assign(as_close=~(p_values < 0.05)).rename_axis("time").reset_index()


def _joint_svd(cultures: LabelledTensor, tissue: Dataset, rank: int) -> tuple[pd.DataFrame, Array]:
    names = cultures.modes[1].append(tissue.tensor.modes[1])
    both = LabelledTensor(np.hstack([cultures.values, tissue.tensor.values]), (cultures.modes[0], names))
    model = fit_svd(Scaling.of(both, centre=tissue.centre, scale=tissue.scale).apply(both).values, rank)
    scores = pd.DataFrame(
        model.components.factors[1] * model.components.weights, columns=component_names(rank)
    )
    source = np.repeat(["cultures", "tissue"], [len(cultures.modes[1]), len(tissue.groups)])
    return pd.DataFrame({"sample": names, "source": source}).join(scores), model.cumulative_percent


def _sentence(label: str, found: _Projection, cultures: Dataset) -> str:
    summary, time = found.summary, cultures.tensor.modes[2].name
    low, high = summary["interval"]
    interval = (
        f"95% interval {low:.3g} to {high:.3g}" if np.isfinite(high) else "no replicates, so no interval"
    )
    sentence = (
        f"{'Cultures' if label == EVERYONE else f'The {label} cultures'} come closest to the tissue at {time} "
        f"{summary['closest_time']}: distance {summary['distance']:.3g} ({interval}), where the tissue's own "
        f"samples lie at {summary['tissue_distance']:.3g}."
    )
    if others := [other for other in summary["times_as_close"] if other != summary["closest_time"]]:
        sentence += f" They cannot be shown to be further at {listed(others)}."
    if (overall := summary["closest_time_in_all_features"]) not in summary["times_as_close"]:
        sentence += f" Over all features, not just these components, {overall} is closest."
    return sentence
