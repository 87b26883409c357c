"""File names: their kind, their order, and safe ones made from users' text."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cellgraph.core.errors import InputError

IMAGE_FORMATS = {
    "picture": (".png", ".jpg", ".jpeg", ".bmp"),
    "tiff": (".tif", ".tiff", ".btf", ".tf8", ".lsm", ".svs", ".ndpi", ".qptiff"),
    "ome_zarr": (".zarr",),
    "czi": (".czi",),
    "nikon": (".nd2",),
    "lif": (".lif",),
    "slide": (".mrxs", ".dcm", ".vms", ".vmu", ".scn", ".bif", ".svslide"),
}
"""The endings that each module of `io.images` reads."""

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
JSON = (".json", ".geojson")
TABLES = (".csv", ".tsv", ".tab", ".txt", ".h5ad", *PARQUET, *WORKBOOKS, *JSON)
LONGEST_NAME = 100

WRAPPERS = (".gz", ".bz2", ".zst")
_WINDOWS_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def ending(path: str | Path) -> str:
    """The extension in lower case, looking through compression.

    >>> ending("Cells.CSV.gz")
    '.csv'
    """
    return _unwrapped(path).suffix.lower()


def file_stem(path: str | Path) -> str:
    """The name without its extensions.

    >>> file_stem("scans/day.1.ome.tif")
    'day.1'
    """
    return re.sub(r"(?i)(?<=.)\.ome$", "", _unwrapped(path).stem)


def is_image(path: str | Path) -> bool:
    return any(Path(path).suffix.lower() in endings for endings in IMAGE_FORMATS.values())


def is_table(path: str | Path) -> bool:
    return ending(path) in TABLES


def natural_order(text: object) -> tuple[list[str | int], str]:
    """A sort key that puts core2 before core10."""
    parts = re.split(r"([0-9]{1,18})", str(text))
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], str(text)


def safe_name(text: str) -> str:
    """A file name that stays inside its folder. A name that had to change gets a hash of the original.

    >>> safe_name("core 1_A"), safe_name("../x")
    ('core 1_A', 'x-d6b96a97')
    """
    name = re.sub(r"[^\w .,+()\[\]-]", "_", text)
    name = name.encode()[:LONGEST_NAME].decode(errors="ignore").strip(" .")
    if name == text and name and name[0] not in "+-" and not _WINDOWS_DEVICES.fullmatch(name):
        return name
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]
    return f"{name.replace('.', '_').strip('_+- ') or 'sample'}-{digest}"


def existing(path: str | Path) -> Path:
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path} is empty.")
    return path


@contextmanager
def damage_reported(path: Path) -> Iterator[None]:
    """Name the file in whatever a format's library raises: on damaged input that can be any exception."""
    try:
        yield
    except InputError, PermissionError:
        raise
    except Exception as error:
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0][:200].rstrip(".")
        raise InputError(
            f"{path} cannot be read: it is truncated, damaged or not a {ending(path)} file ({cause})."
        ) from error


def _unwrapped(path: str | Path) -> Path:
    path = Path(path)
    return path.with_suffix("") if path.suffix.lower() in WRAPPERS else path
