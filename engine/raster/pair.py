"""A GeoTIFF whose last band goes to a second file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .geotiff import Band, GeoTiff
from .grid import Grid, Window
from .layout import Layout
from .statistics import Statistics


class GeoTiffPair(GeoTiff):
    def __init__(self, path: str, second_path: str) -> None:
        super().__init__(path)
        self._second = GeoTiff(second_path)

    def create(self, grid: Grid, bands: Sequence[Band], metadata: dict[str, str], layout: Layout) -> None:
        super().create(grid, bands[:-1], metadata, layout)
        self._second.create(grid, bands[-1:], metadata, replace(layout, is_compressed=True))

    def write(self, window: Window, values: np.ndarray) -> None:
        super().write(window, values[:-1])
        self._second.write(window, values[-1:])

    def finish(self, statistics: Sequence[Statistics]) -> None:
        super().finish(statistics[:-1])
        self._second.finish(statistics[-1:])

    def close(self) -> None:
        super().close()
        self._second.close()
