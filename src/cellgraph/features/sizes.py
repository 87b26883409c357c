"""The forms of the features that do not depend on how much tissue was imaged."""

import numpy as np
import pandas as pd

from cellgraph.features.declare import Size
from cellgraph.features.registry import describe


def size_free(table: pd.DataFrame) -> pd.DataFrame:
    """A feature table with only what models and tests should use when specimen size is not the question.

    Features that grow with the tissue go, as does its orientation. One that has a border-corrected or
    windowed form in the table gives way to that form. Without it, a count is divided by the number of
    cells and named `<count>_per_cell`. Columns that are not ours pass unchanged.

    >>> size_free(pd.DataFrame({"nodes": [10], "edges": [25], "diameter": [4], "age": [61]}))
       edges_per_cell  age
    0             2.5   61
    """
    cells = pd.to_numeric(table["nodes"], errors="coerce") if "nodes" in table else None
    columns = {}
    for name in table.columns:
        feature = describe(name)
        if feature is None or feature.size is Size.FREE:
            columns[name] = table[name]
        elif feature.replaced_by in table.columns:
            continue
        elif feature.size is Size.BORDER:
            columns[name] = table[name]
        elif feature.size is Size.COUNT and cells is not None:
            columns[f"{name}_per_cell"] = pd.to_numeric(table[name], errors="coerce") / cells.replace(
                0, np.nan
            )
    return pd.DataFrame(columns, index=table.index)
