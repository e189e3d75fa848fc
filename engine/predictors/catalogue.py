"""The user's sources, opened: which predictors they offer, and how to get those that a model needs."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from ...common.errors import InputError, listing
from ...common.inputs import Candidates, Sources
from .. import geo
from ..field.reading import read_table
from ..field.table import Table, find_name
from ..raster.grid import Grid
from ..raster.polygons import Polygons
from ..raster.reader import BandInfo, Raster
from .fields import FieldSource
from .recipe import Predictor
from .source import BandSource, Source

_LARGEST_DEFAULT_CELL = 25.0  # metres
_POLYGON_CELL = 20.0


class Catalogue:
    def __init__(self, sources: Sources) -> None:
        self.image = Raster(sources.image) if sources.image else None
        self.dem = Raster(sources.dem) if sources.dem else None
        self.class_rasters = [Raster(source) for source in sources.class_rasters]
        others = [Raster(source) for source in sources.rasters]
        self.rasters = [*filter(None, [self.image]), *others, *self.class_rasters]
        self.polygons = read_table(sources.polygons) if sources.polygons else Table("", pd.DataFrame())
        if not (self.rasters or self.dem or self.polygons):
            raise InputError("There are no predictors. Give at least one of IMAGE, DEM, RASTERS or POLYGONS.")
        self.bands: dict[str, tuple[Raster, BandInfo]] = {}
        for raster in self.rasters:
            for band in raster.bands:
                if twin := find_name(band.name, self.bands):
                    raise InputError(
                        f"Two bands are called “{band.name}”, in “{self.bands[twin][0].name}” and in "
                        f"“{raster.name}”. Predictors are matched by name: leave one out, or rename them "
                        "with Stack rasters."
                    )
                self.bands[band.name] = (raster, band)
        if self.dem and not find_name("elevation", self.bands):
            self.bands["elevation"] = (self.dem, self.dem.bands[0])

    def describe(self) -> list[tuple[str, str]]:
        rows = [
            (
                raster.name,
                f"{Path(raster.path).name}; {len(raster.bands)} band{'s' * (len(raster.bands) > 1)}, "
                f"{raster.grid.cell_size:.3g} m, {geo.crs_name(raster.grid.crs)}",
            )
            for raster in filter(None, [*self.rasters, self.dem])
        ]
        return rows + ([(self.polygons.name, f"{len(self.polygons):,} polygons")] if self.polygons else [])

    def candidates(self, settings: Candidates) -> list[Predictor]:
        def is_classed(name: str) -> bool:
            return any(find_name(wanted, [name]) for wanted in settings.categorical)

        predictors = []
        for name, (raster, band) in self.bands.items():
            group = "spectral" if raster is self.image else "terrain" if raster is self.dem else raster.name
            is_classes = band.is_classes or raster in self.class_rasters or is_classed(name)
            predictors.append(Predictor(name, group, "band", is_classes))
        if bool(self.polygons) != bool(settings.polygon_fields):
            raise InputError(
                "POLYGONS and POLYGON_FIELDS go together: give a layer, and the fields to use from it."
            )
        for wanted in settings.polygon_fields:
            name = self.polygons.find(wanted)
            if find_name(name, [predictor.name for predictor in predictors]):
                raise InputError(
                    f"“{name}” in “{self.polygons.name}” is also another predictor's name. Rename it."
                )
            is_classes = is_classed(name) or not self.polygons.holds_numbers(name)
            predictors.append(Predictor(name, self.polygons.name, "field", is_classes))
        pick(settings.categorical, predictors, "CATEGORICAL")
        return predictors

    def reference(self, used: Sequence[Source] = ()) -> Grid:
        """The grid that the map follows: the image's, or else the finest raster's, with the DEM and classes last."""
        rasters = list(filter(None, [*self.rasters, self.dem]))
        grids = [getattr(source, "grid", None) for source in used]
        rasters = [raster for raster in rasters if raster.grid in grids] or rasters
        if rasters:
            return min(
                rasters,
                key=lambda raster: (
                    raster is not self.image,
                    raster is self.dem or raster in self.class_rasters,
                    round(raster.grid.cell_size, 1),
                ),
            ).grid
        crs = self.polygons.required_crs()
        west, _, _, north = bounds = Polygons(self.polygons, crs).bounds
        step = 1e-4 if geo.spatial_reference(crs).IsGeographic() else 1.0
        return Grid(crs, (west, step, 0, north, 0, -step), 1, 1).covering(bounds, _POLYGON_CELL)

    def sources(self, predictors: Sequence[Predictor], band_map: Mapping[str, str]) -> list[Source]:
        """Sources that give exactly these predictors."""
        fields = self.polygons.fields
        by_raster: dict[Raster, list[tuple[BandInfo, Predictor]]] = defaultdict(list)
        by_field: dict[str, Predictor] = {}
        missing = []
        for predictor, name in zip(predictors, renamed(predictors, band_map)):
            band, field = find_name(name, self.bands), find_name(name, fields)
            if field and (predictor.kind == "field" or not band):
                by_field[field] = predictor
            elif band:
                by_raster[self.bands[band][0]].append((self.bands[band][1], predictor))
            else:
                missing.append(name)
        if missing:
            raise InputError(
                f"The model needs {listing(missing, 30)}, which the sources lack. They have: "
                f"{listing([*self.bands, *fields], 40)}. Add the raster or polygons, or pair the names in BAND_MAP."
            )
        sources: list[Source] = [BandSource(raster, *zip(*pairs)) for raster, pairs in by_raster.items()]
        if by_field:
            crs = self.reference(sources).crs
            sources.append(FieldSource(self.polygons, list(by_field), list(by_field.values()), crs))
        return sources


def pick(names: Sequence[str], predictors: Sequence[Predictor], parameter: str) -> list[Predictor]:
    by_name = {predictor.name: predictor for predictor in predictors}
    if unknown := [name for name in names if not find_name(name, by_name)]:
        raise InputError(
            f"{parameter} names {listing(unknown)}, but the predictors are: {listing(by_name, 40)}."
        )
    return [by_name[find_name(name, by_name) or name] for name in names]


def renamed(predictors: Sequence[Predictor], band_map: Mapping[str, str]) -> list[str]:
    """What each predictor is called in the user's data."""
    paired = pick(list(band_map), predictors, "BAND_MAP")
    theirs = {predictor.name: name for predictor, name in zip(paired, band_map.values())}
    return [theirs.get(predictor.name, predictor.name) for predictor in predictors]


def default_cell_size(pixel: float, plot_area: float) -> float:
    """The pixel, unless plots span many: a model of plot means says little about a single tree crown."""
    pixels_across = math.floor(min(math.sqrt(plot_area), _LARGEST_DEFAULT_CELL) / pixel + 0.05)
    return round(pixel * pixels_across, 9) if pixels_across >= 3 else pixel
