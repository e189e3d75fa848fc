"""Computes recipes over an image's bands: indices, textures and components, which may build on each other."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...common.errors import InputError, listing
from ..imagery.image import Image
from ..raster.grid import Grid, Window
from ..raster.reader import BandInfo, Raster
from .conditions import Conditions
from .kinds import Step, kind_of
from .kinds.band import check_scale_as_trained, matching_band
from .recipe import Predictor
from .request import Request
from .source import GriddedSource, Source
from .stack import PredictorStack

_BANDS = "bands"  # the key of the step that reads them


def can_derive(request: Request, predictor: Predictor) -> bool:
    return request.image is not None and not request.is_renamed(predictor)


def open_derived(request: Request, predictors: list[Predictor]) -> list[Source]:
    if request.image is None:
        return []
    raster = request.at_trained_pixel(request.image.raster, predictors)
    return [DerivedSource(request.image, predictors, request.names, raster)]


def image_stack(image: Image, predictors: Sequence[Predictor]) -> PredictorStack:
    """For recipes that were made for this very image."""
    return PredictorStack([DerivedSource(image, predictors, {}, image.raster)])


class _Plane(NamedTuple):
    """One of a step's results."""

    step: str
    position: int


@dataclass
class _Plan:
    inputs: list[_Plane]
    predictors: dict[str | None, Predictor] = field(default_factory=dict)  # by their measure

    def step(self) -> Step:
        predictors = list(self.predictors.values())
        make = kind_of(predictors[0].kind).step
        if make is None:
            raise ValueError(f"“{predictors[0].name}” is not computed from an image")
        return make(predictors)


class DerivedSource(GriddedSource):
    """Each step is computed once per window, however many predictors use it."""

    is_measured = False

    def __init__(
        self, image: Image, predictors: Sequence[Predictor], names: Mapping[str, str], raster: Raster
    ) -> None:
        """`names` says what the user calls the recipes' bands. `raster` is the image's, perhaps with larger pixels."""
        super().__init__(image.name, raster.grid, predictors)
        self.conditions = Conditions.of_image(image)
        self._image, self._names, self._raster = image, names, raster
        self._bands: dict[int, BandInfo] = {}
        self._plans: dict[str, _Plan] = {}
        self._results = [self._plan(predictor, predictor.conditions) for predictor in predictors]
        self.reads = [(raster, list(self._bands.values()))]
        self._steps = {key: plan.step() for key, plan in self._plans.items()}
        halos = {_BANDS: 0}
        for key, plan in self._plans.items():
            halos[key] = self._steps[key].halo + max(halos[plane.step] for plane in plan.inputs)
        self._halo = max(halos.values())
        self.depends_on_pixel_size = self._halo > 0
        self.layers = len(self._bands) + sum(step.layers for step in self._steps.values())

    def _plan(self, predictor: Predictor, trained: Conditions) -> _Plane:
        if predictor.kind == "band":
            band = self._band_for(predictor, trained)
            self._bands.setdefault(band.number, band)
            return _Plane(_BANDS, list(self._bands).index(band.number))
        inputs = [self._plan(item, trained) for item in predictor.inputs]
        shared = {
            name: value for name, value in predictor.recipe.items() if name not in ("inputs", "measure")
        }
        key, measure = json.dumps([predictor.kind, inputs, shared]), predictor.recipe.get("measure")
        plan = self._plans.setdefault(key, _Plan(inputs))
        plan.predictors.setdefault(measure, predictor)
        return _Plane(key, list(plan.predictors).index(measure))

    def _band_for(self, predictor: Predictor, trained: Conditions) -> BandInfo:
        band = matching_band(self._image, predictor, self._names.get(predictor.name, predictor.name))
        if band is None:
            raise InputError(
                f"The model needs the band {predictor.name}, which “{self.name}” lacks. It has: "
                f"{listing(band.name for band in self._image.bands)}. Set SENSOR or BAND_ROLES, or pair "
                "the names in BAND_MAP."
            )
        check_scale_as_trained(self._image, predictor, trained)
        return band

    def planes(self, grid: Grid, window: Window) -> Sequence[np.ndarray]:
        if offset := grid.offset_in(self.grid):
            return self._compute(window.moved(*offset))
        return super().planes(grid, window)

    def read(self, window: Window) -> np.ndarray:
        return np.stack(self._compute(window))

    def _compute(self, window: Window) -> list[np.ndarray]:
        frame = window.grown(self._halo)
        planes: dict[str, Sequence[np.ndarray]] = {
            _BANDS: list(self._raster.read(frame, list(self._bands.values())))
        }
        for key, step in self._steps.items():
            planes[key] = step.compute(*(planes[name][index] for name, index in self._plans[key].inputs))
        _, rows, cols = window.within(frame)
        return [planes[name][index][rows, cols] for name, index in self._results]
