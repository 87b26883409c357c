"""What all settings models share: parsing, the settings file, and options tied to a method."""

import importlib
import pkgutil
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from cellgraph.core.errors import InputError, nearest_name


@dataclass(frozen=True)
class Only:
    """Marks an option that may be given only while `option` has one of `values`."""

    option: str
    values: tuple[object, ...]


def split_commas(value: Any) -> Any:
    """Let a list be typed as "a,b", given as one value or, for NAME=VALUE pairs, as a mapping."""
    if isinstance(value, Mapping):
        return [f"{name}={item}" for name, item in value.items()]
    if value is None:
        return value
    items = value if isinstance(value, list | tuple) else [value]
    parts = [part for item in items for part in (item.split(",") if isinstance(item, str) else [item])]
    return [part.strip() if isinstance(part, str) else part for part in parts]


Names = Annotated[tuple[str, ...], BeforeValidator(split_commas)]


def pairs(items: tuple[str, ...], option: str) -> dict[str, str]:
    """The NAME=VALUE items of an option as a mapping."""
    for item in items:
        if "=" not in item:
            raise InputError(f"{flag(option)} takes NAME=VALUE pairs, not '{item}'.")
    return {name.strip(): value.strip() for name, value in (item.split("=", 1) for item in items)}


def flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def first_fault(error: Any) -> str:
    """The first complaint of a pydantic error, in terms of the option."""
    first = error.errors()[0]
    reason = first["msg"].removeprefix("Value error, ")
    where = f"{flag(str(first['loc'][0]))} cannot be {first['input']!r}. " if first["loc"] else ""
    return f"{where}{reason.rstrip('.')}."


class Settings(BaseModel):
    """A frozen group of options. A command's settings inherit from those of its stages."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        defer_build=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )

    @classmethod
    def of(cls, *, config: str | Path | None = None, **options: Any) -> Self:
        """Checked settings from keyword options, over those of a TOML file."""
        from_file = _read_config(Path(config)) if config else {}
        values = {name: value for name, value in from_file.items() if name in cls.model_fields} | options
        _refuse_unknown(values, set(cls.model_fields))
        try:
            settings = cls.model_validate(values)
        except ValidationError as error:
            raise InputError(first_fault(error)) from None
        settings._refuse_unused()
        return settings

    def given(self) -> dict[str, Any]:
        """The options that were set, as keywords for `of`."""
        return {
            name: getattr(self, name) for name in type(self).model_fields if name in self.model_fields_set
        }

    def stage[Stage: Settings](self, stage: type[Stage]) -> Stage:
        """Only the options of one stage."""
        return stage(**{name: value for name, value in self.given().items() if name in stage.model_fields})

    def _refuse_unused(self) -> None:
        for name in self.given():
            for only in type(self).model_fields[name].metadata:
                if isinstance(only, Only) and getattr(self, only.option) not in only.values:
                    needed = " or ".join(map(str, only.values))
                    raise InputError(f"{flag(name)} applies only with {flag(only.option)} {needed}.")


def _read_config(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"The settings file {path} cannot be read as UTF-8 TOML: {error}") from None
    values = {name.lower().replace("-", "_"): value for name, value in table.items()}
    # One file may serve several commands, so each skips the options of the others.
    _refuse_unknown(values, _all_options())
    return values


def _all_options() -> set[str]:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)], prefix=f"{__package__}.")
    members = [member for module in modules for member in vars(importlib.import_module(module.name)).values()]
    models = [member for member in members if isinstance(member, type(Settings))]
    return {name for model in models if issubclass(model, Settings) for name in model.model_fields}


def _refuse_unknown(values: Mapping[str, Any], known: set[str]) -> None:
    for name in sorted(set(values) - known):
        raise InputError(f"There is no setting '{name}'. {nearest_name(name, sorted(known))}")
