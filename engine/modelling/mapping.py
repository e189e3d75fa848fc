"""Applies a model to every cell of a map."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cache, partial

import numpy as np

from ...common.errors import InputError
from ...common.inputs import LayerStyle, MapArea, MapOptions, Sources
from ...common.status import Status
from ..kriging.space import Space
from ..predictors.catalogue import Catalogue
from ..predictors.conditions import SAME_SIZE
from ..predictors.fingerprint import fingerprint
from ..predictors.stack import PredictorStack, Slot
from ..raster.area import Area, common_bounds
from ..raster.cluster import Cluster
from ..raster.geotiff import Band
from ..raster.grid import Grid, Window
from ..raster.tiles import write_raster
from ..raster.work import Work
from ..runtime import feedback, staging
from .file import load_model, model_bytes
from .model import Model

_PLACES = 1500  # about how many stand for the map when folds are planned
_MIN_PLACES = 30
_KRIGING_LAYERS = 6  # a cell's place, as three doubles
_MAX_UNSEEN = 20  # classes named for one tile


def check_area(settings: MapArea, crs: str) -> None:
    """A bad mask should not wait until after training."""
    Area(settings, crs)


def map_grid(reference: Grid, stack: PredictorStack, area: Area, cell_size: float | None) -> Grid:
    extents = [(source.name, source.bounds, source.crs) for source in stack.sources]
    return reference.covering(common_bounds([*area.limits, *extents], reference.crs), cell_size)


def mapped_places(catalogue: Catalogue, stack: PredictorStack, settings: MapArea, space: Space) -> np.ndarray:
    """A lattice of places over the ground that will be mapped."""
    reference = catalogue.reference(stack.sources)
    area = Area(settings, reference.crs)
    grid = map_grid(reference, stack, area, None)
    coarse = reference.covering(grid.bounds, grid.cell_size * max(math.sqrt(grid.window.size / _PLACES), 1))
    cells = np.stack(np.meshgrid(np.arange(coarse.width), np.arange(coarse.height)), axis=-1)
    centres = coarse.to_world(cells + 0.5)
    is_mapped = area.ground(coarse, coarse.window).is_wanted
    if catalogue.rasters:  # images are often clipped to the forest's outline
        is_mapped &= ~np.isnan(catalogue.rasters[0].at_points(centres, coarse.crs))
    places = centres[is_mapped] if is_mapped.sum() > _MIN_PLACES else centres.reshape(-1, 2)
    return space.places(places, coarse.crs)


def write_map(path: str, model: Model, catalogue: Catalogue, settings: MapOptions) -> LayerStyle:
    mapper = _Mapper(model, catalogue, settings)
    grid, quantity = mapper.grid, model.quantity
    feedback.info(f"Mapping {grid.width:,} × {grid.height:,} cells of {grid.cell_size:.4g} m.")
    if model.validation.get("is_stands"):
        feedback.warn(
            "The model was trained on stands. Its errors and intervals are those of a stand's mean; "
            "a single cell's are larger."
        )
    packed = cache(partial(model_bytes, model))
    for_workers = staging.stage(path).with_name("model.fsmodel")
    cluster = None
    if settings.scheduler:
        for_workers.write_bytes(packed())
        cluster = Cluster(
            settings.scheduler, partial(_open_work, str(for_workers), catalogue.settings, settings)
        )
    with feedback.step(0, 1, "Mapping"):
        statistics = write_raster(
            path,
            grid,
            mapper.bands,
            mapper.work(),
            layers=mapper.stack.layers + (_KRIGING_LAYERS if model.kriged else 0),
            metadata={"TARGET": quantity.name, "UNIT": quantity.unit, "METHOD": model.method},
            compress=True,
            cluster=cluster,
            fingerprint=lambda: fingerprint(packed(), catalogue.settings, replace(settings, scheduler="")),
        )
    for_workers.unlink(missing_ok=True)
    estimate, *others = statistics
    if not estimate.count:
        raise InputError(
            "No cell could be mapped: each is non-forest or lacks a predictor. "
            "Check the mask and its classes, the area, and the rasters' nodata."
        )
    if settings.uncertainty:
        _lower, _upper, applicable, *_ = others
        if applicable.count:
            feedback.info(f"{applicable.mean:.1%} of the mapped cells lie inside the area of applicability.")
    status_band = len(mapper.bands)
    return LayerStyle(quantity.label, quantity.unit_label, estimate.round_range, status_band)


def _open_work(model: str, sources: Sources, settings: MapOptions) -> Work:
    return _Mapper(load_model(model), Catalogue(sources), settings).work()


class _Mapper:
    def __init__(self, model: Model, catalogue: Catalogue, settings: MapOptions) -> None:
        self._model, self._uncertainty = model, settings.uncertainty
        self.stack = PredictorStack.open(catalogue, model.recipes, settings.band_map)
        reference = catalogue.reference(self.stack.sources)
        cell_size = model.recipes.cell_size
        if cell_size and 1 / SAME_SIZE < cell_size / reference.cell_size < SAME_SIZE:
            cell_size = None
        self.area = Area(settings.map_area, reference.crs)
        self.grid = map_grid(reference, self.stack, self.area, settings.resolution or cell_size)
        quantity = replace(model.quantity, date=self.stack.date)
        self.bands = [quantity.as_band()]
        if self._uncertainty:
            self.bands += [quantity.as_band("lower"), quantity.as_band("upper"), Band("applicable")]
        self.bands += self.area.bands(self.grid)

    def work(self) -> Work:
        return replace(self.stack.work(self.grid), compute=self._compute)

    def _compute(self, window: Window) -> np.ndarray:
        ground = self.area.ground(self.grid, window)
        wanted = ground.is_wanted
        planes = np.full((len(self.bands), *window.shape), np.nan, np.float32)
        if wanted.any():
            for plane, cells in zip(planes, self._predict(window, wanted)):
                plane[wanted] = cells
        last = self.area.planes(
            ground, np.where(np.isnan(planes[0][wanted]), Status.UNOBSERVED, Status.MAPPED)
        )
        planes[-len(last) :] = last
        return planes

    def _predict(self, window: Window, wanted: np.ndarray) -> list[np.ndarray]:
        model, values = self._model, self._values(window, wanted)
        places = model.kriged.space.cell_places(self.grid, window)[wanted] if model.kriged else None
        estimates = model.predict(values, places)
        if self._uncertainty:
            return [estimates, *model.bounds(estimates, True), model.applies(values)]
        return [estimates]

    def _values(self, window: Window, wanted: np.ndarray) -> np.ndarray:
        """Shaped (predictor, wanted cell)."""
        values = np.empty((len(self.stack.slots), np.count_nonzero(wanted)), np.float32)
        for row, slot, plane in zip(values, self.stack.slots, self.stack.planes(self.grid, window)):
            cells = plane.ravel() if len(row) == plane.size else plane[wanted]
            row[:] = self._class_positions(slot, cells) if slot.predictor.is_classes else cells
        return values

    def _class_positions(self, slot: Slot, codes: np.ndarray) -> np.ndarray:
        source, name = slot.source, slot.predictor.name
        positions = np.full_like(codes, np.nan)
        for position, label in enumerate(self._model.classes[name]):
            positions[codes == np.float32(source.class_code(slot.position, label))] = position
        for code in np.unique(codes[np.isnan(positions) & ~np.isnan(codes)])[:_MAX_UNSEEN]:
            label = source.class_label(slot.position, code)
            feedback.warn(f"No plot had class {label} of “{name}”, so those cells are left blank.")
        return positions
