"""One function over many items: here, in worker processes or on a Dask cluster."""

import atexit
import errno
import gc
import logging
import signal
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, Executor, Future
from dataclasses import dataclass
from functools import partial
from typing import Any

import psutil
from joblib import cpu_count
from joblib.externals.loky import get_reusable_executor

from cellgraph.core.errors import InputError, require_extra
from cellgraph.runner.bars import progress
from cellgraph.runner.threads import limit_threads
from cellgraph.settings.execution import ExecutionSettings

log = logging.getLogger(__name__)
Queue = deque[tuple[str, Any]]

# Workers need about this long to start and import, so shorter work stays in this process.
WORKER_START_SECONDS = 2.0
WORKER_IDLE_SECONDS = 20
WORKER_BASE_BYTES = 400e6
TASKS_AHEAD_PER_WORKER = 4
DISK_FAULTS = (errno.ENOSPC, errno.EFBIG, errno.EROFS)


@dataclass(frozen=True)
class Failure:
    reason: str


@dataclass(frozen=True)
class Outcomes[Result]:
    """Results, and the reasons for failures, by name and in the order of the items."""

    results: dict[str, Result]
    failures: dict[str, str]


def run_tasks[Item, Result](
    function: Callable[[Item], Result],
    items: Mapping[str, Item],
    execution: ExecutionSettings,
    **options: Any,
) -> Outcomes[Result]:
    """Collect the outcomes of `iter_tasks`."""
    outcomes: Outcomes[Result] = Outcomes({}, {})
    for name, outcome in iter_tasks(function, items, execution, **options):
        if isinstance(outcome, Failure):
            outcomes.failures[name] = outcome.reason
        else:
            outcomes.results[name] = outcome
    return outcomes


def iter_tasks[Item, Result](
    function: Callable[[Item], Result],
    items: Mapping[str, Item],
    execution: ExecutionSettings,
    *,
    description: str,
    bytes_each: float = 0,
) -> Iterator[tuple[str, Result | Failure]]:
    """Yield each item's name and result, in order. An item that fails never stops the others.

    `bytes_each` is the memory that the largest task needs; it limits how many run at once.
    """
    queue: Queue = deque(items.items())
    if execution.scheduler and queue:
        outcomes = _on_cluster(function, queue, execution.scheduler)
    else:
        outcomes = _on_this_machine(function, queue, execution.jobs or cpu_count(), bytes_each)
    with progress(description, total=len(queue)) as advance:
        for outcome in outcomes:
            advance()
            yield outcome


def _attempt[Item, Result](function: Callable[[Item], Result], threads: int, item: Item) -> Result | Failure:
    try:
        with limit_threads(threads):
            return function(item)
    except InputError as error:
        return Failure(str(error))
    except Exception as error:
        if isinstance(error, OSError) and error.errno in DISK_FAULTS:
            raise
        log.debug("A task failed", exc_info=True)
        return Failure(f"{type(error).__name__}: {error}")


def _on_this_machine(
    function: Callable[[Any], Any], queue: Queue, cores: int, bytes_each: float
) -> Iterator[tuple[str, Any]]:
    room = int(psutil.virtual_memory().available / (WORKER_BASE_BYTES + bytes_each))
    workers = min(cores, room, len(queue))
    # The first task also imports and compiles, once for all workers, so it says little about the rest.
    durations: list[float] = []
    while queue:
        expected = len(queue) * sum(durations[1:]) / max(len(durations) - 1, 1)
        if min(workers, len(queue)) > 1 and expected * (1 - 1 / workers) > WORKER_START_SECONDS:
            yield from _in_workers(partial(_attempt, function, cores // workers), queue, workers)
            return
        name, item = queue.popleft()
        start = time.perf_counter()
        outcome = _attempt(function, cores, item)
        durations.append(time.perf_counter() - start)
        yield name, outcome


def _in_workers(task: Callable[[Any], Any], queue: Queue, workers: int) -> Iterator[tuple[str, Any]]:
    # The pool replaces a worker that has idled or grown, and no task is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    pool = partial(
        get_reusable_executor,
        workers,
        timeout=WORKER_IDLE_SECONDS,
        initializer=_prepare_worker,
        env={"OPENBLAS_NUM_THREADS": "1"},
    )
    try:
        yield from _in_pool(pool, task, queue, workers, lost=BrokenExecutor)
    except BaseException:
        pool().shutdown(kill_workers=True)
        raise


def _prepare_worker() -> None:
    """Leave interrupts to the parent, and end without a last collection of garbage, which it would wait for."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    atexit.register(gc.freeze)


def _on_cluster(function: Callable[[Any], Any], queue: Queue, address: str) -> Iterator[tuple[str, Any]]:
    distributed = require_extra("distributed", extra="dask", purpose="--scheduler")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from error
    with client:
        pool = partial(client.get_executor, pure=False)
        task = partial(_attempt, function, 1)
        # Everything is submitted at once, so that an adaptive cluster sees how much there is to do.
        yield from _in_pool(pool, task, queue, len(queue), lost=distributed.KilledWorker)


def _in_pool(
    pool: Callable[[], Executor],
    task: Callable[[Any], Any],
    queue: Queue,
    workers: int,
    lost: type[Exception],
) -> Iterator[tuple[str, Any]]:
    running: deque[Future] = deque()
    alone = False
    while queue:
        try:
            while len(running) < min(1 if alone else workers * TASKS_AHEAD_PER_WORKER, len(queue)):
                running.append(pool().submit(task, queue[len(running)][1]))
            outcome = running.popleft().result()
        except lost:
            running.clear()
            # Any running task may have killed the worker, so a task is blamed only when it ran alone.
            if not alone:
                alone = True
                continue
            outcome = Failure("Its worker process died, most likely for lack of memory.")
        alone = False
        yield queue.popleft()[0], outcome
