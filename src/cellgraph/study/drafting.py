"""`init`: a sample sheet and a settings file to start from."""

import json
import textwrap
from pathlib import Path

from pydantic.fields import FieldInfo

from cellgraph import io
from cellgraph.core import InputError
from cellgraph.settings.study import RunSettings

SHEET, SETTINGS = "samples.csv", "settings.toml"
HEADER = (
    "# Settings for `cellgraph run samples.csv --config settings.toml`.\n# To change one, remove its #.\n"
)


def draft_study(folder: str | Path) -> tuple[Path, Path]:
    """Write samples.csv and settings.toml into a folder of images or cell tables. Neither may exist yet."""
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    for path in (folder / SHEET, folder / SETTINGS):
        if path.exists():
            raise InputError(f"{path} exists already. Move it away to get a new draft.")
    sheet = io.read_sheet(folder).reindex(columns=["file", "label", "patient"])
    sheet["file"] = [Path(file).relative_to(folder.absolute()).as_posix() for file in sheet["file"]]
    io.write_table(sheet, folder / SHEET)
    with io.atomic_path(folder / SETTINGS) as partial:
        entries = (_entry(name, field) for name, field in RunSettings.model_fields.items())
        partial.write_text("\n".join([HEADER, *entries]), encoding="utf-8")
    return folder / SHEET, folder / SETTINGS


def _entry(name: str, field: FieldInfo) -> str:
    comment = textwrap.indent(textwrap.fill(field.description or "", 100), "## ")
    default = "" if field.default in (None, ()) else json.dumps(field.default)
    return f"{comment}\n# {name} = {default}".rstrip() + "\n"
