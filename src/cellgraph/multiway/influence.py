"""Which rows of a mode a Tucker model leans on, or fails to fit."""

import numpy as np
import pandas as pd
from scipy.special import betaincinv, ndtri

from cellgraph.multiway.arrays import Array, unfold
from cellgraph.multiway.tucker import TuckerModel

FALSE_ALARM = 0.05
# With fewer rows there is no typical row to stand out from, and a row is judged against the mean.
FEW_ROWS = 8
TIMES_THE_MEAN = 2
# Among so few rows, a component that holds less of the model than this would single one out by chance.
SUBSTANTIAL = 0.05
MAD_TO_DEVIATION = 1.4826


def influence(tensor: Array, model: TuckerModel, mode: int) -> pd.DataFrame:
    """For each row of `mode`: Hotelling's `t_squared`, its `residual`, their limits and whether it is `outlying`.

    T² is taken about zero, as the loadings are. The sum of squared residuals is scaled up for missing
    entries. With 8 rows or more, each limit is passed by about one of 20 tables in which no row is unusual.
    """
    factor = model.factors[mode]
    if len(factor) < FEW_ROWS:
        variances = np.sum(unfold(model.core, mode) ** 2, axis=1)
        factor = factor[:, variances >= SUBSTANTIAL * variances.sum()]
    rows, rank = factor.shape
    t_squared = (rows - 1) * np.sum(factor**2, axis=1)
    errors = unfold(tensor - model.to_array(), mode) ** 2
    residual = np.nanmean(errors, axis=1) * errors.shape[1]
    if rows < FEW_ROWS:
        # A row that has a component to itself reaches the highest T² there is, rows - 1.
        t_limit = min(TIMES_THE_MEAN * t_squared.mean(), (t_squared.mean() + rows - 1) / 2) + 1e-9
        residual_limit = TIMES_THE_MEAN * residual.mean()
    else:
        t_limit = _leverage_limit(rows, rank)
        # The cube root of a sum of squares is nearly normal.
        roots = np.cbrt(residual)
        deviation = MAD_TO_DEVIATION * np.median(np.abs(roots - np.median(roots)))
        residual_limit = (np.median(roots) + deviation * ndtri(1 - FALSE_ALARM / rows)) ** 3
        residual_limit = max(residual_limit, 1.5 * np.median(residual))
    residual_limit = max(residual_limit, 1e-12 * np.nansum(tensor**2))
    return pd.DataFrame(
        {
            "t_squared": t_squared,
            "residual": residual,
            "t_squared_limit": t_limit,
            "residual_limit": residual_limit,
            "outlying": (t_squared > t_limit) | (residual > residual_limit),
        }
    )


def _leverage_limit(rows: int, rank: int) -> float:
    """The leverage of normal rows follows a beta distribution."""
    if rank >= rows:
        return float(rows)
    return float((rows - 1) * betaincinv(rank / 2, (rows - rank) / 2, 1 - FALSE_ALARM / rows))
