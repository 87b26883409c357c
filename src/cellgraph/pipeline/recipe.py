"""All that decides a sample's features, as data that a saved model carries."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from cellgraph.core import InputError, unit_label
from cellgraph.settings.base import Settings
from cellgraph.settings.pipeline import RecipeSettings

FORMAT, FORMAT_VERSION = "cellgraph-feature-settings", 1


@dataclass(frozen=True)
class Recipe:
    """The user's options, and the values that were fixed for all samples without looking at labels.

    `shared` holds options that came from the data. `type_values` holds the cell types and the centres of the
    neighbourhoods; it is None until they are fixed. `new_types` is what `--types` said.
    """

    given: RecipeSettings
    shared: Mapping[str, Any] = field(default_factory=dict)
    type_values: Mapping[str, Any] | None = None
    new_types: Mapping[str, str | None] = field(default_factory=dict)
    unit: str | None = None
    replaces_scales: bool = False
    """Whether --pixel-size corrected the images' own scale, and did not just supply a missing one."""

    @classmethod
    def of(cls, settings: Settings, unit: str | None = None) -> Self:
        return cls(settings.stage(RecipeSettings), unit=unit)

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        if data.get("format") != FORMAT or data["format_version"] > FORMAT_VERSION:
            raise InputError("These feature settings are not ones that this version of cellgraph can read.")
        given = RecipeSettings.of(**data["options"])
        return cls(
            given,
            data["shared"],
            data["type_values"],
            data["new_types"],
            data["unit"],
            data["replaces_scales"],
        )

    @property
    def settings(self) -> RecipeSettings:
        return RecipeSettings.of(**self.given.given() | dict(self.shared))

    def sharing(self, values: Mapping[str, Any]) -> Self:
        """The recipe with more options fixed."""
        typed = RecipeSettings(**self.given.given() | dict(values)).model_dump(
            mode="json", include=set(values)
        )
        return replace(self, shared={**self.shared, **typed})

    def to_data(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "unit": self.unit,
            "replaces_scales": self.replaces_scales,
            "options": self.given.model_dump(mode="json", exclude_unset=True),
            "shared": self.shared,
            "new_types": self.new_types,
            "type_values": self.type_values,
        }

    def lengths(self) -> dict[str, str]:
        """The lengths in use, by name, as they are shown."""
        settings = self.settings
        unit = "pixels" if settings.nucleus_diameter and not self.unit else unit_label(self.unit)
        lengths = {
            "Nucleus diameter": [
                settings.nucleus_diameter,
                *(pair.split("=")[1] for pair in settings.shared_diameters),
            ],
            "Link radius": settings.radius,
            "Longest edge": [settings.max_length if settings.max_length != "none" else None],
            "Link scale": [settings.link_scale],
        }
        shown = {name: [f"{float(value):g}" for value in values if value] for name, values in lengths.items()}
        return {name: f"{', '.join(values)} {unit}" for name, values in shown.items() if values}
