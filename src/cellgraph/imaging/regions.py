"""Which cells are kept, and which compartment each belongs to."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from cellgraph.core import ALL, UNKNOWN, Image, InputError
from cellgraph.imaging.compartments import footprint, marker_mask
from cellgraph.imaging.zones import Source, Zone, is_geojson, read_zones, source_name, zone_of
from cellgraph.settings.segmentation import SegmentSettings

logger = logging.getLogger(__name__)

MARKER_SIDES, MASK_SIDES = ("marker_positive", "marker_negative"), ("inside", "outside")
WHOLE_REGION = "region"
# Annotation classes that mean "not this", in QuPath and by habit.
ALWAYS_LEFT_OUT = {"ignore", "ignore*", "exclude", "excluded", "artefact", "artifact"}


@dataclass
class Layout:
    """The zones of one image. `centres` are its nuclei in pixels, and all masks have `shape`."""

    image: Image
    centres: NDArray
    shape: Sequence[int]
    settings: SegmentSettings
    limits: list[Zone] = field(default_factory=list)
    """A cell is kept if it lies in all of these."""
    compartments: dict[str, Zone] = field(default_factory=dict)

    def keep_within(self, mask: NDArray) -> None:
        self.limits.append(zone_of(mask, self.image, self.centres, self.shape))

    def add_region(self, source: Source, *, as_compartments: bool) -> None:
        zones = self._read(source, "region")
        if WHOLE_REGION in self.settings.leave_out:
            self.limits += [_outside(zone) for zone in zones.values()]
        elif zones:
            self.limits.append(_union(list(zones.values())))
            if as_compartments and self.settings.compartments and is_geojson(source):
                self.compartments = self._chosen_classes(zones, source_name(source, "region"))
        elif not is_geojson(source):
            raise InputError(f"{source_name(source, 'region')} is empty: it has no pixel above 0.")

    def add_mask(self, source: Source, diameter: float) -> None:
        zones, name = self._read(source, "mask"), source_name(source, "mask")
        names = self.settings.compartments
        named = {given.casefold() for given in names} & {zone.casefold() for zone in zones}
        if is_geojson(source) and (named or len(zones) > 1 or len(names) != 2):
            self.compartments = self._chosen_classes(zones, name)
        elif len(zones) <= 1 and len(names) <= 2 and _is_binary(zones):
            inside = next(iter(zones.values()), None) or self._nothing()
            self._split(inside, (*names, *MASK_SIDES[len(names) :]), diameter)
        else:
            self.compartments = _named_values(zones, names, name)

    def add_marker(self, channel: int, diameter: float) -> None:
        mask = marker_mask(self.image, channel, self.centres, diameter)
        names = self.settings.compartments or MARKER_SIDES
        if not mask.any():
            logger.warning(
                "%s shows no marker signal, so all its cells count as %s.", self.image.name, names[1]
            )
        self._split(zone_of(mask, self.image, self.centres, self.shape), names, diameter)

    def kept(self) -> NDArray[np.bool_]:
        return reduce(np.logical_and, [zone.holds for zone in self.limits], np.ones(len(self.centres), bool))

    def cell_types(self) -> NDArray | None:
        """Each cell's compartment. Where two overlap, as a duct drawn within a tumour, the smaller wins."""
        if not self.compartments:
            return None
        types = np.full(len(self.centres), UNKNOWN, object)
        for name, zone in self._largest_first():
            types[zone.holds] = name
        return types

    def masks(self, tissue: NDArray | None) -> dict[str, NDArray]:
        """The compartments' masks and that of all that was analysed, within the tissue and the limits."""
        bounds = [zone.mask for zone in self.limits] + ([] if tissue is None else [tissue])
        if not bounds and not self.compartments:
            return {}
        free = reduce(np.logical_and, bounds, np.ones(self.shape, bool))
        whole, masks = free, {}
        for name, zone in reversed(self._largest_first()):
            masks[name], free = zone.mask & free, free & ~zone.mask
        return {name: masks[name] for name in self.compartments} | ({ALL: whole} if bounds else {})

    def _largest_first(self) -> list[tuple[str, Zone]]:
        return sorted(self.compartments.items(), key=lambda item: -np.count_nonzero(item[1].mask))

    def _nothing(self) -> Zone:
        return Zone(np.zeros(len(self.centres), bool), np.zeros(self.shape, bool))

    def _read(self, source: Source, role: str) -> dict[str, Zone]:
        zones = read_zones(source, role, self.image, self.centres, self.shape)
        self._refuse_misspelling(list(zones), source_name(source, role))
        unwanted = ALWAYS_LEFT_OUT | {name.casefold() for name in self.settings.leave_out}
        self.limits += [_outside(zone) for name, zone in zones.items() if name.casefold() in unwanted]
        return {name: zone for name, zone in zones.items() if name.casefold() not in unwanted}

    def _refuse_misspelling(self, classes: list[str], source: str) -> None:
        """A sample may lack a class that was named, but one with nearly that name was probably meant."""
        named = {name.casefold(): name for name in (*self.settings.leave_out, *self.settings.compartments)}
        present = {name.casefold(): name for name in classes}
        for name in sorted(named.keys() - present.keys() - {WHOLE_REGION}):
            for near in get_close_matches(name, present.keys() - named.keys(), 1, cutoff=0.85):
                # Tumour 1 and Tumour 2 are different classes.
                if not any(map(str.isdigit, name + near)):
                    raise InputError(f"{source} has no class '{named[name]}', but it has '{present[near]}'.")

    def _split(self, inside: Zone, names: Sequence[str], diameter: float) -> None:
        """The other side reaches only as far as its cells do, not to the image's frame."""
        populated = footprint(self.centres, self.image, diameter, self.shape)
        self.compartments = {names[0]: inside, names[1]: Zone(~inside.holds, populated & ~inside.mask)}

    def _chosen_classes(self, zones: dict[str, Zone], source: str) -> dict[str, Zone]:
        if not self.settings.compartments:
            return {f"{name}_" if name == ALL else name: zone for name, zone in zones.items()}
        known = {name.casefold(): zone for name, zone in zones.items()}
        chosen = {
            name: known[name.casefold()] for name in self.settings.compartments if name.casefold() in known
        }
        if not chosen:
            raise InputError(f"{source} has none of the --compartments. Its classes: {', '.join(zones)}.")
        return chosen


def _is_binary(zones: dict[str, Zone]) -> bool:
    """A lone value such as 2 is one compartment of several, which this sample happens to have alone."""
    return not any(name.isdecimal() and 1 < int(name) < 32 for name in zones)


def _named_values(zones: dict[str, Zone], names: Sequence[str], source: str) -> dict[str, Zone]:
    """Value 1 takes the first name and so on, so that a sample may lack a compartment."""
    if not names:
        return zones
    if all(value.isdecimal() and int(value) <= len(names) for value in zones):
        return {names[int(value) - 1]: zone for value, zone in zones.items()}
    if len(zones) != len(names):
        raise InputError(
            f"{source} has the values {', '.join(zones)}, but --compartments names {len(names)}."
        )
    return dict(zip(names, zones.values(), strict=True))


def _outside(zone: Zone) -> Zone:
    return Zone(~zone.holds, ~zone.mask)


def _union(zones: Sequence[Zone]) -> Zone:
    return Zone(
        reduce(np.logical_or, [z.holds for z in zones]), reduce(np.logical_or, [z.mask for z in zones])
    )
