"""All feature families, and finding a feature's declaration by its name."""

import importlib
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from cellgraph.core import InputError, nearest_name
from cellgraph.features.declare import Family, Feature, Size

PAPER_FAMILIES = ("global", "spectral", "local", "shape", "further")
TABLE_FAMILIES = (
    *PAPER_FAMILIES,
    *("interior", "windows", "density", "composition", "mixing", "proximity", "neighbourhoods"),
    *("nuclei", "weights", "glands", "clefts", "colour", "texture"),
)
ALL_FAMILIES = (*TABLE_FAMILIES, "tessellation")
# Every other family is declared in the module of its own name.
MODULES = {"global": "structure"}


@cache
def family(name: str) -> Family:
    declared = importlib.import_module(f"{__package__}.{MODULES.get(name, name)}").FAMILY
    return replace(declared, features=tuple(replace(feature, family=name) for feature in declared.features))


def chosen_families(names: Iterable[str], default: tuple[str, ...] = TABLE_FAMILIES) -> list[Family]:
    """The families with these names, in the manual's order. No names means `default`."""
    groups = {"default": default, "all": ALL_FAMILIES} | {name: (name,) for name in ALL_FAMILIES}
    wanted: set[str] = set()
    for name in list(names) or ["default"]:
        if name.casefold() not in groups:
            raise InputError(f"--families has no family '{name}'. {nearest_name(name, groups)}")
        wanted.update(groups[name.casefold()])
    return [family(name) for name in ALL_FAMILIES if name in wanted]


@cache
def describe(name: str) -> Feature | None:
    """The declaration of a feature, or None for a column that is not one of ours.

    >>> describe("rep2_degree").number
    32
    """
    plain, patterns = _declarations()
    if name in plain:
        return plain[name]
    count = plain.get(str(name).removesuffix("_per_cell"))
    if count is not None and count.size is Size.COUNT:
        return replace(count, name=name, meaning=f"{count.meaning}, per cell", unit="", size=Size.BORDER)
    for pattern, feature in patterns:
        if match := pattern.fullmatch(str(name)):
            parts = match.groupdict()
            successor = feature.replaced_by and feature.replaced_by.format(**parts)
            per_cell = feature.per_cell and feature.per_cell.format(**parts)
            meaning = feature.meaning.format(**parts)
            return replace(feature, name=name, meaning=meaning, replaced_by=successor, per_cell=per_cell)
    return None


def family_of(name: str) -> Family | None:
    """The family that a feature belongs to."""
    feature = describe(name)
    return None if feature is None else family(feature.family)


@cache
def _declarations() -> tuple[dict[str, Feature], list[tuple[re.Pattern, Feature]]]:
    features = [feature for name in ALL_FAMILIES for feature in family(name).features]
    templates = [feature for feature in features if "{" in feature.name]
    # The most specific template has the first try.
    templates.sort(key=lambda feature: -len(re.sub(r"{\w+}", "", feature.name)))
    patterns = [
        (re.compile(re.sub(r"{(\w+)}", r"(?P<\1>.+)", item.name), re.DOTALL), item) for item in templates
    ]
    return {feature.name: feature for feature in features if "{" not in feature.name}, patterns
