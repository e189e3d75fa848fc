"""What the tile loop is given to do, and the tiles that come of it."""

from __future__ import annotations

from collections.abc import Callable, Generator
from dataclasses import dataclass

import numpy as np

from ..runtime import feedback
from .grid import Window
from .statistics import Statistics

Compute = Callable[[Window], np.ndarray]  # shaped (band, row, column); called from several threads


class Tile:
    """A window's values. Its warnings stay with it, so that they are heard wherever and whenever it was computed."""

    def __init__(self, values: np.ndarray, warnings: list[str]) -> None:
        self.values = np.ascontiguousarray(values, np.float32)
        self.warnings = warnings
        self.statistics = [Statistics.of(band) for band in self.values]


Supply = Callable[[list[Window]], Generator[Tile, None, None]]  # the windows' tiles, in order


@dataclass(frozen=True)
class Work:
    compute: Compute
    # Slow work that must come first, such as reading points. It is given the whole grid on this machine, and
    # one tile at a time on a cluster.
    prepare: Callable[[Window], None] = lambda window: None
    preparing_share: float = 0.0  # of the progress bar
    # Windows, which may overlap, outside which every band is blank. It is asked after `prepare` on this machine, and
    # without it for a cluster.
    occupied: Callable[[], list[Window]] | None = None

    def tile(self, window: Window) -> Tile:
        with feedback.collecting_warnings() as warnings:
            return Tile(self.compute(window), warnings)
