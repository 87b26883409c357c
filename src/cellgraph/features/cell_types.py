"""The types of a sample's cells, as the families that count them need them."""

import numpy as np
from numpy.typing import NDArray

from cellgraph.core import InputError
from cellgraph.features.declare import Subject
from cellgraph.features.surroundings import cell_types

MOST_TYPES = 500


def refuse_many_types(count: int) -> None:
    """Features of pairs of types grow with the square of their number."""
    if count > MOST_TYPES:
        raise InputError(
            f"The cells have {count:,} different types, and the limit is {MOST_TYPES}. Merge some with --types, "
            "or name the right column with --columns cell_type=NAME (or =none)."
        )


def type_codes(sample: Subject) -> tuple[NDArray[np.int32], list[str]]:
    """Each row's index into the sorted names of the types present, and those names."""
    types = sample.once(cell_types)
    if types is None:
        raise InputError("This needs cell types. Give the cells a cell_type column.")
    refuse_many_types(len(types.categories))
    return types.codes.astype(np.int32), [str(name) for name in types.categories]


def type_counts(sample: Subject) -> dict[str, int]:
    """The number of cells of each of the study's types; a type that this sample lacks has 0."""
    codes, names = type_codes(sample)
    counts = dict(zip(names, np.bincount(codes, minlength=len(names)).tolist(), strict=True))
    return {name: counts.get(name, 0) for name in sorted({*names, *sample.study.get("types", ())})}
