"""Many small requests at once, since each spends most of its time waiting."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path
from typing import TypeVar

from ...common.errors import InputError
from ..raster.grid import Window
from ..runtime import feedback
from ..runtime.job import close_with_job
from .copies import LocalCopy
from .items import Asset
from .lanes import MAX_LANES, Lanes
from .remote import RemoteFile
from .tokens import Tokens
from .web import Web

Task = TypeVar("Task")
Result = TypeVar("Result")

GB = 1e9
SMALLER = "Choose less ground, fewer dates or BANDS, or Landsat; or raise MAX_DOWNLOAD."
# Our own choices.
_MAX_STRETCH = 1 << 20  # pixels of neighbouring blocks that one request fetches
_POLL_SECONDS = 0.1


def size_text(size: float) -> str:
    return f"{size / GB:,.1f} GB" if size >= GB else f"{max(size / 1e6, 0.1):,.1f} MB"


def check_size(size: float, limit: float, what: str) -> None:
    """Both are in bytes."""
    if size > limit:
        raise InputError(f"{what} {size_text(size)}, and the limit is {size_text(limit)}. {SMALLER}")


def stretches(blocks: Iterable[Window]) -> list[Window]:
    """Neighbouring blocks are joined into rows, and those into rectangles."""
    return _joined(_joined(sorted(blocks, key=lambda block: (block.row, block.col))))


def _joined(windows: list[Window]) -> list[Window]:
    joined: list[Window] = []
    for window in windows:
        both = joined[-1].joined(window) if joined else window
        if joined and both.size == joined[-1].size + window.size and both.size <= _MAX_STRETCH:
            joined[-1] = both
        else:
            joined.append(window)
    return joined


class Downloads:
    def __init__(self, web: Web, tokens: Tokens, folder: Path, limit: float) -> None:
        self._web, self._tokens, self._folder, self._limit = web, tokens, folder, limit
        self.size = 0  # bytes, of all that this run has fetched or set out to
        self._files: dict[str, RemoteFile] = {}
        self._copies: dict[RemoteFile, LocalCopy] = {}
        self._pool, self._lanes = ThreadPoolExecutor(MAX_LANES), Lanes()
        self._lock = threading.Lock()
        close_with_job(self._close)

    def each(
        self,
        work: Callable[[Task], Result],
        tasks: Sequence[Task],
        share_done: Callable[[], float] | None = None,
    ) -> list[Result]:
        """The results in order. The first failure ends all."""

        futures = [self._pool.submit(feedback.for_threads(work), task) for task in tasks]
        while True:
            done, waiting = wait(futures, _POLL_SECONDS, FIRST_EXCEPTION)
            for future in done:
                future.result()
            if not waiting:
                return [future.result() for future in futures]
            feedback.progress(share_done() if share_done else 0)

    def open(self, assets: Iterable[Asset]) -> None:
        """Reads their headers."""
        new = list({asset.href: asset for asset in assets if asset.href not in self._files}.values())
        for file in self.each(lambda asset: RemoteFile(asset, self._web, self._tokens, self._lanes), new):
            file.find_grid()
            self._files[file.asset.href] = file

    def file(self, asset: Asset) -> RemoteFile:
        return self._files[asset.href]

    def path(self, asset: Asset) -> str:
        """Of its copy, once that is fetched."""
        return str(self._copies[self.file(asset)].path)

    def fetch(self, wanted: Iterable[tuple[Asset, list[Window]]], what: str) -> None:
        """Says how large these parts of the files are, and then copies them."""
        parts: dict[RemoteFile, set[Window]] = {}
        for asset, windows in wanted:
            parts.setdefault(self.file(asset), set()).update(windows)
        self._copies.update({file: LocalCopy(self._folder, file) for file in parts})

        def measure(file: RemoteFile) -> dict[Window, int]:
            return {window: file.size_of(window) for window in stretches(parts[file])}

        sizes = dict(zip(parts, self.each(measure, list(parts))))
        needed = sum(sum(own.values()) for own in sizes.values())
        check_size(self.size + needed, self._limit, f"With {what}, the download would be")
        missing = {file: self._copies[file].missing(own) for file, own in sizes.items()}
        total, copied = sum(sum(own.values()) for own in missing.values()), [0]
        kept = f" A stopped run left the other {size_text(needed - total)}." if total < needed else ""
        feedback.info(f"Downloading {what}: {size_text(total)}.{kept}")
        self.size += needed

        def copy(file: RemoteFile) -> None:
            for window, size in missing[file].items():
                self._copies[file].add(window, size, file.read(window))
                with self._lock:
                    copied[0] += size
            file.close()

        largest_first = sorted(missing, key=lambda file: -sum(missing[file].values()))
        self.each(copy, largest_first, lambda: copied[0] / max(total, 1))

    def _close(self) -> None:
        self._web.stop()
        self._pool.shutdown(cancel_futures=True)
        for file in self._files.values():
            file.close()
