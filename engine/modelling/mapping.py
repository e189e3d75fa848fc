"""Applies a model to every cell of a map."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ...common.errors import InputError, listing
from ...common.inputs import LayerStyle, MapArea, MapOptions, Sources
from ...common.status import STATUS_BAND, Status
from ..kriging.space import Space
from ..predictors.catalogue import Catalogue
from ..predictors.fingerprint import fingerprint
from ..predictors.source import Source
from ..raster import resume
from ..raster.area import Area, common_bounds
from ..raster.cluster import on_cluster
from ..raster.grid import Grid, Window
from ..raster.tiles import Band, Compute, locally, write_raster
from ..runtime import feedback, staging
from .file import load_model, model_bytes
from .model import Model


def map_grid(reference: Grid, sources: list[Source], area: Area, cell_size: float | None) -> Grid:
    extents = [(source.name, source.bounds, source.crs) for source in sources]
    return reference.covering(common_bounds([*area.limits, *extents], reference.crs), cell_size)


def mapped_places(catalogue: Catalogue, sources: list[Source], settings: MapArea, space: Space) -> np.ndarray:
    """A lattice of places over the ground that will be mapped."""
    reference = catalogue.reference(sources)
    area = Area(settings, reference.crs)
    grid = map_grid(reference, sources, area, None)
    coarse = reference.covering(grid.bounds, grid.cell_size * max(math.sqrt(grid.window.size / 1500), 1))
    cells = np.stack(np.meshgrid(np.arange(coarse.width), np.arange(coarse.height)), axis=-1)
    centres = coarse.to_world(cells + 0.5)
    is_mapped = area.inside(coarse, coarse.window) & (area.forest(coarse, coarse.window) == 1)
    for raster in catalogue.rasters[:1]:  # images are often clipped to the forest's outline
        is_mapped &= ~np.isnan(raster.at_points(centres, coarse.crs))
    return space.places(centres[is_mapped] if is_mapped.sum() > 30 else centres.reshape(-1, 2), coarse.crs)


def write_map(path: str, model: Model, catalogue: Catalogue, settings: MapOptions) -> LayerStyle:
    mapper, uncertainty = _Mapper(model, catalogue, settings), settings.uncertainty
    grid, area, target = mapper.grid, mapper.area, model.quantity
    feedback.info(f"Mapping {grid.width:,} × {grid.height:,} cells of {grid.cell_size:.4g} m.")
    if model.validation.get("is_stands"):
        feedback.warn(
            "The model was trained on stands. Its errors and intervals are those of a stand's mean; "
            "a single cell's are larger."
        )
    bands = [Band(target.name, target.unit_label)]
    if uncertainty:
        bands += [Band("lower", target.unit_label), Band("upper", target.unit_label), Band("applicable")]
    bands += [Band(STATUS_BAND)] * area.has_mask
    metadata = {"TARGET": target.name, "UNIT": target.unit, "METHOD": model.method}
    layers = sum(source.layers for source in mapper.sources) + 6 * bool(model.kriged)
    supply, reading = locally(mapper.compute), 0.5 * bool(catalogue.cloud and not settings.scheduler)
    packed = cache(partial(model_bytes, model))
    shared = staging.stage(path).with_name("model.fsmodel")
    if settings.scheduler:
        shared.write_bytes(packed())
        supply = on_cluster(
            settings.scheduler, partial(_open_mapper, str(shared), catalogue.settings, settings)
        )
    else:
        with feedback.step(0, reading):
            mapper.prepare(grid)
    inputs = catalogue.settings, replace(settings, scheduler="")
    supply = resume.resumable(supply, path, lambda: fingerprint(packed(), *inputs))
    with feedback.step(reading, 1, "Mapping"):
        estimate, *others = write_raster(
            path, grid, bands, mapper.compute, layers=layers, metadata=metadata, compress=True, supply=supply
        )
    shared.unlink(missing_ok=True)
    resume.forget(path)
    if uncertainty and others[2].count:
        feedback.info(f"{others[2].mean:.1%} of the mapped cells lie inside the area of applicability.")
    for name, labels in mapper.unseen.items():
        if labels:
            feedback.warn(
                f"No plot had class {listing(sorted(labels))} of “{name}”, so those cells are left blank."
            )
    if not estimate.count:
        raise InputError(
            "No cell could be mapped: each is non-forest or lacks a predictor. "
            "Check the mask and its classes, the area, and the rasters' nodata."
        )
    return LayerStyle(
        target.label, target.unit_label, estimate.round_range, len(bands) if area.has_mask else None
    )


def _open_mapper(model: str, sources: Sources, settings: MapOptions) -> Compute:
    """On another machine, which readies only the tiles that it is given."""
    mapper = _Mapper(load_model(model), Catalogue(sources), settings)

    def compute(window: Window) -> np.ndarray:
        mapper.prepare(mapper.grid.part(window))
        return mapper.compute(window)

    return compute


class _Mapper:
    def __init__(self, model: Model, catalogue: Catalogue, settings: MapOptions) -> None:
        self.model, self.uncertainty = model, settings.uncertainty
        self.sources = catalogue.sources(model.recipes.predictors, settings.band_map)
        reference = catalogue.reference(self.sources)
        cell_size = model.recipes.cell_size
        if cell_size and 0.87 < cell_size / reference.cell_size < 1.15:
            cell_size = None  # resampling for so little would only blur
        self.area = Area(settings.map_area, reference.crs)
        self.grid = map_grid(reference, self.sources, self.area, settings.resolution or cell_size)
        self.unseen: dict[str, set[str]] = {name: set() for name in model.classes}

    def prepare(self, grid: Grid) -> None:
        for source in self.sources:
            source.prepare(grid)

    def compute(self, window: Window) -> np.ndarray:
        inside = self.area.inside(self.grid, window)
        forest = self.area.forest(self.grid, window)
        wanted = inside & (forest == 1)
        bands = np.full((1 + 3 * self.uncertainty + self.area.has_mask, *window.shape), np.nan, np.float32)
        if wanted.any():
            for band, cells in zip(bands, self._predict(window, wanted)):
                band[wanted] = cells
        if self.area.has_mask:
            status = np.where(
                forest == 0, Status.NON_FOREST, np.where(np.isnan(bands[0]), Status.UNOBSERVED, Status.MAPPED)
            )
            bands[-1] = np.where(inside, status, np.nan)
        return bands

    def _predict(self, window: Window, wanted: np.ndarray) -> list[np.ndarray]:
        model, values = self.model, self._values(window, wanted)
        places = model.kriged.space.cell_places(self.grid, window)[wanted] if model.kriged else None
        estimates = model.predict(values, places)
        return (
            [estimates, *model.bounds(estimates, True), model.applies(values)]
            if self.uncertainty
            else [estimates]
        )

    def _values(self, window: Window, wanted: np.ndarray) -> np.ndarray:
        rows = {name: row for row, name in enumerate(self.model.recipes.names)}
        values = np.empty((len(rows), np.count_nonzero(wanted)), np.float32)
        for source in self.sources:
            for index, (predictor, plane) in enumerate(
                zip(source.predictors, source.on_cells(self.grid, window))
            ):
                cells = plane.ravel() if values.shape[1] == plane.size else plane[wanted]
                values[rows[predictor.name]] = (
                    self._positions(source, index, cells) if predictor.is_classes else cells
                )
        return values

    def _positions(self, source: Source, index: int, codes: np.ndarray) -> np.ndarray:
        name = source.predictors[index].name
        positions = np.full_like(codes, np.nan)
        for position, label in enumerate(self.model.classes[name]):
            positions[codes == np.float32(source.class_code(index, label))] = position
        strangers = np.unique(codes[np.isnan(positions) & ~np.isnan(codes)])[:20]
        if len(self.unseen[name]) < 100:
            self.unseen[name].update([source.class_label(index, code) for code in strangers])
        return positions
