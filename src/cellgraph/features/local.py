"""The local features: the per-cell values of three representative cells."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from cellgraph.features.declare import Family, Size, Subject
from cellgraph.features.paths import PATH_VALUES, paths
from cellgraph.features.per_cell import PER_CELL, per_cell
from cellgraph.features.summaries import weighted_means

FIRST_NUMBER = 31
RESTARTS = 10
MOST_CELLS_CLUSTERED = 20_000

FEATURES = tuple(
    replace(
        value,
        name=f"rep{third + 1}_{value.name}",
        meaning=f"{value.meaning}, in the {cells} cells",
        number=FIRST_NUMBER + 3 * index + third,
        replaced_by=f"interior_{value.name}" if value.size is Size.BORDER else None,
        per_cell=value.name,
    )
    for index, value in enumerate(PER_CELL)
    for third, cells in enumerate(("least linked", "middling", "most linked"))
)
NAMES = [feature.name for feature in FEATURES]


def thirds(degrees: NDArray) -> NDArray:
    """Each cell's share in each third by degree. Cells of equal degree share their ranks equally.

    >>> thirds(np.array([1, 2, 1]))
    array([[0.5, 0. , 0.5],
           [0.5, 0. , 0.5],
           [0. , 1. , 0. ]])
    """
    counts = np.bincount(degrees)
    below = counts.cumsum() - counts
    passed = ((np.arange(4)[:, None] * len(degrees) / 3 - below) / np.maximum(counts, 1)).clip(0, 1)
    return (passed[1:] - passed[:-1]).take(degrees, axis=1)


def _clusters(values: NDArray, degrees: NDArray, seed: int) -> NDArray:
    """Each cell's membership of three k-means clusters, ordered by degree. Too few distinct cells make fewer."""
    from sklearn.cluster import KMeans

    everyone = np.ones((1, len(degrees)))
    means = weighted_means(everyone, values)
    spread = np.sqrt(weighted_means(everyone, (values - means) ** 2))
    # Undefined values, and those that vary only by rounding, stand at the mean.
    scores = np.nan_to_num((values - means) / np.where(spread > 1e-9 * (1 + abs(means)), spread, np.nan)).T
    fitted = scores[:: -(-len(scores) // MOST_CELLS_CLUSTERED)]
    count = min(3, len(np.unique(fitted.round(6), axis=0)))
    with threadpool_limits(1):
        labels = KMeans(count, n_init=RESTARTS, random_state=seed).fit(fitted).predict(scores)
    members = (labels == np.arange(3)[:, None]).astype(np.float64)
    return members[weighted_means(members, degrees[None].astype(np.float64))[0].argsort(kind="stable")]


def _measure(subject: Subject) -> dict[str, float]:
    by_name, settings = per_cell(subject), subject.settings
    values, degrees = np.array(list(by_name.values())), by_name["degree"].astype(np.intp)
    clustered = settings.representatives == "k-means"
    members = _clusters(values, degrees, settings.seed) if clustered else thirds(degrees)
    if subject.once(paths).sampled:
        subject.estimated |= {
            feature.name for feature in FEATURES if clustered or feature.per_cell in PATH_VALUES
        }
    return dict(zip(NAMES, weighted_means(members, values).ravel().tolist(), strict=True))


FAMILY = Family("local", "The 21 per-cell values of three representative cells", FEATURES, _measure)
