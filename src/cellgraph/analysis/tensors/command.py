"""`tensor`: from feature tables or arrays to factors and a report."""

import logging
from pathlib import Path
from typing import Any, get_args

from threadpoolctl import threadpool_limits

from cellgraph.analysis.cohort import Source
from cellgraph.analysis.publishing import publish
from cellgraph.analysis.tensors import fitting
from cellgraph.analysis.tensors.datasets import Input, align_features, read_dataset
from cellgraph.analysis.tensors.projection import project
from cellgraph.analysis.tensors.result import Factorisation
from cellgraph.core import InputError, nearest_name
from cellgraph.settings.tensor import Method, TensorSettings

log = logging.getLogger(__name__)

TITLES = {
    "svd": "Singular value decomposition",
    "tucker": "Tucker model",
    "cp": "CP model",
    "couple": "Coupled factorisation",
    "project": "Cultures against tissue",
}


def tensor(
    method: Method,
    source: Input,
    output: str | Path | None = None,
    *,
    samples: Source | None = None,
    matrix: Input | None = None,
    matrix_samples: Source | None = None,
    **options: Any,
) -> Factorisation:
    """Factorise `source` by "svd", "tucker" or "cp", or set it against `matrix` by "couple" or "project".

    An input is a feature table with its sheet, or an array with the features first: a file, or in memory.
    `options` are those of `cellgraph tensor`. With `output`, the factors and a report are written there.
    """
    if method not in get_args(Method):
        raise InputError(f"There is no method '{method}'. {nearest_name(method, get_args(Method))}")
    settings = TensorSettings.of(**options)
    settings.check_for(method)
    if method in ("couple", "project") and matrix is None:
        raise InputError(f"{method} needs a second input. Give the tissue's features with --matrix.")
    if method not in ("couple", "project") and not (matrix is None and matrix_samples is None):
        raise InputError("--matrix applies only to couple and project.")
    # BLAS's sums depend on its number of threads.
    with threadpool_limits(1, user_api="blas"):
        if matrix is None:
            result = _of_one(method, source, samples, settings)
        else:
            result = _of_two(method, source, samples, matrix, matrix_samples, settings)
    for warning in result.warnings:
        log.warning(warning)
    if output is not None:
        inputs = [source, samples, matrix, matrix_samples]
        publish(result, output, command="tensor", title=TITLES[method], settings=settings, inputs=inputs)
    return result


def _of_one(method: str, source: Input, samples: Source | None, settings: TensorSettings) -> Factorisation:
    as_tensor = method != "svd" or bool(settings.series or settings.slices) or settings.unfold is not None
    data = read_dataset(source, samples, settings, as_tensor=as_tensor)
    fit = {"svd": fitting.svd, "tucker": fitting.tucker, "cp": fitting.cp}[method]
    return fit(data.without_features(data.unusable_features()), settings)


def _of_two(
    method: str,
    source: Input,
    samples: Source | None,
    matrix: Input,
    matrix_samples: Source | None,
    settings: TensorSettings,
) -> Factorisation:
    shared = matrix_samples is None
    cultures = read_dataset(source, samples, settings, as_tensor=True, shared_sheet=shared)
    sheet = samples if shared else matrix_samples
    tissue = read_dataset(matrix, sheet, settings, as_tensor=False, shared_sheet=shared)
    if method == "project":
        return project(*align_features(cultures, tissue), settings)
    return fitting.couple(*align_features(cultures, tissue), settings)
