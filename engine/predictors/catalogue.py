"""The user's sources, opened: which predictors they offer, and how to get those that a model needs."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ...common.errors import InputError, listing
from ...common.inputs import USUAL_CELL, Candidates, Sources
from .. import geo
from ..imagery.image import Image
from ..inventory.footprints import MIN_STAND_AREA
from ..lidar.names import lidar_predictors
from ..raster.dem import Dem
from ..raster.grid import Grid
from ..raster.polygons import Polygons
from ..raster.reader import BandInfo, Raster
from ..runtime import feedback
from ..tables.reading import read_table
from ..tables.table import Table, find_name
from . import derived, sets
from .angles import AngleSource
from .kinds import series
from .kinds.field import FieldSource
from .kinds.terrain import TerrainSource
from .recipe import Predictor
from .source import BandSource, Source

_LARGEST_DEFAULT_CELL = 25.0  # metres


class Catalogue:
    def __init__(self, sources: Sources) -> None:
        self.settings = sources
        self.image = Image(Raster(sources.image), sources.image_settings) if sources.image else None
        self.dem = Dem(Raster(sources.dem), sources.height_unit) if sources.dem else None
        self.class_rasters = [Raster(source) for source in sources.class_rasters]
        self._others = [*map(Raster, sources.rasters), *self.class_rasters]
        self.polygons = read_table(sources.polygons) if sources.polygons else Table("", pd.DataFrame())
        self.series = series.in_order([Raster(source) for source in sources.series])
        self.cloud = None
        if sources.clouds.point_clouds or sources.clouds.point_cloud_layers:
            from ..lidar.cloud import Cloud  # laspy is loaded only for those who need it

            self.cloud = Cloud(sources.clouds)
        if not (self.rasters or self.polygons or self.cloud):
            raise InputError(
                "There are no predictors. Give at least one of IMAGE, DEM, POINT_CLOUDS, RASTERS or POLYGONS."
            )
        self.bands: dict[str, tuple[Raster, BandInfo]] = {}
        offered = [(self.image.raster, band) for band in self.image.bands] if self.image else []
        offered += [(raster, band) for raster in self._others for band in raster.bands]
        for raster, band in offered:
            if twin := find_name(band.name, self.bands):
                raise InputError(
                    f"Two bands are called “{band.name}”, in “{self.bands[twin][0].name}” and in "
                    f"“{raster.name}”. Predictors are matched by name: leave one out, or rename them "
                    "with Stack rasters."
                )
            self.bands[band.name] = (raster, band)

    @property
    def rasters(self) -> list[Raster]:
        """In the order in which they may set the map's grid: the image, others from fine to coarse, the DEM."""
        others = sorted(
            self._others, key=lambda raster: (raster in self.class_rasters, round(raster.grid.cell_size, 1))
        )
        return [
            *([self.image.raster] if self.image else []),
            *self.series,
            *others,
            *([self.dem.raster] if self.dem else []),
        ]

    def describe(self) -> list[tuple[str, str]]:
        rows = [
            (
                raster.name,
                f"{Path(raster.path).name}; {len(raster.bands)} band{'s' * (len(raster.bands) > 1)}, "
                f"{raster.grid.cell_size:.3g} m, {geo.crs_name(raster.grid.crs)}",
            )
            for raster in self.rasters
        ]
        if self.cloud:
            points = sum(file.header.point_count for file in self.cloud.files)
            rows.append((self.cloud.name, f"{points:,} points, {geo.crs_name(self.cloud.crs)}"))
        return rows + ([(self.polygons.name, f"{len(self.polygons):,} polygons")] if self.polygons else [])

    def candidates(self, settings: Candidates) -> list[Predictor]:
        if bool(self.polygons) != bool(settings.polygon_fields):
            raise InputError(
                "POLYGONS and POLYGON_FIELDS go together: give a layer, and the fields to use from it."
            )
        if not self.image and settings.predictor_set.startswith("paper"):
            raise InputError("This PREDICTOR_SET is computed from an IMAGE. Give one.")
        offered = sets.from_image(self.image, settings) if self.image else []
        offered += sets.from_dem(self.dem, settings) if self.dem else []
        offered += series.series_predictors(self.series)
        if self.cloud:
            as_paper = (
                {"intensity": True, "tree_metrics": True} if settings.predictor_set == "paper_001" else {}
            )
            offered += lidar_predictors(replace(settings.metrics, **as_paper))
        offered += [
            Predictor(band.name, raster.name, "band", band.is_classes or raster in self.class_rasters)
            for raster in self._others
            for band in raster.bands
        ]
        for name in map(self.polygons.find, settings.polygon_fields):
            if find_name(name, self.bands):
                raise InputError(f"“{name}” in “{self.polygons.name}” is also a band's name. Rename it.")
            offered.append(
                Predictor(name, self.polygons.name, "field", not self.polygons.holds_numbers(name))
            )
        by_name: dict[str, Predictor] = {}
        for predictor in offered:
            twin = by_name.setdefault(predictor.name.casefold(), predictor)
            if twin.kind != predictor.kind:
                feedback.info(
                    f"The sources have their own “{predictor.name}”, which is used in place of ours."
                )
                by_name[predictor.name.casefold()] = twin if twin.kind in ("band", "field") else predictor
        if {"northness", "eastness"} <= set(by_name):
            by_name.pop("aspect", None)  # it says no more than they do, and is blank on flats
        classed = pick(settings.categorical, list(by_name.values()), "CATEGORICAL")
        return [replace(item, is_classes=True) if item in classed else item for item in by_name.values()]

    def reference(self, used: Sequence[Source] = ()) -> Grid:
        """The grid that the map follows."""
        grids = [raster.grid for raster in self.rasters]
        needed = [grid for grid in grids if any(grid is getattr(source, "grid", None) for source in used)]
        if self.cloud and not self.image:
            return self.cloud.grid(USUAL_CELL)
        if grids:
            return grids[0] if self.image else (needed or grids)[0]
        crs = self.polygons.required_crs()
        west, _, _, north = bounds = Polygons(self.polygons, crs).bounds
        step = 1e-4 if geo.spatial_reference(crs).IsGeographic() else 1.0
        return Grid(crs, (west, step, 0, north, 0, -step), 1, 1).covering(bounds, USUAL_CELL)

    def _image_for(self, bands: Sequence[Predictor], names: Mapping[str, str]) -> Image | None:
        """The image, even if it was given among the other rasters."""
        if self.image:
            return self.image
        found = (find_name(names[band.name], self.bands) for band in bands if band.recipe)
        name = next(filter(None, found), None)
        return Image(self.bands[name][0], self.settings.image_settings) if name else None

    def sources(self, predictors: Sequence[Predictor], band_map: Mapping[str, str]) -> list[Source]:
        """Sources that give exactly these predictors."""
        underlying = [band for item in predictors for band in derived.bands_under(item)]
        names = renamed([*predictors, *underlying], band_map)
        image = self._image_for(underlying, names)
        by_raster: dict[Raster, list[tuple[BandInfo, Predictor]]] = defaultdict(list)
        by_field: dict[str, Predictor] = {}
        from_image, from_dem, from_cloud, from_series, missing = [], [], [], [], []
        for predictor in predictors:
            name = names[predictor.name]
            band, field = find_name(name, self.bands), find_name(name, self.polygons.fields)
            is_computed = name == predictor.name
            if predictor.kind in derived.KINDS and image and is_computed:
                from_image.append(predictor)
            elif self.cloud and predictor.kind == "lidar" and is_computed:
                from_cloud.append(predictor)
            elif self.series and predictor.kind == "series" and is_computed:
                from_series.append(predictor)
            elif (
                self.dem
                and is_computed
                and (predictor.kind == "terrain" or (name == "elevation" and not (band or field)))
            ):
                from_dem.append(predictor)
            elif field and (predictor.kind == "field" or not band):
                by_field[field] = predictor
            elif image and predictor.kind == "band" and (own := image.match(predictor, name)):
                by_raster[image.raster].append((own, predictor))
            elif band and not (
                image and predictor.recipe.get("role") and self.bands[band][0] is image.raster
            ):
                by_raster[self.bands[band][0]].append((self.bands[band][1], predictor))
            else:
                missing.append(predictor)
        if missing:
            raise self._lacking(missing, names)
        sources = [source for raster, pairs in by_raster.items() for source in band_sources(raster, pairs)]
        if self.dem and from_dem:
            sources.append(TerrainSource(self.dem, from_dem))
        if image and from_image:
            sources.append(derived.DerivedSource(image, from_image, names))
        if self.cloud and from_cloud:
            from .kinds.lidar import LidarSource

            sources.append(LidarSource(self.cloud, from_cloud))
        if from_series:
            sources.append(series.SeriesSource(self.series, from_series))
        if by_field:
            crs = self.reference(sources).crs
            sources.append(FieldSource(self.polygons, list(by_field), list(by_field.values()), crs))
        return sources

    def _lacking(self, missing: Sequence[Predictor], names: Mapping[str, str]) -> InputError:
        kinds = {predictor.kind for predictor in missing}
        advice = "Add the raster or polygons, or pair the names in BAND_MAP."
        if kinds & {"terrain", *derived.KINDS}:
            advice = f"Give the {'DEM' if 'terrain' in kinds else 'IMAGE'} to compute them from."
        elif kinds & {"lidar", "series"}:
            advice = f"Give the {'POINT_CLOUDS' if 'lidar' in kinds else 'SERIES'} to compute them from."
        elif "column" in kinds:
            advice += " If Extract predictors computed them, train again with its RECIPES."
        return InputError(
            f"The model needs {listing((names[item.name] for item in missing), 30)}, which the sources lack. "
            f"They have: {listing([*self.bands, *self.polygons.fields], 40)}. {advice}"
        )


