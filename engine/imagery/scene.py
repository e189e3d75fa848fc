"""A product as reflectance on one grid, masked and corrected.

Haze is removed by dark-object subtraction (Chavez 1988), and shading by the C correction (Teillet et al. 1982).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...common.errors import InputError
from ...common.inputs import RasterInput
from ..raster.area import common_bounds
from ..raster.dem import Dem
from ..raster.grid import Grid, Window
from ..raster.reader import Raster
from ..raster.sampling import sample_cells
from ..raster.warp import warp
from ..runtime import feedback
from ..runtime.threads import in_threads
from .product import Obscured, Product

_MIN_LIGHT = 0.1  # cosine of incidence; below it a slope is lit by the sky alone
_DARK_ONE_IN, _DARK_REFLECTANCE = 10_000, 0.01  # DOS1: the darkest 0.01% of each band is taken to reflect 1%
_MIN_CELLS, _MIN_LIGHT_DEVIATION = 10, 1e-4  # for a regression on the light


class Flags:
    """A product's quality raster."""

    def __init__(self, path: str) -> None:
        self._raster = Raster(RasterInput(path, nodata_ignored=[1, 2, 3]), guesses_fill=False)

    def where(self, rule: Callable[[np.ndarray], np.ndarray]) -> Obscured:
        """A mask from a rule on its integer bands. It also holds all that lies beyond the raster."""
        raster = self._raster

        def read(window: Window) -> np.ndarray:
            values = raster.read(window, raster.bands)
            is_obscured = rule(np.nan_to_num(values).astype(np.int32)) | np.isnan(values)
            return is_obscured.any(axis=0, keepdims=True).astype(np.float32)

        return lambda grid, window: warp(read, raster.grid, np.array([True]), grid, window)[0] != 0


