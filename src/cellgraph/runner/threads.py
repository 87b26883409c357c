"""Keeping the libraries' own thread pools within the cores that a job was given."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

from threadpoolctl import ThreadpoolController


@contextmanager
def limit_threads(threads: int | None) -> Iterator[None]:
    """Limit numba, and the nucleus model that follows it. None means all cores.

    BLAS gets one thread whatever the limit, because its sums depend on how many it has.
    """
    import numba

    before = numba.get_num_threads()
    numba.set_num_threads(min(threads or before, numba.config.NUMBA_NUM_THREADS))
    try:
        with _pools(len(sys.modules)).limit(limits=1, user_api="blas"):
            yield
    finally:
        numba.set_num_threads(before)


@lru_cache(maxsize=1)
def _pools(modules_imported: int) -> ThreadpoolController:
    """Finding the pools takes longer than a small task, and only an import can add one."""
    return ThreadpoolController()
