"""The median of scenes' clear pixels, band by band. Each pass of a satellite counts once."""

from __future__ import annotations

import math
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...common.errors import listing
from ...common.style import LayerStyle
from .. import geo
from ..raster.geotiff import ORIGIN_TAG, Band
from ..raster.grid import Grid, Window
from ..raster.sparse import blank_outside, cells_in, windows_over
from ..raster.statistics import Statistics
from ..raster.tiles import write_raster
from ..raster.work import Work
from ..runtime.kernels import kernel
from .image import REFLECTANCE
from .passes import by_pass
from .scene import Scene

_STRETCH = 3  # standard deviations on each side of the mean
_MAX_VALUES = 1 << 24  # of all passes, that a thread holds at once
_RUN = 256  # cells that are sorted side by side
_MAX_NAMED = 40  # scenes in a report's sentence; the metadata has them all


class Written(NamedTuple):
    clear_share: float  # of the cells that were asked for
    mean_looks: float
    style: LayerStyle
    looks_style: LayerStyle


class Composite:
    def __init__(self, scenes: Sequence[Scene], roles: list[str], grid: Grid) -> None:
        self._roles, self._grid = roles, grid
        self._thread = threading.local()
        self._passes = by_pass(scenes, grid.crs)
        self._products = [scene.product for own in self._passes for scene in own]
        boxes = [geo.transform_bounds(scene.bounds, scene.crs, grid.crs) for scene in scenes]
        self._reach = {scene: windows_over(grid, [box], margin=1) for scene, box in zip(scenes, boxes)}

    def write(
        self, path: str, looks: str | None, occupied: list[Window], steps: list[str], metadata: dict[str, str]
    ) -> Written:
        """`looks` is a file for each cell's count of clear passes. `steps` say in words what was done."""
        bands = [Band(role, REFLECTANCE) for role in self._roles]
        if looks:
            bands.append(Band("clear_looks"))

        def compute(window: Window) -> np.ndarray:
            return blank_outside(self._on_cells(window)[: len(bands)], window, occupied)

        statistics = write_raster(
            path,
            self._grid,
            bands,
            Work(compute, occupied=lambda: occupied),
            layers=len(self._roles) * len(self._passes),
            metadata={**self._metadata(steps), **metadata},
            last_band_path=looks,
        )
        return Written(
            statistics[0].count / cells_in(self._grid.window, occupied),
            statistics[-1].mean if looks else np.nan,
            LayerStyle(self._title(), colours=_natural_colours(self._roles, statistics), is_on_top=True),
            LayerStyle("Clear looks", ramp=(0, max(statistics[-1].high, 1))),
        )

    def _on_cells(self, window: Window) -> np.ndarray:
        """The bands, and then the count of clear looks."""
        passes = [[scene for scene in own if self._reaches(scene, window)] for own in self._passes]
        passes = [own for own in passes if own]
        values = np.full((len(self._roles) + 1, *window.shape), np.nan, np.float32)
        values[-1] = 0
        if not passes:
            return values
        rows = max(_MAX_VALUES // (len(passes) * len(self._roles) * window.width), 1)
        for strip in window.tiles(window.width, rows):
            seen = self._scratch((len(passes), len(self._roles), *strip.shape))
            for look, own in zip(seen, passes):
                look[:] = self._of_pass(own, strip)
            part = values[strip.within(window)]
            part[:-1] = (
                seen[0] if len(seen) == 1 else _median(seen.reshape(len(seen), -1)).reshape(seen[0].shape)
            )
            part[-1] = (~np.isnan(seen[:, 0])).sum(axis=0)
        return values

    def _scratch(self, shape: tuple[int, ...]) -> np.ndarray:
        """Each thread keeps its own: fresh memory of this size costs as much time as the median."""
        size = math.prod(shape)
        if len(getattr(self._thread, "values", ())) < size:
            self._thread.values = np.empty(size, np.float32)
        return self._thread.values[:size].reshape(shape)

    def _reaches(self, scene: Scene, window: Window) -> bool:
        return any(part.overlap(window).size for part in self._reach[scene])

    def _of_pass(self, scenes: list[Scene], window: Window) -> np.ndarray:
        """Each cell is told by the best scene that saw it, even if that calls it cloud."""
        values = scenes[0].on_cells(self._grid, window)
        is_open = np.ones(window.shape, bool)
        for better, scene in zip(scenes, scenes[1:]):
            is_open &= np.isnan(values[0])
            if better.product.unseen:
                is_open &= better.product.unseen(self._grid, window)
            if not is_open.any():
                break
            np.copyto(values, scene.on_cells(self._grid, window), where=is_open)
        return values

    def _title(self) -> str:
        first, last = self._products[0], self._products[-1]
        if len(self._products) == 1:
            return first.name
        return f"Median of {len(self._products)} scenes, {first.date} to {last.date}"

    def _metadata(self, steps: list[str]) -> dict[str, str]:
        products = self._products
        names = [product.name for product in products]
        origin = f"from {names[0]}" if len(names) == 1 else f"the median of {listing(names, _MAX_NAMED)}"
        metadata = {
            "LEVEL": products[0].level,
            "SCENES": " ".join(names),
            "DATES": " ".join(str(product.date) for product in products),
            ORIGIN_TAG: "; ".join([origin, *steps]),
        }
        if len({product.sensor for product in products}) == 1:
            metadata["SENSOR"] = products[0].sensor
        return metadata


def _natural_colours(roles: list[str], statistics: list[Statistics]) -> list[tuple[int, float, float]]:
    if not {"red", "green", "blue"} <= set(roles):
        return []
    bands = [(roles.index(role) + 1, statistics[roles.index(role)]) for role in ("red", "green", "blue")]
    top = max(band.mean + _STRETCH * band.deviation for _, band in bands)
    return [(number, max(band.low, band.mean - _STRETCH * band.deviation), top) for number, band in bands]


@kernel
def _median(values: np.ndarray) -> np.ndarray:
    """Down each column, ignoring NaN. It is an insertion sort without branches, so that it vectorises across cells."""
    medians = np.empty(values.shape[1], np.float32)
    ordered, counts = np.empty((len(values), _RUN), np.float32), np.empty(_RUN, np.int32)
    last, blank = np.float32(np.inf), np.float32(np.nan)
    for start in range(0, len(medians), _RUN):
        size = min(_RUN, len(medians) - start)
        for cell in range(size):
            counts[cell] = 0
        for look in range(len(values)):
            run, highest = values[look, start : start + size], ordered[look]
            for cell in range(size):
                counts[cell] += run[cell] == run[cell]
                highest[cell] = run[cell] if run[cell] == run[cell] else last
            for place in range(look):
                kept = ordered[place]
                for cell in range(size):
                    one, other = kept[cell], highest[cell]
                    kept[cell] = one if one < other else other
                    highest[cell] = one if one > other else other
        for cell in range(size):
            count = counts[cell]
            middle = (ordered[(count - 1) // 2, cell] + ordered[count // 2, cell]) / 2
            medians[start + cell] = middle if count else blank
    return medians
