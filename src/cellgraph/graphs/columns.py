"""Find a per-cell column by the name that a user typed."""

import pandas as pd

from cellgraph.core.cells import Cells
from cellgraph.core.errors import InputError, nearest_name

CHANNEL_PREFIX = "mean_"


def cell_column(cells: Cells, name: str) -> pd.Series:
    """The column of this name in any letter case, or the mean intensity of the channel of this name."""
    if name in cells.table:
        return cells.table[name]
    known = {str(column).casefold(): column for column in cells.table}
    for wanted in (name.casefold(), CHANNEL_PREFIX + name.casefold()):
        if wanted in known:
            return cells.table[known[wanted]]
    owner = f"The cells of {cells.sample}" if cells.sample else "The cells"
    raise InputError(f"{owner} have no column '{name}'. {nearest_name(name, cells.table.columns)}")
