"""Measuring a graph: as a whole, by compartment, or cell by cell."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from cellgraph.core import ALL, CellGraph, InputError, Tissue, nearest_name
from cellgraph.features.declare import Family, Subject
from cellgraph.features.interior import FURTHER_PER_CELL, further_per_cell
from cellgraph.features.network import network
from cellgraph.features.parallel import thread_pools
from cellgraph.features.paths import PATH_VALUES, paths
from cellgraph.features.per_cell import PER_CELL
from cellgraph.features.registry import PAPER_FAMILIES, chosen_families
from cellgraph.features.surroundings import cell_types, surroundings
from cellgraph.settings.features import FeatureSettings

# The compartment of a cell type that is itself called "all".
TYPE_CALLED_ALL = f"{ALL} (cell type)"
CELL_VALUES = tuple(value.name for value in PER_CELL)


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
    sample = whole_sample(graph, settings_for(families, options), tissue)
    with thread_pools().limit(limits=1):
        values = measure_subject(sample, chosen_families(sample.settings.families, PAPER_FAMILIES))
    series = pd.Series(values, dtype=np.float64)
    series.attrs["estimated"] = estimated_names(sample, values)
    return series


@dataclass(frozen=True, eq=False)
class Measured:
    """One sample's rows of the feature table, and the per-cell values behind them."""

    table: pd.DataFrame
    _subjects: Mapping[str, Subject]

    def cell_values(self, compartment: str = ALL, names: Sequence[str] = CELL_VALUES) -> pd.DataFrame:
        """As the function `cell_values`, without computing anything twice."""
        return _cell_table(self._subjects[compartment], names)


def measure_tissue(
    graph: CellGraph,
    tissue: Tissue | None = None,
    settings: FeatureSettings | None = None,
    *,
    study: Mapping[str, Any] | None = None,
    compartments: Sequence[str] | None = None,
) -> Measured:
    """Measure one sample: `all`, then each cell type.

    `study` holds the values that all samples share. `compartments` names the types to measure, present or
    not; by default they are the graph's own.
    """
    sample = whole_sample(graph, settings or FeatureSettings(), tissue, study)
    families, subjects = chosen_families(sample.settings.families), _compartments(sample, compartments)
    with thread_pools().limit(limits=1):
        rows = [measure_subject(subject, families) for subject in subjects.values()]
    text = {
        "compartment": list(subjects),
        "unit": (graph.cells.unit if graph.cells is not None else None) or "",
        "estimated": list(map(" ".join, map(estimated_names, subjects.values(), rows, strict=True))),
    }
    return Measured(pd.concat([pd.DataFrame(text), number_table(rows)], axis=1), subjects)


def number_table(rows: Sequence[Mapping[str, float]]) -> pd.DataFrame:
    """The rows as one block of floats. Given dictionaries, pandas would convert column by column."""
    names = list(dict.fromkeys(name for row in rows for name in row))
    values = np.array([[row.get(name, np.nan) for name in names] for row in rows], np.float64)
    return pd.DataFrame(values, columns=names)


def measure_compartments(
    graph: CellGraph, tissue: Tissue | None = None, settings: FeatureSettings | None = None, **shared: Any
) -> pd.DataFrame:
    """The table of `measure_tissue`."""
    return measure_tissue(graph, tissue, settings, **shared).table


def cell_values(
    graph: CellGraph | Any, *, compartment: str = ALL, names: Sequence[str] = CELL_VALUES, **options: Any
) -> pd.DataFrame:
    """The values of each cell, indexed by its row in the graph.

    By default these are the paper's 21; `names` picks among them and those of the interior features.
    With a cell type as `compartment`, they are that type's cells within their own graph.
    The options are those of `measure`.
    """
    subjects = _compartments(whole_sample(graph, FeatureSettings.of(**options)))
    if compartment not in subjects:
        raise InputError(f"There is no compartment '{compartment}'. {nearest_name(compartment, subjects)}")
    return _cell_table(subjects[compartment], names)


def _compartments(sample: Subject, names: Sequence[str] | None = None) -> dict[str, Subject]:
    types = sample.once(cell_types)
    present = [] if types is None else list(types.categories)
    codes = None if types is None else types.codes[sample.rows]
    names = present if names is None else list(names)
    subjects = {ALL: sample}
    for name in [] if names == [ALL] else names:
        rows = sample.rows[codes == present.index(name)] if name in present else sample.rows[:0]
        title = TYPE_CALLED_ALL if name == ALL else name
        subjects[title] = Subject(
            sample.whole, rows, sample.settings, title, sample.tissue, sample.study, sample
        )
    return subjects


def _cell_table(subject: Subject, names: Sequence[str]) -> pd.DataFrame:
    names = [names] if isinstance(names, str) else names
    known = [*CELL_VALUES, *(value.name for value in FURTHER_PER_CELL)]
    for name in sorted(set(names) - set(known)):
        raise InputError(f"There is no per-cell value '{name}'. {nearest_name(name, known)}")
    if not len(subject):
        return pd.DataFrame(columns=list(names), dtype=np.float64)
    from_paths = [name for name in names if name in PATH_VALUES]
    with thread_pools().limit(limits=1):
        values = subject.once(surroundings) | further_per_cell(subject)
        values |= subject.once(paths).by_name if from_paths else {}
    rows = subject.once(network).rows
    columns = np.reshape([values[name] for name in names], (-1, len(rows)))
    table = pd.DataFrame(columns.T, rows, list(names)).sort_index()
    table.attrs["estimated"] = from_paths if from_paths and subject.once(paths).sampled else []
    return table


def settings_for(families: str | Iterable[str] | None, options: Mapping[str, Any]) -> FeatureSettings:
    names = families if isinstance(families, str) else tuple(families or ())
    return FeatureSettings.of(families=names, **options)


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


def measure_subject(subject: Subject, families: Sequence[Family]) -> dict[str, float]:
    """The values of these families. One that does not apply gives none, except that the papers' are NaN."""
    values: dict[str, float] = {}
    for head_start in filter(None, (family.head_start for family in families)):
        head_start(subject)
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


def estimated_names(subject: Subject, values: Mapping[str, float]) -> list[str]:
    return [name for name in values if name in subject.estimated] if subject.estimated else []
