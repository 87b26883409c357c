"""A new feature table, turned into the columns that a model learnt from."""

from collections.abc import Sequence

import pandas as pd

from cellgraph.analysis import wide
from cellgraph.analysis.model.learners import BASELINE_FAMILIES
from cellgraph.core import ALL, InputError, counted, listed
from cellgraph.features import family_of
from cellgraph.settings.analysis import CohortSettings


def aligned(
    table: pd.DataFrame, measured: Sequence[str], columns: pd.DataFrame, settings: CohortSettings
) -> pd.DataFrame:
    """A row per sample, or per sample and compartment for a model of compartments, in the table's order.

    `measured` names the features of the training table, and `columns` describes the model's own.
    """
    table = wide.with_keys(table)
    needed = set(columns["feature"]) | {name.removesuffix("_per_cell") for name in columns["feature"]}
    absent = [name for name in measured if name not in table]
    if lacking := [name for name in absent if name in needed and not _of_a_type(name)]:
        raise InputError(
            f"The table lacks {counted(len(lacking), 'feature')} that the model uses: {listed(lacking)}. "
            "Measure the new samples as the training samples were."
        )
    if graphs := sorted(set(columns["graph"]) - set(table["graph"]) - {""}):
        raise InputError(f"The model uses the graphs {listed(graphs)}, which the table does not have.")
    # Further features could displace the model's own as their size-free forms.
    table = table.reindex(columns=[*wide.KEYS, *measured])
    unseen = [
        name for name in absent if _of_a_type(name) and wide.family_and_role(name)[0] in BASELINE_FAMILIES
    ]
    table.loc[table["compartment"] == ALL, unseen] = 0.0
    enough = wide.has_enough_cells(table, settings.min_type_cells)
    values = wide.comparable_values(table, enough, whole_organ=settings.whole_organ)

    by_compartment = (columns["compartment"] == "").all()
    if by_compartment:
        values = values[enough.to_numpy() & (table["compartment"] != ALL).to_numpy()]
        rows = values.index.droplevel("graph").unique()
    else:
        rows = pd.Index(table["sample"].unique(), name="sample")
    if values.empty:
        raise InputError("The table has no row that this model can be applied to.")
    features = wide.spread(values, by_compartment=by_compartment)
    # A column that was the same in every graph is known by no graph.
    any_graph = columns["graph"].mask(columns["graph"] == "", table["graph"].min())
    return features.reindex(
        index=rows, columns=pd.MultiIndex.from_frame(columns[wide.LEVELS].assign(graph=any_graph))
    )


def _of_a_type(feature: str) -> bool:
    """Whether a feature is named after a cell type, which new samples may lack."""
    family = family_of(feature)
    return family is not None and all(feature != declared.name for declared in family.features)
