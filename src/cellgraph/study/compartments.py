"""The questions asked of single compartments, side by side as in the salivary-gland paper's Tables 5 to 9."""

from collections.abc import Mapping

import pandas as pd

from cellgraph.analysis import Evaluation
from cellgraph.report import Block, Section, Table

COLUMNS = {
    "selectors": "selector",
    "classifiers": "classifier",
    "families": "family",
    "top-features": "features",
}


def section(parts: Mapping[str, Evaluation]) -> Section:
    if not parts:
        return Section("By compartment", [])
    rows = {question: _row(part) for question, part in parts.items()}
    caption = "Each question was validated by itself. The p-values are not corrected for asking several."
    blocks: list[Block] = [
        Table(pd.DataFrame.from_dict(rows, orient="index").rename_axis("question"), caption)
    ]
    for name, key in COLUMNS.items():
        columns = {
            question: part.tables.figures[name].set_index(key)[part.validation.metric.key]
            for question, part in parts.items()
            if name in part.tables.figures
        }
        if columns:
            table = pd.concat(columns, axis=1).rename_axis(key)
            blocks.append(Table(table, f"Held-out scores by {key}. The best of many rows is partly luck."))
    return Section("By compartment", blocks)


def _row(part: Evaluation) -> dict[str, object]:
    found = part.validation
    low, high = found.interval()
    return {
        found.metric.key.replace("_", " "): found.value,
        "95% interval": f"{low:.2f} to {high:.2f}",
        "p": found.p_value,
        "leading features": ", ".join(part.model.selected_features[:3]),
    }
