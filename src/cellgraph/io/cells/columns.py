"""Which columns of a table hold the positions, samples, times, types and markers."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from cellgraph.core import quoted
from cellgraph.core.errors import InputError, nearest_name
from cellgraph.io.cells import conventions as known
from cellgraph.io.cells.conventions import CONVENTIONS, OWN, PLAIN, Convention
from cellgraph.io.tables.header import Wanted
from cellgraph.io.tables.names import find_column, key
from cellgraph.io.tables.reading import any_of
from cellgraph.settings.base import pairs

ROLES = ("x", "y", "z", "sample", "cell_type", "time", "unit", "obsm", "markers")
NONE = "none"
# Fields of one mosaic cover it about once; two with the same origin cover it nearly twice.
_STACKED_AREA = 1.3


@dataclass(frozen=True)
class Columns:
    tool: Convention
    position: dict[str, tuple[str, ...]]
    """By axis, the column, or the two whose mean is the coordinate."""
    sample: tuple[str, ...]
    time: str | None
    plane: str | None
    cell_type: str | None
    unit: str | None


def given_columns(option: tuple[str, ...]) -> dict[str, str]:
    """The --columns option by role."""
    roles = {key(role): role for role in ROLES} | {"type": "cell_type"}
    given = pairs(option, "columns")
    for role in given:
        if key(role) not in roles:
            raise InputError(f"--columns has no '{role}'. {nearest_name(role, ROLES)}")
    return {roles[key(role)]: name for role, name in given.items()}


def wanted_columns(given: Mapping[str, str]) -> Wanted:
    """What to look for in a header, and what to keep as typed."""
    named = [part for role in ("sample", "cell_type", "time") for part in _parts(given.get(role, ""))]
    positions = [
        _for_axis(pattern, axis) for tool in CONVENTIONS for pattern in tool.position for axis in "xyz"
    ]
    text = [pattern for tool in CONVENTIONS for pattern in (*(tool.sample or ()), *tool.cell_type)]
    text += [known.FIELDS, known.IMAGES, known.OWNERS, known.AREAS, *known.CELL_TYPES, known.OTHER_TEXT]
    expected = f"({'|'.join(dict.fromkeys(positions))}){known.UNIT_ENDING}|sample|celltype"
    return Wanted(f"{expected}|{any_of(list(given.values()))}", "|".join([*text, any_of(named)]))


def _for_axis(pattern: str, axis: str) -> str:
    return pattern.format(axis=axis, in_2d="yx".find(axis), in_3d="zyx".find(axis))


def _parts(names: str) -> list[str]:
    return [names, *names.split("+")] if names else []


class Finder:
    """Looks up the columns of one table."""

    def __init__(self, frame: pd.DataFrame, given: Mapping[str, str], source: str) -> None:
        self.frame, self.given, self.source = frame, given, source
        self.keys = {name: key(name) for name in frame.columns}

    def matching(self, pattern: str) -> list[str]:
        fits = re.compile(pattern).fullmatch
        return [name for name, folded in self.keys.items() if fits(folded)]

    def convention(self) -> Convention:
        fitting = (
            tool
            for tool in CONVENTIONS
            if all(map(self.matching, tool.signature)) and self.has_position(tool)
        )
        return next(fitting, PLAIN)

    def has_position(self, tool: Convention) -> bool:
        return self._position_pattern(tool) is not None

    def columns(self, tool: Convention) -> Columns:
        position = self._position(tool)
        sample = self._sample(tool)
        if "sample" not in self.given and tool is not OWN:
            self._refuse_stacked_fields(sample, [position["x"][0], position["y"][0]])
        unit = self.given.get("unit") or next(iter(self.matching("units?")), None)
        return Columns(
            tool,
            position,
            sample,
            time=self._one("time", [self._times(sample)]),
            plane=next(iter(self._dividing(tool.plane, sample)), None) if "z" not in position else None,
            cell_type=self._cell_type(tool, sample),
            unit=unit if unit in self.frame else None,
        )

    def markers(self, tool: Convention) -> dict[str, str]:
        """The column of each marker's mean intensity."""
        found: dict[str, str] = {}
        for pattern in tool.markers:
            for name in self.frame.columns:
                if match := re.fullmatch(pattern, name, re.IGNORECASE):
                    found.setdefault(match[1], name)
        return found

    def _axis(self, pattern: str, axis: str) -> list[str]:
        found = self.matching(_for_axis(pattern, axis) + known.UNIT_ENDING)
        # The same coordinate, given in pixels too, is no rival.
        in_microns = [name for name in found if self.keys[name].endswith("um")]
        return [axis] if axis in found else in_microns or found

    def _position_pattern(self, tool: Convention) -> str | None:
        needed = [tool.box_end] if tool.box_end else []
        for pattern in tool.position:
            if all(self._axis(part, axis) for part in (pattern, *needed) for axis in "xy"):
                return pattern
        return None

    def _position(self, tool: Convention) -> dict[str, tuple[str, ...]]:
        pattern = self._position_pattern(tool) or "{axis}"
        position = {}
        for axis in "xyz":
            # A z that goes with other columns than the given x and y may be in another unit.
            parts = ["{axis}"] if "x" in self.given else [pattern, *filter(None, [tool.box_end])]
            if found := self._one(axis, [self._axis(parts[0], axis)]):
                ends = [] if axis in self.given else [self._axis(part, axis) for part in parts[1:]]
                position[axis] = (found, *(names[0] for names in ends if names))
            elif axis != "z":
                raise InputError(
                    f"{self.source} has no column for {axis}. Name the coordinates with "
                    f"--columns x=...,y=... Its columns are {quoted(self.frame.columns, most=12)}."
                )
        return position

    def _named(self, role: str) -> list[str]:
        typed = self.given[role]
        if typed not in self.frame and typed.casefold() in (NONE, ""):
            return []
        parts = typed.split("+") if role == "sample" and typed not in self.frame else [typed]
        try:
            return [find_column(self.frame, part.strip(), f"--columns {role}") for part in parts]
        except InputError as error:
            raise InputError(f"{self.source}: {error}") from None

    def _one(self, role: str, ranks: Iterable[list[str]]) -> str | None:
        """The given column, or the only one of the best rank that has any."""
        found = self._named(role) if role in self.given else next(filter(None, ranks), [])
        if len(found) > 1:
            raise InputError(
                f"{self.source}: the {role.replace('_', ' ')} could be in {quoted(found, 'or')}. "
                f"Choose with --columns {role}=NAME{'' if role in 'xy' else f', or {role}=none'}."
            )
        return found[0] if found else None

    def _count(self, names: Sequence[str]) -> int:
        """The number of groups that these columns form."""
        return (
            self.frame.groupby(list(names), observed=True, dropna=False, sort=False).ngroups if names else 1
        )

    def _dividing(self, pattern: str | None, sample: Sequence[str]) -> list[str]:
        """The matching columns that are not constant within every sample."""
        found = [name for name in self.matching(pattern) if name not in sample] if pattern else []
        return [name for name in found if self._count([*sample, name]) > self._count(sample)]

    def _times(self, sample: Sequence[str]) -> list[str]:
        """The columns of time points. A frame number and its time in seconds are one."""
        found = self._dividing(known.TIMES, sample)
        if len(found) < 2:
            return found
        counts = {self._count([*sample, *names]) for names in (found, *([name] for name in found))}
        return found[:1] if len(counts) == 1 else found

    def _cell_type(self, tool: Convention, sample: Sequence[str]) -> str | None:
        exact, *vague = known.CELL_TYPES
        ranks = [self.matching(pattern) for pattern in (exact, *tool.cell_type)]
        if not any(ranks) and "cell_type" not in self.given:
            # A `class` that is constant within each sample is the sample's label.
            ranks = [self._dividing(pattern, sample) for pattern in vague]
        column = self._one("cell_type", [["cell_type"]] if "cell_type" in self.frame else ranks)
        return column if column and self.frame[column].notna().any() else None

    def _filled(self, pattern: str) -> list[str]:
        return [name for name in self.matching(pattern) if self.frame[name].notna().any()]

    def _sample(self, tool: Convention) -> tuple[str, ...]:
        if "sample" in self.given:
            return tuple(self._named("sample"))
        rivals = known.OWNERS
        chosen = self._filled("sample")[:1] or self._tool_sample(tool)
        if not chosen:
            images = known.IMAGES if tool.whole_slide else f"{known.IMAGES}|{known.FIELDS}"
            counts = {name: self._count([name]) for name in self._grouping(images) or self._grouping(rivals)}
            if len(set(counts.values()) - {1}) > 1:
                self._refuse_samples([name for name in counts if counts[name] > 1])
            chosen = sorted(counts, key=lambda name: -counts[name])[:1]
            # A region may be an image or a part of one, so it counts only where nothing else divides the table.
            rivals += f"|{images}" if max(counts.values(), default=1) > 1 else f"|{images}|{known.AREAS}"
        if others := [name for name in self._dividing(rivals, chosen) if name in self._grouping(rivals)]:
            self._refuse_samples([*others, *chosen])
        return () if self._is_lone_number(chosen) else tuple(chosen)

    def _refuse_stacked_fields(self, sample: Sequence[str], axes: list[str]) -> None:
        """Refuse a sample whose images lie on top of each other, because each has its own origin."""
        if not (sample and all(self.frame[axis].dtype.kind in "iuf" for axis in axes)):
            return

        def area(names: Sequence[str]) -> float:
            groups = self.frame.groupby(list(names), observed=True, sort=False)[axes]
            return (groups.max().astype(float) - groups.min()).prod(axis=1).sum()

        for name in self._dividing(f"{known.IMAGES}|{known.FIELDS}", sample):
            if area([*sample, name]) > _STACKED_AREA * area(sample):
                raise InputError(
                    f"{self.source}: within one {quoted(sample)}, the cells of each '{name}' lie on top of the "
                    f"others. Keep them apart with --columns sample={'+'.join([*sample, name])}, or together "
                    f"with --columns sample={'+'.join(sample)}."
                )

    def _tool_sample(self, tool: Convention) -> list[str]:
        names = [name for part in tool.sample or () for name in self._filled(part)[:1]]
        if not (names and tool.sample_ending):
            return names
        shorten = partial(re.sub, tool.sample_ending, "")
        self.frame[names[0]] = self.frame[names[0]].map(shorten, na_action="ignore")
        return self._grouping(self.keys[names[0]])[:1]

    def _is_lone_number(self, names: Sequence[str]) -> bool:
        """Whether the table is all "image 1", which says less than the file's name."""
        if len(names) != 1 or self.keys[names[0]].startswith("sample"):
            return False
        values = self.frame[names[0]].unique()
        return len(values) == 1 and str(values[0]) in ("0", "1")

    def _grouping(self, pattern: str) -> list[str]:
        """The matching columns, less those that name each cell."""
        return [name for name in self._filled(pattern) if self._count([name]) < max(len(self.frame), 2)]

    def _refuse_samples(self, names: Sequence[str]) -> None:
        joined = (
            f"sample={'+'.join(names)} for each combination"
            if len(names) > 1
            else "sample=none for one sample"
        )
        raise InputError(
            f"{self.source}: the sample could be in {quoted(names, 'or')}. "
            f"Choose with --columns sample={names[0]}, or {joined}."
        )
