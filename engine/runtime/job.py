"""What every job runs inside: its outputs appear together, and all that it opened is closed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

from . import staging

_resources: ContextVar[ExitStack | None] = ContextVar("resources", default=None)


@contextmanager
def job() -> Iterator[None]:
    """Used as a decorator. Files are closed before the outputs are moved, since Windows cannot move an open one."""
    with staging.transaction(), ExitStack() as resources, opening_into(resources):
        yield


@contextmanager
def opening_into(resources: ExitStack) -> Iterator[None]:
    """What is opened inside is closed with these resources."""
    token = _resources.set(resources)
    try:
        yield
    finally:
        _resources.reset(token)


def close_with_job(close: Callable[[], object]) -> None:
    """The worker stays warm, so nothing may wait for the garbage collector. Outside a job, it is left to that."""
    if (resources := _resources.get()) is not None:
        resources.callback(close)
