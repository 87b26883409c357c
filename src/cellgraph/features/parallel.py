"""Running kernels that release the GIL on the threads that numba is allowed."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

import numba
from threadpoolctl import ThreadpoolController

# Below this many elementary steps, about a millisecond, starting threads costs more than it saves.
WORTH_THREADS = 2e6
# Each thread holds its own work tables, of up to 350 bytes a cell.
MOST_CELLS_IN_FLIGHT = 4_000_000


def in_parallel[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], *, steps: float, cells: int = 1
) -> Iterator[Result]:
    """The results in order. `steps` is about the work in all, and `cells` the size of a thread's tables."""
    threads = min(numba.get_num_threads(), len(items), MOST_CELLS_IN_FLIGHT // max(cells, 1))
    if threads < 2 or steps < WORTH_THREADS:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(function, items)


def on_spare_core[Result](function: Callable[[], Result]) -> Future[Result] | None:
    """Start the function in a thread that starts no others, unless only one thread is allowed."""
    if numba.get_num_threads() < 2:
        return None
    pool = ThreadPoolExecutor(1, initializer=numba.set_num_threads, initargs=(1,))
    future = pool.submit(function)
    pool.shutdown(wait=False)
    return future


def spans(count: int, parts: int) -> list[tuple[int, int]]:
    """`range(count)` cut into at most `parts` even pieces, whatever the number of threads.

    >>> spans(5, 2)
    [(0, 2), (2, 5)]
    """
    parts = min(count, max(parts, 1))
    return [(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


@cache
def thread_pools() -> ThreadpoolController:
    """The libraries' own pools. Their sums depend on their size, so features are measured with one thread."""
    return ThreadpoolController()
