"""Which ground to map: the area of interest and the forest mask."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ...common.errors import InputError, listing
from ...common.inputs import Extent, MapArea
from ...common.status import STATUS_BAND, Status
from .. import geo
from ..tables.reading import read_table
from .geotiff import Band
from .grid import Grid, Window
from .polygons import Polygons
from .reader import Raster
from .warp import warp


def common_bounds(named: Sequence[tuple[str, geo.Bounds, str]], crs: str) -> geo.Bounds:
    """The ground shared by extents, each given with a name and its own CRS."""
    boxes = np.array([geo.transform_bounds(bounds, own_crs, crs) for _, bounds, own_crs in named])
    # A whole-world raster has no meaningful bounds in a local CRS, so judge from the first extent's side.
    _, first_bounds, first_crs = named[0]
    for box, (_, bounds, own_crs) in zip(boxes[1:], named[1:]):
        shared = _intersection([bounds, geo.transform_bounds(first_bounds, first_crs, own_crs)])
        if shared:
            box[:] = geo.transform_bounds(shared, own_crs, crs)
    common = _intersection(boxes)
    if common is None:
        extents = "\n".join(f"{name}: {geo.describe_bounds(bounds, own)}" for name, bounds, own in named)
        raise InputError(f"These have no ground in common. Check their CRSs and extents.\n{extents}")
    return common


def _intersection(boxes: Sequence[geo.Bounds] | np.ndarray) -> geo.Bounds | None:
    west, south, _, _ = np.max(boxes, axis=0).tolist()
    _, _, east, north = np.min(boxes, axis=0).tolist()
    return (west, south, east, north) if west < east and south < north else None


def extent_limit(extent: Extent | None, crs: str) -> list[tuple[str, geo.Bounds, str]]:
    """For `common_bounds`. An extent without a CRS is in the output's."""
    return [("The extent", extent.bounds, extent.crs or crs)] if extent else []


class Ground(NamedTuple):
    """What an `Area` says of a window's cells."""

    is_inside: np.ndarray  # the area of interest
    forest: np.ndarray  # as from `Area.forest`

    @property
    def is_wanted(self) -> np.ndarray:
        """The cells that need an estimate."""
        return self.is_inside & (self.forest > 0)


class Area:
    """`limits` are the extents that bound the map, for `common_bounds`."""

    def __init__(self, settings: MapArea, crs: str) -> None:
        self.limits = extent_limit(settings.extent, crs)
        self._outline = self._forest = self._cover = None
        if settings.area:
            self._outline = Polygons(read_table(settings.area), crs)
            self.limits.append(("The area of interest", self._outline.bounds, crs))
        if settings.mask_polygons:
            self._forest = Polygons(read_table(settings.mask_polygons), crs)
        if settings.mask_raster:
            self._cover = Raster(settings.mask_raster)
        elif settings.mask_classes:
            raise InputError("Forest classes (MASK_CLASSES) need a land-cover raster (MASK_RASTER).")
        try:
            self._classes = [float(code) for code in settings.mask_classes]
        except ValueError:
            raise InputError(
                f"Forest classes (MASK_CLASSES) are the raster's numbers, not {listing(settings.mask_classes)}."
            ) from None

    @property
    def has_mask(self) -> bool:
        return bool(self._forest or self._cover)

    def ground(self, grid: Grid, window: Window) -> Ground:
        return Ground(self.inside(grid, window), self.forest(grid, window))

    def is_forest_at(self, points: np.ndarray, crs: str) -> np.ndarray:
        """Whether points, in the area's own CRS, lie inside it and in forest."""
        is_forest = np.ones(len(points), bool)
        if self._cover:
            codes = self._cover.at_points(points, crs)
            is_forest = np.isin(codes, self._classes) if self._classes else np.nan_to_num(codes) != 0
        for polygons in filter(None, [self._outline, self._forest]):
            is_forest[is_forest] = [bool(polygons.holding(x, y)) for x, y in points[is_forest].tolist()]
        return is_forest

    def bands(self, grid: Grid) -> list[Band]:
        """A map's last bands, which tell totals what ground counts. The very last is the status."""
        return [Band(STATUS_BAND)]

    def planes(self, ground: Ground, status: np.ndarray) -> list[np.ndarray]:
        """Those bands' values, given the `Status` of each wanted cell."""
        plane = np.full(ground.forest.shape, Status.UNOBSERVED, np.float32)
        plane[ground.is_wanted] = status
        plane[ground.forest == 0] = Status.NON_FOREST
        plane[~ground.is_inside] = np.nan
        return [plane]

    def inside(self, grid: Grid, window: Window) -> np.ndarray:
        return self._outline.burn(grid, window) >= 0 if self._outline else np.ones(window.shape, bool)

    def forest(self, grid: Grid, window: Window) -> np.ndarray:
        """1 for forest, 0 for other land, NaN where the mask does not say."""
        forest = np.ones(window.shape, np.float32)
        if self._cover:
            forest = warp(
                partial(self._read_forest, self._cover), self._cover.grid, np.array([True]), grid, window
            )[0]
        if self._forest:
            forest[self._forest.burn(grid, window) < 0] = 0
        return forest

    def _read_forest(self, cover: Raster, window: Window) -> np.ndarray:
        codes = cover.read(window, cover.bands[:1])
        if self._classes:
            return np.where(np.isnan(codes), codes, np.isin(codes, self._classes))
        # A plain mask often marks other land as nodata; only what lies beyond it is unknown.
        forest = np.full_like(codes, np.nan)
        inside = window.overlap(cover.grid.window).within(window)
        forest[inside] = np.nan_to_num(codes[inside]) != 0
        return forest