class Scene:
    def __init__(self, product: Product, roles: Sequence[str], is_masked: bool) -> None:
        self.product, self._roles = product, roles
        self._bands = []
        for role in roles:
            own = product.bands[role]
            raster = Raster(RasterInput(own.path), guesses_fill=False)
            fill_and_saturated = np.array([[0, 0], [own.saturated, own.saturated]], np.float32)
            blanks = np.vstack([raster.bands[0].blanks, fill_and_saturated])
            band = replace(raster.bands[0], scale=own.scale, offset=own.offset, blanks=blanks)
            self._bands.append((raster, band))
        self._on_grid: dict[Grid, list[int]] = {}  # bands of one resolution are resampled together
        for index, (raster, _) in enumerate(self._bands):
            self._on_grid.setdefault(raster.grid, []).append(index)
        self.grid = min(self._on_grid, key=lambda grid: grid.cell_size)
        self.name, self.crs, self.bounds = product.name, self.grid.crs, self.grid.bounds
        self.acquisition = product.acquisition
        self._masks = list(filter(None, [product.saturated, product.obscured if is_masked else None]))
        if is_masked and not product.obscured:
            feedback.warn(f"“{product.name}” has no quality band, so its clouds and shadows are not masked.")
        self._haze = np.zeros((len(roles), 1, 1), np.float32)
        self._dem: Dem | None = None
        self._diffuse: dict[int, float] = {}

    def on_cells(self, grid: Grid, window: Window) -> np.ndarray:
        return warp(self.read, self.grid, np.zeros(len(self._bands), bool), grid, window)

    def read(self, window: Window) -> np.ndarray:
        obscured = np.zeros(window.shape, bool)
        for mask in self._masks:
            obscured |= mask(self.grid, window)
        if obscured.all():
            return np.full((len(self._bands), *window.shape), np.nan, np.float32)
        values = np.empty((len(self._bands), *window.shape), np.float32)
        for grid, indices in self._on_grid.items():
            read = partial(self._read_bands, indices)
            values[indices] = warp(read, grid, np.zeros(len(indices), bool), self.grid, window)
        values -= self._haze
        if self._dem:
            light, level = self._light(self._dem, window), math.cos(math.radians(self._sun()[0]))
            for band, diffuse in self._diffuse.items():
                values[band] *= (level + diffuse) / (np.maximum(light, _MIN_LIGHT) + diffuse)
            obscured = obscured | np.isnan(light)
        np.copyto(values, np.nan, where=obscured | np.isnan(values).any(axis=0))
        return values

    def _read_bands(self, indices: list[int], window: Window) -> np.ndarray:
        bands = (self._bands[index] for index in indices)
        return np.concatenate([raster.read(window, [band]) for raster, band in bands])

    def subtract_dark_objects(self) -> None:
        if self.product.level != "toa":
            raise InputError(f"“{self.name}” is surface reflectance already. Switch DARK_OBJECT off.")
        keep = self.grid.window.size // _DARK_ONE_IN + 1

        def darkest(values: np.ndarray) -> np.ndarray:
            return values if values.shape[1] <= keep else np.partition(values, keep, axis=1)[:, :keep].copy()

        def of_tile(window: Window) -> tuple[np.ndarray, int]:
            values = self.read(window).reshape(len(self._bands), -1)
            values = values[:, ~np.isnan(values[0])]
            return darkest(values), values.shape[1]

        dark, count = np.empty((len(self._bands), 0), np.float32), 0
        for values, valid in in_threads(of_tile, self.grid.window.tiles(1024, 256), report=False):
            dark, count = darkest(np.hstack([dark, values])), count + valid
        if count:
            self._haze[:, 0, 0] = (
                np.sort(dark, axis=1)[:, math.ceil(count / _DARK_ONE_IN) - 1] - _DARK_REFLECTANCE
            )
            feedback.info(
                f"Haze removed from “{self.name}”: {self._by_band(dict(enumerate(self._haze.ravel())))}."
            )

    def correct_for_terrain(self, dem: Dem) -> None:
        """The C correction: each band is regressed on the light that slopes receive, and levelled by that line."""
        extents = [(self.name, self.bounds, self.crs), (dem.name, dem.grid.bounds, dem.grid.crs)]
        self.bounds = common_bounds(extents, self.crs)
        shared = self.grid.window_over(self.bounds).overlap(self.grid.window)

        def read(window: Window) -> np.ndarray:
            return np.concatenate([self._light(dem, window)[None], self.read(window)])

        cells = sample_cells(read, shared, [shared], len(self._bands) + 1, self.name)
        light, *bands = cells[:, ~np.isnan(cells).any(axis=0) & (cells[0] > _MIN_LIGHT)].astype(float)
        if len(light) > _MIN_CELLS and light.std() > _MIN_LIGHT_DEVIATION:
            for index, band in enumerate(bands):
                slope, intercept = np.polyfit(light, band, 1)
                if slope > 0:  # otherwise shading does not show in this band
                    self._diffuse[index] = max(float(intercept / slope), 0.0)
        self._dem = dem
        feedback.info(f"C of “{self.name}”: {self._by_band(self._diffuse) or 'no band shows shading'}.")

    def _by_band(self, values: dict[int, float]) -> str:
        return ", ".join(f"{self._roles[index]} {value:.3f}" for index, value in values.items())

    def _sun(self) -> tuple[float, float]:
        if not self.product.sun:
            raise InputError(
                f"“{self.name}” lacks MTD_TL.xml, which has the sun's position. Use the whole product."
            )
        return self.product.sun

    def _light(self, dem: Dem, window: Window) -> np.ndarray:
        """The cosine of the angle between the sun and the slope's normal."""
        zenith, azimuth = map(math.radians, self._sun())
        east, north = warp(dem.gradient, dem.grid, np.zeros(2, bool), self.grid, window)
        towards_sun = east * math.sin(azimuth) + north * math.cos(azimuth)
        return (math.cos(zenith) - math.sin(zenith) * towards_sun) / np.sqrt(1 + east**2 + north**2)
