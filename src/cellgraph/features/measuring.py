"""Measuring a graph: as a whole, by compartment, or cell by cell."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cellgraph.core import ALL, CellGraph, InputError, Tissue
from cellgraph.features.declare import Family, Subject
from cellgraph.features.network import network
from cellgraph.features.parallel import thread_pools
from cellgraph.features.paths import PATH_VALUES, paths
from cellgraph.features.per_cell import PER_CELL, per_cell
from cellgraph.features.registry import PAPER_FAMILIES, chosen_families
from cellgraph.features.surroundings import cell_types
from cellgraph.settings.features import FeatureSettings

# The compartment of a cell type that is itself called "all".
TYPE_CALLED_ALL = f"{ALL} (cell type)"


def measure(
    graph: CellGraph | Any,
    *,
    families: str | Iterable[str] | None = None,
    tissue: Tissue | None = None,
    **options: Any,
) -> pd.Series:
    """The features of a cell graph or a networkx graph, by name.

    By default these are the papers' features; `families` names others, and "all" gives every one.
    `tissue` brings the masks and image that some families use. The options are `exact`, `estimate_above`,
    `representatives`, `hops` and `seed`. An undefined value is NaN, and `.attrs["estimated"]` names the
    values that are estimates.

    >>> import cellgraph as cg
    >>> row = cg.radius_graph(cg.Cells([[0, 0], [1, 0], [2, 0]]), radius=1)
    >>> measure(row)[["edges", "diameter", "rep3_betweenness"]].tolist()
    [2.0, 2.0, 1.0]
    """
    names = () if families is None else families if isinstance(families, str) else tuple(families)
    sample = whole_sample(graph, FeatureSettings.of(families=names, **options), tissue)
    with thread_pools().limit(limits=1):
        values = measure_subject(sample, chosen_families(sample.settings.families, PAPER_FAMILIES))
    series = pd.Series(values, dtype=np.float64)
    series.attrs["estimated"] = _estimated(sample, values)
    return series


def measure_compartments(
    graph: CellGraph,
    tissue: Tissue | None = None,
    settings: FeatureSettings | None = None,
    *,
    study: Mapping[str, Any] | None = None,
    compartments: Sequence[str] | None = None,
) -> pd.DataFrame:
    """One sample's rows of the feature table: `all`, then each cell type.

    `study` holds the values that all samples share. `compartments` names the types to measure, present or
    not; by default they are the graph's own.
    """
    sample = whole_sample(graph, settings or FeatureSettings(), tissue, study)
    families, types = chosen_families(sample.settings.families), sample.once(cell_types)
    present = [] if types is None else list(types.categories)
    codes = np.full(len(graph), -1) if types is None else types.codes[sample.rows]
    names = [name for name in (present if compartments is None else compartments) if name != ALL]
    if ALL in present and names:
        names.append(ALL)
    rows, estimated = [], []
    with thread_pools().limit(limits=1):
        for name in [None, *names]:
            subject = sample
            if name is not None:
                own = sample.rows[codes == present.index(name)] if name in present else sample.rows[:0]
                subject = Subject(graph, own, sample.settings, name, tissue, sample.study, sample)
            rows.append(measure_subject(subject, families))
            estimated.append(" ".join(_estimated(subject, rows[-1])))
    text = {
        "compartment": [ALL, *(TYPE_CALLED_ALL if name == ALL else name for name in names)],
        "unit": (graph.cells.unit if graph.cells is not None else None) or "",
        "estimated": estimated,
    }
    return pd.concat([pd.DataFrame(text), pd.DataFrame(rows, dtype=np.float64)], axis=1)


def cell_values(graph: CellGraph | Any, **options: Any) -> pd.DataFrame:
    """The 21 values of each cell, in the order of the graph's cells. The options are those of `measure`."""
    sample = whole_sample(graph, FeatureSettings.of(**options))
    values = np.empty((len(PER_CELL), len(sample)))
    if len(sample):
        with thread_pools().limit(limits=1):
            values[:, sample.once(network).rows] = list(per_cell(sample).values())
    table = pd.DataFrame(values.T, columns=[feature.name for feature in PER_CELL])
    table.attrs["estimated"] = list(PATH_VALUES) if len(sample) and sample.once(paths).sampled else []
    return table


def whole_sample(
    graph: CellGraph | Any,
    settings: FeatureSettings,
    tissue: Tissue | None = None,
    study: Mapping[str, Any] | None = None,
) -> Subject:
    """The compartment `all` of a cell graph or a networkx graph."""
    if not isinstance(graph, CellGraph):
        if not hasattr(graph, "adj"):
            raise InputError(
                f"Features are measured on a cell graph or a networkx graph, not on {type(graph).__name__}. "
                "Link the cells first, for example with radius_graph(cells, radius=20)."
            )
        from cellgraph.io import from_networkx

        graph = from_networkx(graph)
    rows = np.arange(len(graph)) if graph.cells is None else graph.cells.order
    return Subject(graph, rows, settings, ALL, tissue, study or {})


def measure_subject(subject: Subject, families: Iterable[Family]) -> dict[str, float]:
    """The values of these families. One that does not apply gives none, except that the papers' are NaN."""
    values: dict[str, float] = {}
    for family in families:
        applies = subject.parent is None or not family.whole_only
        found = (
            family.compute(subject)
            if applies and len(subject) and all(map(subject.has, family.needs))
            else {}
        )
        if found or family.name in PAPER_FAMILIES:
            values |= {feature.name: np.nan for feature in family.features if "{" not in feature.name}
            values |= found
    if not len(subject) and "nodes" in values:
        values |= {"nodes": 0.0, "edges": 0.0}
    return values


def _estimated(subject: Subject, values: Mapping[str, float]) -> list[str]:
    return [name for name in values if name in subject.estimated] if subject.estimated else []
