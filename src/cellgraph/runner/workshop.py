"""Tasks whose results are files in the cache, so that finished work is never repeated."""

import json
import logging
import threading
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from cellgraph.io.atomic import write_json
from cellgraph.runner.cache import Cache
from cellgraph.runner.tasks import run_tasks
from cellgraph.settings.execution import ExecutionSettings

log = logging.getLogger(__name__)

WARNINGS = "warnings.json"


class Workshop:
    """Runs the stages of one job, and collects the failures and warnings of all of them."""

    def __init__(self, cache: Cache, execution: ExecutionSettings) -> None:
        self.cache = cache
        self.execution = execution
        self.failures: dict[str, str] = {}
        self.warnings: list[str] = []

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
            log.warning("%s", message)

    def note(self, messages: Iterable[str]) -> None:
        """Keep warnings that were already shown."""
        self.warnings += [message for message in dict.fromkeys(messages) if message not in self.warnings]

    def run[Item](
        self,
        write: Callable[[Item, Path], None],
        items: Mapping[str, Item],
        *,
        key: Callable[[Item], str],
        description: str,
        bytes_each: float = 0,
    ) -> dict[str, Path]:
        """By name, the folder that `write(item, folder)` filled, now or earlier. Failed items are left out."""
        keys = {name: key(item) for name, item in items.items()}
        missing = {name: (keys[name], items[name]) for name in items if not self.cache.holds(keys[name])}
        if items:
            log.info("%s: %d of %d samples to do.", description, len(missing), len(items))
        task = partial(_fill, Cache(self.cache.root), write)
        failures = run_tasks(
            task, missing, self.execution, description=description, bytes_each=bytes_each
        ).failures
        self.failures |= failures
        self.cache.used.update(keys.values())
        folders = {name: self.cache.root / keys[name] for name in items if name not in failures}
        for folder in folders.values():
            for message in json.loads((folder / WARNINGS).read_bytes()):
                self.warn(message)
        return folders


def _fill(cache: Cache, write: Callable[[Any, Path], None], keyed: tuple[str, Any]) -> None:
    key, item = keyed

    def write_with_warnings(folder: Path) -> None:
        heard, logger = _Heard(), logging.getLogger("cellgraph")
        logger.addHandler(heard)
        try:
            write(item, folder)
        finally:
            logger.removeHandler(heard)
        write_json(folder / WARNINGS, heard.messages)

    cache.entry(key, write_with_warnings)


class _Heard(logging.Handler):
    """Keeps one thread's warnings, which would otherwise be lost in a worker or on a second run."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.messages.append(record.getMessage())
