"""The results folder: claimed first, filled out of sight, and published whole."""

import json
import logging
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

import cellgraph
from cellgraph.core.errors import InputError
from cellgraph.io.atomic import PARTIAL_PREFIX, write_json
from cellgraph.runner.cache import Cache, content_hash
from cellgraph.settings.base import Settings
from cellgraph.settings.execution import ExecutionSettings

log = logging.getLogger(__name__)

FORMAT = "cellgraph-results"
FORMAT_VERSION = 1
MANIFEST = "manifest.json"
WORK = ".cellgraph"
# What a file manager leaves in a folder that its owner thinks is empty.
LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


@contextmanager
def results_folder(
    path: str | Path,
    *,
    command: str,
    settings: Settings,
    inputs: Iterable[object] = (),
    details: Mapping[str, Any] | None = None,
) -> Iterator[Path]:
    """Yield an empty folder whose files replace the earlier results in `path` when the block ends.

    Until then, and if the block fails, earlier results stay as they were. Files that the user added
    are left alone, and so are the paths among `inputs`. `details` joins the manifest as it is at the end.
    """
    folder = claim_folder(path, command=command, settings=settings, inputs=inputs)
    staging = folder / WORK / "staging"
    with _locked(folder):
        earlier = _earlier_files(folder, command, inputs)
        _clear_leftovers(folder)
        staging.mkdir()
        try:
            yield staging
            _publish(staging, folder, _manifest(command, settings) | dict(details or {}), earlier)
        finally:
            _clear_leftovers(folder)


def claim_folder(
    path: str | Path, *, command: str, settings: Settings, inputs: Iterable[object] = ()
) -> Path:
    """Make sure that a folder may take this command's results, and mark it as ours."""
    folder = Path(path).absolute()
    _earlier_files(folder, command, inputs)
    with _locked(folder):
        if not _earlier_files(folder, command, inputs):
            write_json(folder / MANIFEST, _manifest(command, settings) | {"files": {}})
    return folder


def read_manifest(folder: str | Path) -> dict[str, Any] | None:
    """The manifest, or None where this is not one of our results folders."""
    try:
        manifest = json.loads((Path(folder) / MANIFEST).read_bytes())
    except FileNotFoundError, NotADirectoryError, ValueError:
        return None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        return None
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError(f"{folder} was written by cellgraph {manifest['cellgraph']}. Upgrade to open it.")
    return manifest


def is_up_to_date(folder: Path, key: str) -> bool:
    """Whether the folder holds, unchanged, the finished results whose `fingerprint` detail is `key`."""
    manifest = read_manifest(folder)
    if not manifest or not manifest["complete"] or manifest.get("fingerprint") != key:
        return False
    files = manifest["files"].items()
    return all((folder / name).is_file() and content_hash(folder / name) == known for name, known in files)


def cache_of(folder: str | Path) -> Cache:
    return Cache(Path(folder).absolute() / WORK / "cache")


def _manifest(command: str, settings: Settings) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "cellgraph": cellgraph.__version__,
        "command": command,
        "settings": settings.model_dump(mode="json", exclude=set(ExecutionSettings.model_fields)),
        "complete": False,
    }


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    (folder / WORK).mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / WORK / "lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        log.info("Another run is writing to %s. Waiting for it to finish.", folder)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _earlier_files(folder: Path, command: str, inputs: Iterable[object]) -> set[str]:
    """The files that this run will replace, once it is clear that it may."""
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give a folder for the results.")
    manifest = read_manifest(folder)
    if manifest is None:
        names = {entry.name for entry in folder.glob("*") if not entry.name.startswith(PARTIAL_PREFIX)}
        if names - LITTER - {WORK}:
            raise InputError(
                f"{folder} holds files that are not cellgraph results. Give a new or empty folder."
            )
        return set()
    files = {name for name in manifest["files"] if (folder / name).resolve().is_relative_to(folder.resolve())}
    if files and manifest["command"] != command:
        raise InputError(
            f"{folder} holds the results of `cellgraph {manifest['command']}`. Give another folder."
        )
    replaced = {(folder / name).resolve() for name in files}
    for path in inputs:
        if isinstance(path, str | Path) and Path(path).resolve() in replaced:
            raise InputError(f"The input {path} would be replaced by the new results. Give another folder.")
    return files


def _publish(staging: Path, folder: Path, manifest: dict[str, Any], earlier: set[str]) -> None:
    files = {
        file.relative_to(staging).as_posix(): content_hash(file)
        for file in sorted(staging.rglob("*"))
        if file.is_file()
    }
    # Listing both sets lets the next run tidy up after one that is killed among these moves.
    write_json(folder / MANIFEST, manifest | {"files": dict.fromkeys(sorted(earlier | set(files)))})
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / name).replace(folder / name)
    for name in earlier - set(files):
        (folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            (folder / name).parent.rmdir()
    write_json(folder / MANIFEST, manifest | {"complete": True, "files": files})


def _clear_leftovers(folder: Path) -> None:
    for leftover in (folder / WORK / "staging", *cache_of(folder).root.glob(f"{PARTIAL_PREFIX}*")):
        shutil.rmtree(leftover, ignore_errors=True)
    for leftover in folder.glob(f"{PARTIAL_PREFIX}*"):
        leftover.unlink()
