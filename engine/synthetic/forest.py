"""The synthetic forest. Any part of it can be computed alone, so it can have any size."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..geo import spatial_reference, wkt_of
from ..raster.grid import Grid, Window

# Reflectance of bare ground and of closed canopy, in Sentinel-2's bands.
SPECTRA = {
    "blue": (0.080, 0.020),
    "green": (0.110, 0.042),
    "red": (0.135, 0.020),
    "rededge1": (0.170, 0.068),
    "rededge2": (0.200, 0.210),
    "rededge3": (0.215, 0.265),
    "nir": (0.230, 0.290),
    "nir2": (0.240, 0.300),
    "swir1": (0.300, 0.115),
    "swir2": (0.220, 0.048),
}
FOREST, MEADOW = 1, 2
PIXEL, DEM_PIXEL = 10.0, 30.0
WEST, NORTH = 500_000.0, 5_200_000.0
STAND_PIXELS = 24
_WAVES = 48
_MEADOW_SHARE = 0.08
_MEAN_ELEVATION, _ELEVATION_SD = 900, 130  # m
_MAX_VOLUME, _GROWTH_RATE, _GROWTH_SHAPE = 430, 0.028, 2.2  # a Chapman-Richards curve of m³/ha by age
_SATURATION_VOLUME = 190  # m³/ha, at which the canopy is 63% closed
_CLOUD_THRESHOLD = 2.2  # standard deviations of the cloud field
# Each smooth field's shortest and longest wavelength in metres.
_FIELDS = {
    "relief": (500, 7000),
    "site": (400, 3000),
    "gaps": (50, 250),
    "hidden": (900, 3000),
    "species": (300, 2000),
    "cloud": (500, 2500),
}


@dataclass(frozen=True)
class Forest:
    size: int = 600  # pixels along a side
    seed: int = 0

    def _grid(self, pixel: float) -> Grid:
        cells = int(np.ceil(self.size * PIXEL / pixel))
        return Grid(
            wkt_of(spatial_reference("EPSG:32633")), (WEST, pixel, 0.0, NORTH, 0.0, -pixel), cells, cells
        )

    @cached_property
    def grid(self) -> Grid:
        return self._grid(PIXEL)

    @cached_property
    def dem_grid(self) -> Grid:
        return self._grid(DEM_PIXEL)

    def _field(self, name: str, window: Window, pixel: float = PIXEL) -> np.ndarray:
        """A smooth random surface with mean 0 and variance 1: a sum of waves."""
        rng = np.random.default_rng([self.seed, list(_FIELDS).index(name)])
        lengths = np.geomspace(*_FIELDS[name], _WAVES)
        heading, phase = rng.uniform(0, 2 * np.pi, (2, _WAVES))
        amplitudes = lengths ** (1.0 if name == "relief" else 0.3)
        x = (np.arange(window.width) + window.col + 0.5) * pixel
        y = (np.arange(window.height) + window.row + 0.5) * pixel
        across = np.exp(1j * (np.outer(2 * np.pi * np.cos(heading) / lengths, x) + phase[:, None]))
        down = np.exp(1j * np.outer(y, 2 * np.pi * np.sin(heading) / lengths)) * amplitudes
        return (down @ across).real / np.sqrt(amplitudes @ amplitudes / 2)

    def uniform(self, stream: int, cols: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Random numbers from 0 to 1 that depend only on the place: a hash with SplitMix64's constants."""
        salt = np.random.default_rng([self.seed, 100 + stream]).integers(1 << 62)
        state = (rows.astype(np.int64) * (1 << 31) + cols.astype(np.int64) + salt).view(np.uint64)
        state = state * np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        return (state >> np.uint64(40)).astype(np.float32) / np.float32(1 << 24)

    @staticmethod
    def border_offset(along: np.ndarray) -> np.ndarray:
        """How far, in pixels, stand borders stray from a square lattice."""
        return 7 * np.sin(along / 17) + 3 * np.sin(along / 6.3)

    def stand_age(self, cols: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """By a stand's place in the lattice. Age 0 is a meadow."""
        age = np.round(4 + 125 * self.uniform(0, cols, rows) ** 1.4)
        return np.where(self.uniform(1, cols, rows) < _MEADOW_SHARE, 0, age)

    def places(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        return np.arange(window.width)[None] + window.col, np.arange(window.height)[:, None] + window.row

    def age(self, window: Window) -> np.ndarray:
        cols, rows = self.places(window)
        across = cols + 0.5 + self.border_offset(rows + 0.5)
        return self.stand_age(
            across // STAND_PIXELS, (rows + 0.5 + self.border_offset(across)) // STAND_PIXELS
        )

    def elevation(self, window: Window, pixel: float = DEM_PIXEL) -> np.ndarray:
        return _MEAN_ELEVATION + _ELEVATION_SD * self._field("relief", window, pixel)

    def _visible_volume(self, window: Window) -> np.ndarray:
        site = 0.16 * self._field("site", window) + 0.12 * self._field("gaps", window)
        return _MAX_VOLUME * (1 - np.exp(-_GROWTH_RATE * self.age(window))) ** _GROWTH_SHAPE * np.exp(site)

    def volume(self, window: Window) -> np.ndarray:
        """The truth, in m³/ha. Part of it shows only in the terrain, and part in no source at all."""
        unseen = -0.001 * (self.elevation(window, PIXEL) - _MEAN_ELEVATION) + 0.1 * self._field(
            "hidden", window
        )
        return self._visible_volume(window) * np.exp(unseen)

    def image(self, window: Window) -> np.ndarray:
        """Reflectance that saturates with volume, with noise, and with gaps where clouds were masked."""
        closure = (1 - np.exp(-self._visible_volume(window) / _SATURATION_VOLUME)).astype(np.float32)
        tint = (0.06 * self._field("species", window)).astype(np.float32)
        places = self.places(window)
        bands = np.empty((len(SPECTRA), *window.shape), np.float32)
        shadow = (self.uniform(2, *places) - 0.5) * closure * 0.25
        for index, (ground, canopy) in enumerate(SPECTRA.values()):
            noise = (self.uniform(3 + index, *places) - 0.5) * 0.12
            bands[index] = (ground + closure * (canopy * (1 + tint) - ground)) * (1 + noise + shadow)
        bands[:, self._field("cloud", window) > _CLOUD_THRESHOLD] = np.nan
        return bands
