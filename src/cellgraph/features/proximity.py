"""How far cells are from each type, and how much they keep to their own."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cellgraph.core import Cells, InputError
from cellgraph.features.cell_types import type_codes, type_counts
from cellgraph.features.declare import Family, Feature, Size, Subject
from cellgraph.features.mixing import assortativity, pair_edges, window_radius
from cellgraph.geometry.nearest import PointTree

_CELLS_ASKED = 50_000


def type_distances(cells: Cells) -> pd.DataFrame:
    """Each cell's distance to the nearest other cell of each type, a column per type; NaN if there is none.

    >>> type_distances(Cells([[0, 0], [3, 4], [0, 1]], cell_type=["A", "B", "A"])).to_dict("records")[0]
    {'A': 1.0, 'B': 5.0}
    """
    if cells.cell_type is None:
        raise InputError("Distances to types need cell types. Give the cells a cell_type column.")
    everyone = np.arange(len(cells))
    distances = {name: _distances(cells, code, everyone, np.inf) for code, name in enumerate(cells.types)}
    return pd.DataFrame(distances).replace(np.inf, np.nan)


def _distances(cells: Cells, code: int, rows: NDArray, limit: float) -> NDArray:
    assert cells.cell_type is not None
    of_type = cells.cell_type.codes == code
    tree, own = PointTree(cells.points[of_type]), of_type[rows]
    distances = np.empty(len(rows))
    distances[own] = tree.query(cells.points[rows[own]], 2, limit=limit)[0][:, 1]
    distances[~own] = tree.query(cells.points[rows[~own]], 1, limit=limit)[0][:, 0]
    return distances


def _mean_distances(sample: Subject) -> tuple[dict[str, dict[str, float]], set[str]]:
    """The features of every compartment, and the compartments for which only some cells were asked."""
    codes, names = type_codes(sample)
    limit = window_radius(sample.radius, sample.cells.ndim)
    by_type = sample.rows[np.argsort(codes[sample.rows], kind="stable")]
    groups = np.split(by_type, np.cumsum(np.bincount(codes))[:-1])
    steps = [1 if sample.settings.exact else 1 + len(group) // _CELLS_ASKED for group in groups]
    asked = np.concatenate([group[::step] for group, step in zip(groups, steps, strict=True)])
    counts = np.bincount(codes[asked])
    means = {name: np.full(len(names), limit) for name in sample.once(type_counts)}
    for code, name in enumerate(names):
        means[name] = np.bincount(codes[asked], _distances(sample.cells, code, asked, limit)) / counts
    features = {
        name: {f"distance_to_{other}": mean[code] for other, mean in means.items()}
        for code, name in enumerate(names)
    }
    return features, {name for name, step in zip(names, steps, strict=True) if step > 1}


def _compute(subject: Subject) -> dict[str, float]:
    if subject.parent is None:
        codes, names = type_codes(subject)
        return {"assortativity": assortativity(pair_edges(subject.whole, codes, len(names)))}
    if not (subject.has("coordinates") and subject.radius > 0):
        return {}
    features, sampled = subject.sample.once(_mean_distances)
    if subject.compartment in sampled:
        subject.estimated.update(features[subject.compartment])
    return features.get(subject.compartment, {})


FAMILY = Family(
    "proximity",
    "How near the cell types are to each other, which follows their numbers as well as their arrangement.",
    (
        Feature(
            "assortativity",
            "1 if cells link only to their own type, 0 if to any type by chance.",
            size=Size.GROWS,
        ),
        Feature(
            "distance_to_{type}",
            "Mean distance to the nearest {type} cell, counted up to four link radii.",
            "length",
        ),
    ),
    _compute,
    needs=("types",),
    role="cells",
)
