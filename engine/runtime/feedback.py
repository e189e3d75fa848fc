"""Progress, messages and cancelling, from any thread that `threads` starts."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from ...common.errors import Cancelled

Result = TypeVar("Result")


class Listener:
    """Hears from a job. This default one passes messages to `logging`."""

    def __init__(self) -> None:
        self.cancelled = False

    def send(self, kind: str, content: Any) -> None:
        if kind in ("info", "warning"):
            getattr(logging.getLogger("foreststock"), kind)(content)


@dataclass
class _Run:
    listener: Listener
    span: tuple[float, float] = (0.0, 100.0)  # the current step's part of the progress bar
    percent: int = -1
    warnings: list[str] = field(default_factory=list)
    shows_progress: bool = True
    shows_warnings: bool = True


_current: ContextVar[_Run] = ContextVar("run")


def _run() -> _Run:
    return _current.get(None) or _Run(Listener())


@contextmanager
def _running(run: _Run) -> Iterator[_Run]:
    token = _current.set(run)
    try:
        yield run
    finally:
        _current.reset(token)


@contextmanager
def listening(listener: Listener | None = None) -> Iterator[None]:
    """Starts a run that reports to the listener, or to the current one."""
    with _running(_Run(listener or _run().listener)):
        yield


@contextmanager
def collecting_warnings() -> Iterator[list[str]]:
    """Holds back the warnings of what runs inside, so that they can travel with its result."""
    with _running(replace(_run(), warnings=[], shows_warnings=False)) as run:
        yield run.warnings


def for_threads(work: Callable[..., Result]) -> Callable[..., Result]:
    """The same work, as part of the current job in whichever thread runs it.

    It can warn and be cancelled. Progress is left to the thread that hands out the work.
    """
    context, run = copy_context(), _run()

    def in_this_job(*arguments: Any) -> Result:
        with _running(replace(run, shows_progress=False)):
            return work(*arguments)

    return lambda *arguments: context.copy().run(in_this_job, *arguments)


def send(kind: str, content: Any) -> None:
    _run().listener.send(kind, content)


def info(text: str) -> None:
    send("info", text)


def warn(text: str) -> None:
    """Once a job. Reports list these too."""
    run = _run()
    if text not in run.warnings:
        run.warnings.append(text)
        if run.shows_warnings:
            send("warning", text)


def warnings() -> list[str]:
    return _run().warnings


def check_cancelled() -> None:
    if _run().listener.cancelled:
        raise Cancelled


def progress(share: float) -> None:
    """Reports how much of the current step is done. Raises `Cancelled` if the user has had enough."""
    check_cancelled()
    run = _run()
    start, end = run.span
    percent = round(start + share * (end - start))
    if run.shows_progress and percent > run.percent:
        run.percent = percent
        send("progress", percent)


@contextmanager
def step(start: float, end: float, title: str = "") -> Iterator[None]:
    """Gives a part of the current step's progress bar to what runs inside."""
    run = _run()
    low, high = run.span
    run.span = (low + start * (high - low), low + end * (high - low))
    if title and run.shows_progress:
        send("step", title)
    try:
        progress(0)
        yield
        progress(1)
    finally:
        run.span = (low, high)
