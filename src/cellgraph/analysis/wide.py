"""From the feature table's row per compartment to a model's row per sample."""

import numpy as np
import pandas as pd

from cellgraph.core import ALL, InputError
from cellgraph.features import family_of, size_free

KEYS = ["sample", "compartment", "graph"]
TEXT = [*KEYS, "unit", "estimated"]
LEVELS = ["compartment", "graph", "feature"]
OTHER = "other"
RELATIVE_NOISE = 1e-12


def with_keys(table: pd.DataFrame) -> pd.DataFrame:
    """The table with all of `KEYS` as text, each combination once."""
    graphs = table["graph"].astype(object).where(table["graph"].notna(), "") if "graph" in table else ""
    table = table.copy().assign(compartment=table.get("compartment", ALL), graph=graphs)
    table = table.assign(**table[KEYS].astype(str)).reset_index(drop=True)
    if (repeated := table.duplicated(KEYS)).any():
        sample, compartment, _ = table.loc[repeated, KEYS].iloc[0]
        raise InputError(
            f"The feature table has two rows for the sample '{sample}' and compartment '{compartment}'. "
            "Give each sample its own name."
        )
    return table


def family_and_role(feature: str) -> tuple[str, str]:
    family = family_of(feature)
    return (family.name, family.role) if family else (OTHER, OTHER)


def has_enough_cells(table: pd.DataFrame, fewest: int) -> pd.Series:
    """Whether each row is the whole tissue, or a cell type with enough cells for its graph to mean something."""
    if "nodes" not in table:
        return pd.Series(True, index=table.index)
    return (table["compartment"] == ALL) | ~(table["nodes"] < fewest)


def comparable_values(table: pd.DataFrame, enough: pd.Series, *, whole_organ: bool) -> pd.DataFrame:
    """The numbers that models use, indexed by `KEYS`. Rows without `enough` cells keep only their baseline."""
    forms = table if whole_organ else size_free(table)
    numbers = forms.drop(columns=TEXT, errors="ignore")
    values = numbers.to_numpy(dtype=float, na_value=np.nan, copy=True)
    values[np.isinf(values)] = np.nan
    needs_cells = [family_and_role(str(name))[1] != "baseline" for name in numbers.columns]
    values[np.ix_(~enough.to_numpy(), np.array(needs_cells, dtype=bool))] = np.nan
    return pd.DataFrame(
        values, index=pd.MultiIndex.from_frame(table[KEYS]), columns=numbers.columns.astype(str)
    )


def spread(values: pd.DataFrame, *, by_compartment: bool) -> pd.DataFrame:
    """A row per sample, or per sample and compartment, with `LEVELS` as the column index."""
    parts = {}
    for (compartment, graph), rows in values.groupby(["compartment", "graph"]):
        parts[compartment, graph] = rows.droplevel(["compartment", "graph"]).dropna(axis=1, how="all")
    if by_compartment:
        by_graph = {graph: rows.droplevel("graph") for graph, rows in values.groupby("graph")}
        return pd.concat({("", graph): rows for graph, rows in by_graph.items()}, axis=1, names=LEVELS)
    in_order = sorted(parts, key=lambda key: (key[0] != ALL, key))
    return pd.concat({key: parts[key] for key in in_order}, axis=1, names=LEVELS)


def informative(wide: pd.DataFrame) -> pd.DataFrame:
    """Without the columns that never vary. One that is the same in every graph stays once, with no graph."""
    values = wide.to_numpy()
    low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    wide = wide.loc[:, high - low > RELATIVE_NOISE * np.fmax(abs(low), abs(high))]
    columns = wide.columns.to_frame(index=False)
    graphs = columns["graph"].nunique()
    if graphs < 2:
        return wide
    columns["values"] = [hash(np.nan_to_num(column, nan=np.inf).tobytes()) for column in wide.to_numpy().T]
    same = ["compartment", "feature", "values"]
    everywhere = columns.groupby(same)["graph"].transform("size") == graphs
    columns.loc[everywhere, "graph"] = ""
    keep = ~(everywhere & columns.duplicated(same)).to_numpy()
    return wide.set_axis(pd.MultiIndex.from_frame(columns[LEVELS]), axis=1).loc[:, keep]


def describe_columns(wide: pd.DataFrame) -> pd.DataFrame:
    """Each column's compartment, graph, feature, family and role, indexed by a name that people can read."""
    columns = wide.columns.to_frame(index=False)
    several_compartments = columns["compartment"].nunique() > 1
    several_graphs = columns["graph"].nunique() > 1
    names = []
    for compartment, graph, feature in columns.itertuples(index=False):
        places = [compartment] if several_compartments and compartment != ALL else []
        places += [graph] if several_graphs and graph else []
        names.append(f"{feature} [{', '.join(places)}]" if places else feature)
    families = {feature: family_and_role(feature) for feature in set(columns["feature"])}
    columns["family"] = [families[feature][0] for feature in columns["feature"]]
    columns["role"] = [families[feature][1] for feature in columns["feature"]]
    return columns.set_axis(pd.Index(names, name="column"))
