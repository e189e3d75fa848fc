"""Applies a model to every cell of a map."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from ..common.errors import InputError, listing
from ..common.inputs import MAPPED, NON_FOREST, UNOBSERVED, Look, MapArea
from . import feedback
from .models.model import Model
from .predictors.catalogue import Catalogue
from .predictors.source import Source
from .raster.area import Area, common_bounds
from .raster.grid import Grid, Window
from .raster.tiles import Band, Statistics, write_raster


def map_grid(reference: Grid, sources: list[Source], area: Area, cell_size: float | None) -> Grid:
    extents = [(source.name, source.bounds, source.crs) for source in sources]
    return reference.covering(common_bounds([*area.limits, *extents], reference.crs), cell_size)


def write_map(
    path: str,
    model: Model,
    catalogue: Catalogue,
    band_map: Mapping[str, str],
    settings: MapArea,
    resolution: float | None = None,
) -> Look:
    sources = catalogue.sources(model.recipes.predictors, band_map)
    reference = catalogue.reference(sources)
    cell_size = model.recipes.cell_size
    if cell_size and 0.87 < cell_size / reference.cell_size < 1.15:
        cell_size = None  # resampling for so little would only blur
    area = Area(settings, reference.crs)
    grid = map_grid(reference, sources, area, resolution or cell_size)
    feedback.info(f"Mapping {grid.width:,} × {grid.height:,} cells of {grid.cell_size:.4g} m.")
    mapper = _Mapper(model, sources, area, grid)
    target = model.target
    bands = [Band(target.name, target.unit_label), *[Band("status")] * area.has_mask]
    metadata = {"TARGET": target.name, "UNIT": target.unit, "METHOD": model.method}
    estimate = write_raster(
        path,
        grid,
        bands,
        mapper.compute,
        layers=sum(source.layers for source in sources),
        metadata=metadata,
        compress=True,
    )[0]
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
    return Look(
        target.label, target.unit_label, _round_range(estimate), len(bands) if area.has_mask else None
    )


def _round_range(band: Statistics) -> tuple[float, float]:
    """Round ends for the colour ramp, which a few extreme cells do not stretch."""
    low, high = band.low, min(band.high, band.mean + 5 * band.deviation)
    step = 10 ** math.floor(math.log10((high - low) / 3 if high > low else 1))
    return math.floor(low / step) * step, (math.floor(high / step) + 1) * step


class _Mapper:
    def __init__(self, model: Model, sources: list[Source], area: Area, grid: Grid) -> None:
        self.model, self.sources, self.area, self.grid = model, sources, area, grid
        self.unseen: dict[str, set[str]] = {name: set() for name in model.classes}

    def compute(self, window: Window) -> np.ndarray:
        inside = self.area.inside(self.grid, window)
        forest = self.area.forest(self.grid, window)
        wanted = inside & (forest == 1)
        estimate = np.full(window.shape, np.nan, np.float32)
        if wanted.any():
            estimate[wanted] = self.model.predict(self._values(window, wanted))
        if not self.area.has_mask:
            return estimate[None]
        status = np.where(forest == 0, NON_FOREST, np.where(np.isnan(estimate), UNOBSERVED, MAPPED))
        return np.stack([estimate, np.where(inside, status, np.nan)])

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
