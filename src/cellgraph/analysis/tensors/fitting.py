"""SVD, Tucker, CP and coupled factorisation of labelled data, each with its answer in words."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from cellgraph.analysis.tensors.datasets import Dataset
from cellgraph.analysis.tensors.result import (
    Factorisation,
    component_names,
    labelled,
    separation,
    separation_sentence,
)
from cellgraph.core import InputError, counted, listed
from cellgraph.multiway import Components, fit_coupled, fit_cp, fit_svd, fit_tucker, influence, suggest_rank
from cellgraph.multiway.cp import CONSISTENT
from cellgraph.multiway.search import Search
from cellgraph.settings.tensor import TensorSettings

SVD_RANK = 2
TUCKER_RANK = 3


def svd(data: Dataset, settings: TensorSettings) -> Factorisation:
    tensor, mode = data.prepared, settings.unfold or 0
    if mode >= tensor.values.ndim:
        raise InputError(f"--unfold {mode} is not a mode of {tensor.describe()}. They are counted from 0.")
    matrix = tensor.unfolded(mode)
    # The columns are samples only when the features are the rows; each repeats for every slice.
    repeats = len(matrix.modes[1]) // len(data.groups)
    groups = data.groups.iloc[np.arange(len(data.groups)).repeat(repeats)] if mode == 0 else None
    if groups is None:
        groups = pd.DataFrame({"patient": matrix.modes[1]})
    seen = ~np.isnan(matrix.values).all(axis=0)
    matrix, groups = matrix.take(1, seen), groups[seen]
    (rank,) = settings.rank or (min(SVD_RANK, *matrix.values.shape),)
    model = fit_svd(matrix.values, rank)
    cumulative = model.cumulative_percent
    variance = pd.DataFrame({"components": np.arange(len(cumulative)) + 1, "explained_percent": cumulative})
    return _result(
        "svd",
        replace(data, tensor=matrix, groups=groups),
        labelled(model.components.factors, matrix.modes),
        model.explained_percent,
        details={"rank": rank, "singular_values": model.components.weights, "cumulative_percent": cumulative},
        tables={"explained_variance": variance},
        methods="The matrix was decomposed by SVD.",
    )


def tucker(data: Dataset, settings: TensorSettings) -> Factorisation:
    shape = data.tensor.values.shape
    ranks = settings.rank or (min(TUCKER_RANK, sorted(shape)[-2]),)
    tensor = data.prepared
    model = fit_tucker(tensor.values, ranks if len(ranks) > 1 else ranks[0])
    modes = [
        influence(tensor.values, model, mode).assign(name=index) for mode, index in enumerate(tensor.modes)
    ]
    outliers = {
        str(index.name): rows["name"][rows["outlying"]].to_list()
        for index, rows in zip(tensor.modes, modes, strict=True)
    }
    if settings.drop_outliers and (dropped := outliers[str(tensor.modes[0].name)]):
        kept = data.take(0, ~modes[0]["outlying"].to_numpy()).without_empty_rows()
        kept = kept.noting(f"Fitted again without the outlying {listed(dropped, len(dropped))}.")
        result = tucker(kept, settings.model_copy(update={"drop_outliers": False}))
        return replace(result, details=result.details | {"dropped_features": dropped})
    table = pd.concat([rows.assign(mode=index.name) for rows, index in zip(modes, tensor.modes, strict=True)])
    places = pd.MultiIndex.from_product([range(1, rank + 1) for rank in model.core.shape])
    core = pd.DataFrame({"value": model.core.ravel()}, places).rename_axis(
        [f"mode_{n}" for n in range(len(shape))]
    )
    named = [f"{mode} {listed(names, 4)}" for mode, names in outliers.items() if names]
    return _result(
        "tucker",
        data,
        labelled(model.factors, tensor.modes),
        model.explained_percent,
        details={
            "rank": model.core.shape,
            "outliers": outliers,
            "converged": model.converged,
            "restrained": model.restrained,
        },
        tables={"influence": table.set_index(["mode", "name"]).reset_index(), "core": core.reset_index()},
        more=[f"Outlying: {'; '.join(named)}." if named else "Nothing is outlying."],
        warnings=[]
        if model.converged
        else ["The fit had not settled when it was stopped. Try a lower --rank."],
        methods="A Tucker model was fitted by higher-order orthogonal iteration. Outliers were named by "
        "Hotelling's T² and the sum of squared residuals.",
    )


def cp(data: Dataset, settings: TensorSettings) -> Factorisation:
    tensor, tables, details = data.prepared, {}, {}
    if settings.rank:
        model = fit_cp(tensor.values, settings.rank[0], **_search_options(settings))
    else:
        rank, models = suggest_rank(tensor.values, **_search_options(settings))
        model, details = models[rank], {"suggested_rank": rank}
        columns = ["explained_percent", "core_consistency", "degenerate"]
        rows = [[rank, *(getattr(tried, name) for name in columns)] for rank, tried in models.items()]
        tables["ranks"] = pd.DataFrame(rows, columns=["rank", *columns])
    warnings = _fit_warnings(model.components, model.search)
    if model.core_consistency < CONSISTENT:
        warnings.append(
            f"Core consistency is {model.core_consistency:.0f}, under {CONSISTENT}: the data do not support this "
            "many CP components. Leave out --rank to have one suggested, or use tucker."
        )
    chosen = "This rank is the suggested one; its core" if details else "Core"
    return _result(
        "cp",
        data,
        labelled(_weighted(model.components), tensor.modes),
        model.explained_percent,
        details=details
        | {"core_consistency": model.core_consistency, "weights": model.components.weights}
        | _fit_details(model.components, model.search),
        tables=tables,
        more=[f"{chosen} consistency is {model.core_consistency:.1f} (100 is ideal)."],
        warnings=warnings,
        methods=f"A CP model was fitted {_how(settings, model.search)}.",
    )


def couple(data: Dataset, matrix: Dataset, settings: TensorSettings) -> Factorisation:
    tensor, other, options = data.prepared, matrix.prepared, _search_options(settings)
    rank = (
        settings.rank[0]
        if settings.rank
        else min(suggest_rank(tensor.values, **options)[0], len(other.values))
    )
    sparsity = settings.sparsity if settings.acmtf else None
    model = fit_coupled(tensor.values, other.values, rank, sparsity=sparsity, **options)
    factors = labelled(
        [*_weighted(model.tensor), _weighted(model.matrix)[1]], [*tensor.modes, other.modes[1]]
    )
    weights = pd.DataFrame(
        {
            "component": component_names(rank),
            "tensor_weight": model.shares[0],
            "matrix_weight": model.shares[1],
        }
    )
    details = {
        "tensor_explained_percent": model.tensor_explained_percent,
        "matrix_explained_percent": model.matrix_explained_percent,
        "tensor_weights": model.shares[0],
        "matrix_weights": model.shares[1],
    }
    more = [
        f"That is {model.tensor_explained_percent:.1f}% of the tensor and {model.matrix_explained_percent:.1f}% "
        "of the matrix."
    ]
    if settings.acmtf:
        weights["found_in"] = details["found_in"] = model.found_in
        shared = [number for number, place in enumerate(model.found_in, 1) if place == "both"]
        more.append(f"Shared by both: component {listed(shared)}." if shared else "No component is shared.")
    tables = {"weights": weights}
    if (parted := separation(factors[-1], matrix.groups)) is not None:
        tables["matrix_separation"] = parted
    result = _result(
        "couple",
        data,
        factors,
        model.explained_percent,
        details=details | _fit_details(model.tensor, model.search),
        tables=tables,
        more=more,
        warnings=_fit_warnings(model.tensor, model.search),
        methods=f"The tensor and the matrix ({other.describe()}) were each prepared in that way, scaled to unit "
        f"norm, and factorised together by {'ACMTF' if settings.acmtf else 'CMTF'}, {_how(settings, model.search)}.",
        matrix=matrix,
    )
    return replace(
        result,
        answer=f"{result.answer} {separation_sentence(parted, matrix, 'the groups of the matrix')}".strip(),
    )


def _result(
    method: str,
    data: Dataset,
    factors: tuple[pd.DataFrame, ...],
    explained: float,
    *,
    details: dict[str, Any],
    tables: dict[str, pd.DataFrame],
    methods: str,
    more: Sequence[str] = (),
    warnings: Sequence[str] = (),
    matrix: Dataset | None = None,
) -> Factorisation:
    ranks = [factor.shape[1] for factor in factors]
    size = (
        f"{' × '.join(map(str, ranks))} components" if method == "tucker" else counted(ranks[0], "component")
    )
    coupled = f" and of {matrix.tensor.describe()}" if matrix else ""
    verb = "explains" if size.startswith("1 component") else "explain"
    first = f"{size} {verb} {explained:.{3 if explained > 99 else 1}f}% of {data.tensor.describe()}{coupled}."
    if (parted := separation(factors[1], data.groups)) is not None:
        tables = tables | {"separation": parted}
    whose = "the groups of the tensor" if matrix else "the groups"
    if missing := np.isnan(data.tensor.values).mean():
        methods += f" Missing entries ({missing:.1%}) were left out of the fit."
    if details.get("restrained"):
        methods += (
            " The model's values there grew without bound, so they were given a weak pull towards zero."
        )
    return Factorisation(
        method=method,
        answer=" ".join(filter(None, [first, *more, separation_sentence(parted, data, whose)])),
        factors=factors,
        explained_percent=explained,
        data=data,
        matrix=matrix,
        methods=f"{data.preparation} {methods}",
        details=details,
        tables=tables,
        warnings=tuple(warnings),
    )


def _search_options(settings: TensorSettings) -> dict[str, Any]:
    return {"starts": settings.starts, "seed": settings.seed, "optimiser": settings.optimiser}


def _how(settings: TensorSettings, search: Search) -> str:
    optimiser = {"ncg": "nonlinear conjugate gradients", "lbfgs": "L-BFGS"}[settings.optimiser]
    return f"over all factors at once by {optimiser}, from {counted(search.starts, 'start')}"


def _weighted(components: Components) -> list[np.ndarray]:
    """The factors with the weights in the samples' scores, so that they multiply out to the model."""
    features, scores, *others = components.factors
    return [features, scores * components.weights, *others]


def _fit_details(components: Components, search: Search) -> dict[str, Any]:
    return {"rank": components.rank, "degenerate": bool(components.cancelling_pairs()), **asdict(search)}


def _fit_warnings(components: Components, search: Search) -> list[str]:
    warnings = [
        f"The model is degenerate: components {first + 1} and {second + 1} nearly cancel, so neither means "
        "anything alone. Use a lower --rank."
        for first, second in components.cancelling_pairs()[:1]
    ]
    if not search.converged:
        warnings.append("The fit had not settled when it was stopped. Try a lower --rank.")
    elif search.agreeing == 1 < search.starts:
        warnings.append(
            f"Only one of {search.starts} starts reached this fit. Give more --starts to confirm it."
        )
    return warnings
