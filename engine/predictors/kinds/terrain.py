"""Predictors from a DEM. They are computed on its own grid, so that resampling leaves no terraces.

The wetness index is that of Beven and Kirkby (1979), and `trasp` the solar radiation index of Roberts and Cooper (1989).
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ....common.choices import TERRAIN
from ....common.errors import InputError
from ....common.inputs import Candidates
from ...raster.dem import Dem
from ...raster.grid import Window
from ...runtime.fast_maths import bearing
from ...runtime.threads import in_threads
from ..catalogue import Catalogue
from ..conditions import Conditions
from ..kernels.drainage import upslope_area
from ..recipe import Predictor
from ..request import Request
from ..sets import ready_set
from ..source import GriddedSource, Source
from . import Kind

MAX_WETNESS_CELLS = 150_000_000
_MAX_CELLS_FOR_DEFAULT_WETNESS = 20_000_000  # our own choice: beyond it, the index would take most of a run
_COOLEST_ASPECT = math.radians(30)  # north-north-east, where trasp is 0
_MIN_GRADIENT = 0.001  # keeps the wetness index finite on flats
UNITS = {"elevation": "m", "slope": "degrees", "aspect": "degrees"}


def terrain_predictors(names: Sequence[str]) -> list[Predictor]:
    return [Predictor(name, "terrain", "terrain") for name in names]


class TerrainSource(GriddedSource):
    def __init__(self, dem: Dem, predictors: Sequence[Predictor]) -> None:
        super().__init__(dem.name, dem.grid, predictors)
        self.reads = [(dem.raster, dem.raster.bands[:1])]
        self._dem = dem
        self._names = [predictor.name for predictor in predictors]
        self.conditions = Conditions(dem.grid.cell_size)
        self.depends_on_pixel_size = self._names != ["elevation"]
        self._catchments = _catchments(dem) if "twi" in self._names else {}  # before the threads start

    def read(self, window: Window) -> np.ndarray:
        out = np.empty((len(self._names), *window.shape), np.float32)
        if self.depends_on_pixel_size:
            east, north = self._dem.gradient(window)
            steepness = np.sqrt(east * east + north * north)
        if {"northness", "eastness", "aspect_cos", "trasp"} & set(self._names):
            # The downhill direction. It is zero on a flat, where a plain minus would give -0.
            eastness, northness = (
                0 - rise / np.maximum(steepness, np.float32(1e-30)) for rise in (east, north)
            )
        for plane, name in zip(out, self._names):
            if name == "elevation":
                plane[:] = self._dem.heights(window)
            elif name == "slope":
                bearing(steepness.reshape(-1), np.ones(plane.size, np.float32), plane.reshape(-1))
            elif name == "aspect":
                bearing(-east.reshape(-1), -north.reshape(-1), plane.reshape(-1))
            elif name in ("northness", "eastness"):
                plane[:] = northness if name == "northness" else eastness
            elif name == "slope_sin":
                plane[:] = steepness / np.sqrt(1 + steepness * steepness)
            elif name == "aspect_cos":
                plane[:] = (northness + 1) / 2
            elif name == "trasp":
                poleward = np.where(self._dem.is_southern(window), -northness, northness)
                plane[:] = (
                    1 - poleward * math.cos(_COOLEST_ASPECT) - eastness * math.sin(_COOLEST_ASPECT)
                ) / 2
            else:
                plane[:] = np.nan
                for site, catchment in self._catchments.items():
                    if (inside := window.overlap(site)).size:
                        plane[inside.within(window)[1:]] = catchment[inside.within(site.grown(1))[1:]]
                np.log(plane / np.maximum(steepness, np.float32(_MIN_GRADIENT)), out=plane)
        return out


def wetness_cells(dem: Dem) -> int:
    """That the wetness index would hold in memory."""
    return sum(site.size for site in dem.sites)


def _catchments(dem: Dem) -> dict[Window, np.ndarray]:
    if (cells := wetness_cells(dem)) > MAX_WETNESS_CELLS:
        raise InputError(
            f"The wetness index needs the whole DEM in memory, and “{dem.name}” has {cells:,} "
            f"cells; the limit is {MAX_WETNESS_CELLS:,}. Clip or coarsen it, or leave twi out."
        )
    return {site: _catchment(dem, site) for site in dem.sites}


def _catchment(dem: Dem, site: Window) -> np.ndarray:
    """Upslope area per metre of contour, with a border of one cell."""
    whole = site.grown(1)
    heights = np.empty(whole.shape, np.float32)
    strips = whole.tiles(whole.width, 256)
    for values, strip in zip(in_threads(dem.heights, strips, report=False), strips):
        heights[strip.within(whole)[1:]] = values
    widths, depths = dem.cell_sizes(whole)
    areas = upslope_area(heights, widths, depths)
    areas /= np.sqrt(widths * depths).astype(np.float32)[:, None]
    return areas


def _offer(catalogue: Catalogue, settings: Candidates) -> list[Predictor]:
    if not catalogue.dem:
        return []
    chosen = ready_set(settings, catalogue.image)
    names = chosen.terrain.split()
    if chosen.is_automatic and wetness_cells(catalogue.dem) > _MAX_CELLS_FOR_DEFAULT_WETNESS:
        names.remove("twi")
    for name in settings.terrain:
        names += ["northness", "eastness"] if name == "aspect" else [name]
    return terrain_predictors(names)


def _is_sound(predictor: Predictor) -> bool:
    return predictor.name in TERRAIN and not predictor.recipe


def _can_give(request: Request, predictor: Predictor) -> bool:
    is_terrain = predictor.kind == "terrain" or predictor.name == "elevation"
    return is_terrain and request.catalogue.dem is not None and not request.is_renamed(predictor)


def _open(request: Request, predictors: list[Predictor]) -> list[Source]:
    if (dem := request.catalogue.dem) is None:
        return []
    if [predictor.name for predictor in predictors] != ["elevation"]:
        raster = request.at_trained_pixel(dem.raster, predictors)
        if raster is not dem.raster:
            dem = Dem(raster, request.catalogue.settings.height_unit)
    return [TerrainSource(dem, predictors)]


KIND = Kind(_offer, _is_sound, _can_give, _open, "DEM")
