"""Feature tables: a row per sample and compartment."""

import logging

import pandas as pd

from cellgraph.core import quoted
from cellgraph.core.cells import ALL
from cellgraph.core.errors import InputError
from cellgraph.core.units import MICRONS
from cellgraph.io.lengths import microns_per
from cellgraph.io.tables.names import key, one_spelling
from cellgraph.io.tables.numbers import to_numbers
from cellgraph.io.tables.reading import Source, read_table, source_name

log = logging.getLogger(__name__)

TEXT_COLUMNS = ("sample", "compartment", "graph", "unit", "estimated")


def read_features(source: Source) -> pd.DataFrame:
    """A feature table with its features as floats. Blank `graph` and `estimated` values are ""."""
    name = source_name(source)
    # Copying joins the hundreds of columns into one block, without which pandas warns at each new one.
    frame = read_table(source, text=TEXT_COLUMNS).copy()
    if "sample" not in frame:
        raise InputError(f"{name} has no 'sample' column, so it is not a feature table.")
    if frame["sample"].isna().any():
        raise InputError(
            f"{name}, row {frame['sample'].isna().argmax() + 1} below the header, has no sample."
        )
    if "compartment" not in frame:
        frame.insert(frame.columns.get_loc("sample") + 1, "compartment", ALL)
    # pandas and R write row numbers, which would tell a classifier the order of the samples.
    frame = frame.drop(
        columns=[column for column in frame.columns[:1] if key(column) in ("column1", "unnamed0")]
    )
    words = [column for column in frame.select_dtypes([object, "str"]) if column not in TEXT_COLUMNS]
    if remarks := [column for column in words if not frame[column].astype(str).str.match(r"\W?\d").any()]:
        log.info("%s: left out %s, which hold text and not features.", name, quoted(remarks))
        frame = frame.drop(columns=remarks)
    blanks = {"compartment": ALL, "graph": "", "estimated": ""}
    frame = pd.DataFrame(
        {
            column: to_numbers(values, name) if column not in TEXT_COLUMNS else values
            for column, values in frame.items()
        }
    ).copy()
    for column in blanks.keys() & set(frame.columns):
        frame[column] = frame[column].where(frame[column].notna(), blanks[column])
    frame["compartment"] = one_spelling(frame["compartment"], name).astype(object)
    frame["compartment"] = frame["compartment"].mask(frame["compartment"].map(key) == ALL, ALL)
    if "unit" in frame:
        frame["unit"] = frame["unit"].mask(frame["unit"].map(key).map(microns_per) == 1, MICRONS)
    features = frame.columns.difference(TEXT_COLUMNS)
    # Our own table, with its header put into capitals.
    if "estimated" in frame and not any(feature[0].islower() for feature in features):
        frame = frame.rename(columns=str.lower) if features.str.lower().is_unique else frame
    identity = [column for column in TEXT_COLUMNS[:3] if column in frame]
    if (repeated := frame.duplicated(identity)).any():
        sample, compartment = frame.loc[repeated.idxmax(), identity[:2]]
        raise InputError(
            f"{name} has two rows for the sample '{sample}' and the compartment '{compartment}'."
        )
    return frame
