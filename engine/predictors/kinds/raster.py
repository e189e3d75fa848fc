"""The bands of the user's other rasters, which are known by their names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ....common.inputs import Candidates
from ...raster.grid import Window
from ...raster.reader import BandInfo, Raster
from ...tables.table import find_name
from ..angles import AngleSource
from ..catalogue import Catalogue, StoredBand
from ..conditions import Conditions
from ..recipe import Predictor
from ..request import Request
from ..source import GriddedSource, Source
from . import Kind

Pairs = Sequence[tuple[BandInfo, Predictor]]


class BandSource(GriddedSource):
    def __init__(self, raster: Raster, pairs: Pairs, conditions: Conditions) -> None:
        super().__init__(raster.name, raster.grid, [predictor for _, predictor in pairs])
        self.conditions = conditions
        self._raster, self._bands = raster, [band for band, _ in pairs]
        self.reads = [(raster, self._bands)]

    def read(self, window: Window) -> np.ndarray:
        return self._raster.read(window, self._bands)


def band_sources(raster: Raster, pairs: Pairs, conditions: Conditions) -> list[Source]:
    sources: list[Source] = []
    if plain := [(band, predictor) for band, predictor in pairs if not predictor.is_angle]:
        sources.append(BandSource(raster, plain, conditions))
    for band, predictor in pairs:
        if predictor.is_angle:
            sources.append(AngleSource(BandSource(raster, [(band, predictor)], conditions)))
    return sources


def _offer(catalogue: Catalogue, settings: Candidates) -> list[Predictor]:
    return [
        Predictor(band.name, raster.name, "raster", band.is_classes or raster in catalogue.class_rasters)
        for raster, band in catalogue.measured
        if raster in catalogue.other_rasters
    ]


def _stored(request: Request, predictor: Predictor) -> StoredBand | None:
    bands = request.catalogue.bands
    return bands.get(find_name(request.names[predictor.name], bands) or "")


def _can_give(request: Request, predictor: Predictor) -> bool:
    stored = _stored(request, predictor)
    if stored and request.image and stored.raster is request.image.raster:
        return not predictor.recipe.get("role")  # the image's band of that name has another role
    return stored is not None


def _open(request: Request, predictors: list[Predictor]) -> list[Source]:
    by_raster: dict[Raster, list[tuple[BandInfo, Predictor]]] = defaultdict(list)
    for predictor in predictors:
        if stored := _stored(request, predictor):
            by_raster[stored.raster].append((stored.band, predictor))
    sources = []
    for raster, pairs in by_raster.items():
        sources += band_sources(raster, pairs, Conditions.of_raster(raster))
    return sources


KIND = Kind(_offer, lambda predictor: not predictor.recipe, _can_give, _open)
