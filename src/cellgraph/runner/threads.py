"""Keeping the libraries' own thread pools within the cores that a job was given."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


@contextmanager
def limit_threads(threads: int | None) -> Iterator[None]:
    """Limit numba, and the nucleus model that follows it. None means all cores.

    BLAS gets one thread whatever the limit, because its sums depend on how many it has.
    """
    import numba

    before = numba.get_num_threads()
    numba.set_num_threads(min(threads or before, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
    try:
        with threadpool_limits(1, user_api="blas"):
            yield
    finally:
        numba.set_num_threads(before)
