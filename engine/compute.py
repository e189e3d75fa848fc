"""Compiled kernels and the threads that run them."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numba

from . import feedback

Item = TypeVar("Item")
Result = TypeVar("Result")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = min(_CORES, 12)  # each holds a tile in memory

# Division by zero gives inf or NaN, as in numpy, which also lets loops be vectorised.
kernel: Any = numba.njit(cache=True, nogil=True, error_model="numpy")
# Also lets a multiplication and an addition be one instruction.
fused_kernel: Any = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})

# For the pieces of a tile: however many tiles ask, only so many pieces are in memory.
shared_pool = ThreadPoolExecutor(THREADS)


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, each made while the one before is being used."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], report: bool = True
) -> Iterator[Result]:
    """Results in order, with cancelling and, if asked, progress. Few are held at a time."""
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(THREADS) as pool:
        try:
            for done in range(len(items)):
                for ahead in range(done + len(pending), min(done + THREADS + 2, len(items))):
                    pending.append(pool.submit(work, items[ahead]))
                yield pending.popleft().result()
                feedback.progress((done + 1) / len(items) * report)
        finally:
            for future in pending:
                future.cancel()
