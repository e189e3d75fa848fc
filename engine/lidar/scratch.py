"""A temporary file of arrays, which goes when the job ends."""

from __future__ import annotations

import contextlib
import tempfile
import threading
from collections.abc import Iterator

import numpy as np

from ...common.errors import InputError
from ..runtime.job import close_with_job


class Scratch:
    """Places are in bytes. Any thread may read and write."""

    def __init__(self) -> None:
        with _explained():
            self._file = tempfile.TemporaryFile(prefix="foreststock-")  # noqa: SIM115 - the job closes it
        close_with_job(self._close)
        self._lock = threading.Lock()
        self.size = 0

    def read(self, start: int, into: np.ndarray) -> None:
        with self._lock:
            self._file.seek(start)
            self._file.readinto(into.view(np.uint8).data)

    def write(self, start: int, values: np.ndarray) -> None:
        with self._lock, _explained():
            self._file.seek(start)
            self._file.write(values.view(np.uint8).data)
            self._file.flush()
            self.size = max(self.size, start + values.nbytes)

    def append(self, values: np.ndarray) -> int:
        """Returns where they start."""
        start = self.size
        self.write(start, values)
        return start

    def _close(self) -> None:
        with contextlib.suppress(OSError):  # it tries a failed write again, which would hide the first error
            self._file.close()


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"The points could not be unpacked into the temporary folder “{tempfile.gettempdir()}” "
            f"({error.strerror}). Free some space there, or set the environment variable TMPDIR to a larger disk."
        ) from error
