"""Finished work, kept as plain files under a key of its content, settings and code."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from cellgraph.io.atomic import PARTIAL_PREFIX

LIBRARIES = ("numpy", "scipy", "pandas", "numba", "scikit-image", "scikit-learn", "onnxruntime")


def content_hash(path: Path) -> str:
    """The SHA-256 of a file, or of all the files in a folder."""
    if path.is_dir():
        return _tree_hash(path, (file for file in path.rglob("*") if file.is_file()))
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(*parts: Any) -> str:
    """A key for these JSON values as this version of the code sees them."""
    text = json.dumps([_code_version(), *parts], sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Cache:
    """A folder of entries, each a folder that appears whole or not at all."""

    root: Path
    used: set[str] = field(default_factory=set)

    def holds(self, key: str) -> bool:
        return (self.root / key).is_dir()

    def entry(self, key: str, write: Callable[[Path], None]) -> Path:
        """The folder for `key`. Where it is missing, `write` fills a new one."""
        self.used.add(key)
        entry = self.root / key
        if entry.is_dir():
            return entry
        partial = self.root / f"{PARTIAL_PREFIX}{uuid.uuid4().hex}"
        partial.mkdir(parents=True)
        try:
            write(partial)
            partial.rename(entry)
        except OSError:
            # Two samples with the same content may finish together.
            if not entry.is_dir():
                raise
        finally:
            shutil.rmtree(partial, ignore_errors=True)
        return entry

    def drop_unused(self) -> None:
        for entry in list(self.root.glob("*")):
            if entry.name not in self.used:
                # Renamed first, so that an interruption cannot leave half an entry under its key.
                shutil.rmtree(entry.rename(entry.with_name(PARTIAL_PREFIX + uuid.uuid4().hex)))


def _tree_hash(root: Path, files: Iterable[Path]) -> str:
    listing = [(file.relative_to(root).as_posix(), content_hash(file)) for file in sorted(files)]
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


@cache
def _code_version() -> list[str]:
    package = Path(__file__).parents[1]
    files = (file for file in package.rglob("*.*") if "__pycache__" not in file.parts)
    return [_tree_hash(package, files), *map(version, LIBRARIES)]