def band_sources(raster: Raster, pairs: Sequence[tuple[BandInfo, Predictor]]) -> list[Source]:
    plain = [pair for pair in pairs if not pair[1].is_angle]
    angles = [AngleSource(BandSource(raster, [band], [item])) for band, item in pairs if item.is_angle]
    return [*([BandSource(raster, *zip(*plain))] if plain else []), *angles]


def pick(names: Sequence[str], predictors: Sequence[Predictor], parameter: str) -> list[Predictor]:
    by_name = {predictor.name: predictor for predictor in predictors}
    if unknown := [name for name in names if not find_name(name, by_name)]:
        raise InputError(
            f"{parameter} names {listing(unknown)}, but the predictors are: {listing(by_name, 40)}."
        )
    return [by_name[find_name(name, by_name) or name] for name in names]


def renamed(predictors: Sequence[Predictor], band_map: Mapping[str, str]) -> dict[str, str]:
    """What each predictor is called in the user's data."""
    paired = pick(list(band_map), predictors, "BAND_MAP")
    theirs = {predictor.name: name for predictor, name in zip(paired, band_map.values())}
    return {predictor.name: theirs.get(predictor.name, predictor.name) for predictor in predictors}


def default_cell_size(pixel: float, plot_area: float) -> float:
    """The pixel, unless plots span many: a model of plot means says little about a single tree crown."""
    pixels_across = math.floor(min(math.sqrt(plot_area), _LARGEST_DEFAULT_CELL) / pixel + 0.05)
    return round(pixel * pixels_across, 9) if pixels_across >= 3 else pixel


def lidar_cell_size(pixel: float, plot_area: float) -> float:
    """Whole pixels with about a plot's area, since LiDAR metrics depend on the area that they describe."""
    side = math.sqrt(plot_area) if plot_area <= MIN_STAND_AREA else USUAL_CELL
    return round(pixel * max(round(side / pixel), 1), 9)
