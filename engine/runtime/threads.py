"""The threads that a job's work is spread over. Each can warn and be cancelled as part of that job."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from . import feedback

Item = TypeVar("Item")
Result = TypeVar("Result")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = min(_CORES, 12)  # each holds a tile in memory
_MAX_PENDING = THREADS + 2  # enough that no thread waits while a result is being used

_shared_pool = ThreadPoolExecutor(THREADS)


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], report: bool = True
) -> Iterator[Result]:
    """Results in order, with cancelling and, if asked, progress. Few are held at a time."""
    work = feedback.for_threads(work)
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(THREADS) as pool:
        try:
            for done in range(len(items)):
                for index in range(done + len(pending), min(done + _MAX_PENDING, len(items))):
                    pending.append(pool.submit(work, items[index]))
                yield pending.popleft().result()
                feedback.check_cancelled()
                if report:
                    feedback.progress((done + 1) / len(items))
        finally:
            for future in pending:
                future.cancel()


def in_shared_threads(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """For the pieces of a tile: however many tiles ask, only so many pieces are in memory."""

    def unless_cancelled(item: Item) -> Result:
        feedback.check_cancelled()
        return work(item)

    return _shared_pool.map(feedback.for_threads(unless_cancelled), items)


def prefetched(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, each made while the one before is being used."""
    fetch = feedback.for_threads(next)
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(fetch, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(fetch, items, None)
            yield item
