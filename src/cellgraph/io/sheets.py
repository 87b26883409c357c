"""Sample sheets: from a table, from a folder per label, or from the constant columns of a cell table."""

import logging
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from cellgraph.core.cells import Cells
from cellgraph.core.errors import InputError
from cellgraph.io.files import is_image, is_table, natural_order
from cellgraph.io.tables.names import as_text, key
from cellgraph.io.tables.numbers import MISSING
from cellgraph.io.tables.reading import Source, read_table

log = logging.getLogger(__name__)

PATH_COLUMNS = ("file", "nuclei", "mask", "region")
_NOT_NAMES = (*PATH_COLUMNS, "scene", "pixel_size", "row", "col", "stage_x", "stage_y")
KNOWN_COLUMNS = (*_NOT_NAMES, "sample", "label", "patient", "gene", "stage", "head")
_FILE_NAME = re.compile(r"\.[A-Za-z]\w{1,7}$")
OTHER_NAMES = {
    "file": ("filename", "filepath", "imagefile", "imagepath", "path"),
    "sample": ("sampleid", "samplename"),
    "col": ("column",),
    "pixel_size": ("pixelsizeum",),
}


def read_sheet(source: Source) -> pd.DataFrame:
    """A sheet with every value as text and blanks as NaN. Files are given as absolute paths."""
    if isinstance(source, str | Path) and Path(source).is_dir():
        return _from_folder(Path(source).absolute())
    other_names = [name for names in OTHER_NAMES.values() for name in names]
    sheet = read_table(source, expected=[*KNOWN_COLUMNS, *other_names], text=True)
    for column, names in OTHER_NAMES.items():
        found = [name for name in names if name in sheet]
        if column not in sheet and len(found) == 1:
            sheet = sheet.rename(columns={found[0]: column})
    images = next((sheet[name] for name in sheet if key(name) == "image"), None)
    if (
        "file" not in sheet
        and "sample" not in sheet
        and images is not None
        and images.dropna().map(is_image).all()
    ):
        sheet = sheet.rename(columns={images.name: "file"})
    # R writes NA for a blank. Only as a name can that be meant.
    for column in set(_NOT_NAMES) & set(sheet.columns):
        sheet[column] = sheet[column].mask(sheet[column].isin(MISSING))
    folder = Path.cwd() if isinstance(source, pd.DataFrame) else Path(source).expanduser().absolute().parent
    for column in [name for name in PATH_COLUMNS if name in sheet]:
        typed = sheet[column].dropna()
        # `region` may as well name a part of the body, and `nuclei` be a count.
        if column == "file" or any(map(_FILE_NAME.search, typed)):
            sheet[column] = typed.map(lambda value: str(_located(value, folder))).astype(object)
        elif len(typed):
            sheet = sheet.rename(columns={column: column.capitalize()})
    return sheet


def _located(typed: str, folder: Path) -> Path:
    """The path that a sheet means, also if it was written on Windows or names a file from a Mac."""
    portable = typed.strip('"').replace("\\", "/")
    spellings = [portable, typed, unicodedata.normalize("NFD", portable)]
    paths = [folder / (Path(name).expanduser() if name.startswith("~/") else name) for name in spellings]
    return next((path for path in paths if _exists(path)), paths[0])


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:
        return False


def _from_folder(folder: Path) -> pd.DataFrame:
    found = sorted(_inputs(folder), key=natural_order)
    files = [path for path in found if is_image(path)] or found
    if not files:
        raise InputError(f"There are no images or cell tables in {folder}.")
    labelled = [path for path in files if path.parent != folder]
    if not labelled:
        return pd.DataFrame({"file": map(str, files)}, dtype=object)
    if len(labelled) < len(files):
        log.warning(
            "%d files in %s are in no label's folder and are left out.", len(files) - len(labelled), folder
        )
    labels = [as_text(path.relative_to(folder).parts[0]) for path in labelled]
    return pd.DataFrame({"file": map(str, labelled), "label": labels}, dtype=object)


def _inputs(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith((".", "~$", "__MACOSX")):
            continue
        if is_image(path) or (is_table(path) and path.is_file()):
            yield path
        elif (
            path.is_dir() and not (path / "manifest.json").exists() and not path.with_suffix(".mrxs").exists()
        ):
            yield from _inputs(path)


def sheet_from_cells(samples: Sequence[Cells]) -> pd.DataFrame:
    """The columns that are constant within every sample, as a sheet. Blank cells do not count."""
    columns = {"sample": [cells.sample for cells in samples]}
    for name in dict.fromkeys(name for cells in samples for name in cells.table.columns):
        values = []
        for cells in samples:
            distinct = cells.table[name].dropna().unique() if name in cells.table else []
            if len(distinct) > 1:
                break
            values.append(as_text(distinct[0]) if len(distinct) else "")
        else:
            known = next((column for column in ("label", "patient") if column == key(name)), name)
            if any(values) and name != "cell_type":
                columns.setdefault(known, values)
    sheet = pd.DataFrame(columns, dtype=object)
    return sheet.mask(sheet == "")
