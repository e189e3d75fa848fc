"""Progress, messages and cancelling. Call these from the job's own thread."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from ..common.errors import Cancelled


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
    span: tuple[float, float] = (0.0, 100.0)
    percent: int = -1
    warnings: list[str] = field(default_factory=list)


_current: ContextVar[_Run] = ContextVar("run")


def _run() -> _Run:
    return _current.get(None) or _Run(Listener())


@contextmanager
def listening(listener: Listener | None = None) -> Iterator[None]:
    """Starts a run that reports to the listener, or to the current one."""
    token = _current.set(_Run(listener or _run().listener))
    try:
        yield
    finally:
        _current.reset(token)


def send(kind: str, content: Any) -> None:
    _run().listener.send(kind, content)


def info(text: str) -> None:
    send("info", text)


def warn(text: str) -> None:
    if text not in warnings():
        warnings().append(text)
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
    percent = round(run.span[0] + share * (run.span[1] - run.span[0]))
    if percent > run.percent:
        run.percent = percent
        send("progress", percent)


@contextmanager
def step(start: float, end: float, title: str = "") -> Iterator[None]:
    """Gives a part of the current step's progress bar to what runs inside."""
    run = _run()
    low, high = run.span
    run.span = (low + start * (high - low), low + end * (high - low))
    if title:
        send("step", title)
    try:
        progress(0)
        yield
        progress(1)
    finally:
        run.span = (low, high)
