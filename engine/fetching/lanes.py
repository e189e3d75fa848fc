"""How many requests are under way at once."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Iterator

# Our own choices.
MAX_LANES, _MIN_LANES = 128, 1
_SLOW_SECONDS = 15.0


class Lanes:
    """A lane closes each time that a server is busy or a request is slow.

    On a slow line, many requests at once gain nothing, and a stopped run would lose them all.
    """

    def __init__(self) -> None:
        self._open, self._in_use = MAX_LANES, 0
        self._changed = threading.Condition()

    @contextlib.contextmanager
    def one(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: self._in_use < self._open)
            self._in_use += 1
        start = time.monotonic()
        try:
            yield
        finally:
            if time.monotonic() - start > _SLOW_SECONDS:
                self.close_one()
            with self._changed:
                self._in_use -= 1
                self._changed.notify()

    @property
    def is_narrowed(self) -> bool:
        return self._open < MAX_LANES

    def close_one(self) -> None:
        with self._changed:
            self._open = max(min(self._open, self._in_use) - 1, _MIN_LANES)
