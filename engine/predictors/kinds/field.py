"""Predictors from the fields of a polygon layer: soil, age, species."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ....common.errors import InputError
from ....common.inputs import Candidates
from ... import geo
from ...geo import shapes
from ...inventory.footprints import Footprints
from ...raster.grid import Grid, Window
from ...raster.polygons import Polygons
from ...runtime import feedback
from ...tables.missing import labels_without_nodata, without_nodata
from ...tables.spelling import positions_in
from ...tables.table import Table, find_name
from ..catalogue import Catalogue
from ..recipe import Predictor
from ..request import Request
from ..source import PlotValues, Source, Tally
from . import Kind


class FieldSource(Source):
    def __init__(
        self, table: Table, fields: Sequence[str], predictors: Sequence[Predictor], crs: str
    ) -> None:
        self.name, self.predictors, self.crs = table.name, list(predictors), crs
        self._polygons = Polygons(table, crs)
        self.bounds = self._polygons.bounds
        self._labels: dict[int, list[str]] = {}
        # The last column is for ground outside every polygon.
        self._values = np.full((len(fields), len(table) + 1), np.nan, np.float32)
        for index, (name, predictor) in enumerate(zip(fields, predictors)):
            if predictor.is_classes:
                labels = labels_without_nodata(table.labels(name))
                distinct, codes = np.unique(labels, return_inverse=True)
                self._labels[index] = distinct.tolist()
                self._values[index, :-1] = np.where(labels == "", np.nan, codes)
            else:
                self._values[index, :-1] = without_nodata(table.numbers(name))

    def occupied(self, grid: Grid) -> list[Window]:
        return self._polygons.occupied(grid)

    def on_cells(self, grid: Grid, window: Window) -> np.ndarray:
        return self._values[:, self._polygons.burn(grid, window)]

    def at_plots(self, footprints: Footprints, grid: Grid) -> PlotValues:
        centres = geo.transform(footprints.centres, footprints.crs, self.crs)
        tally = Tally(self.predictors, len(centres))
        whole = np.ones(len(centres))
        geometries = self._polygons.geometries
        for plot, (polygon, (x, y)) in enumerate(zip(footprints.polygons, centres.tolist())):
            if polygon:
                shape = shapes.reprojected(polygon, footprints.crs, self.crs)
                west, east, south, north = shape.GetEnvelope()
                rows = self._polygons.near((west, south, east, north))
                areas = [shapes.shared_area(shape, geometries[row]) for row in rows]
                whole[plot] = shape.GetArea()
            else:
                rows = self._polygons.holding(x, y)[-1:]
                areas = [1.0] * len(rows)
            tally.add(plot, self._values[:, rows], np.array(areas) / (whole[plot] or 1))
            feedback.progress(plot / len(centres))
        return tally.result(np.ones(len(centres)))

    def class_label(self, index: int, code: float) -> str:
        return "" if np.isnan(code) else self._labels[index][int(code)]

    def class_code(self, index: int, label: str) -> float:
        return positions_in(self._labels[index], [label])[0]


def _offer(catalogue: Catalogue, settings: Candidates) -> list[Predictor]:
    polygons, predictors = catalogue.polygons, []
    for name in map(polygons.find, settings.polygon_fields):
        if find_name(name, catalogue.bands):
            raise InputError(f"“{name}” in “{polygons.name}” is also a band's name. Rename it.")
        predictors.append(Predictor(name, polygons.name, "field", not polygons.holds_numbers(name)))
    return predictors


def _can_give(request: Request, predictor: Predictor) -> bool:
    return bool(find_name(request.names[predictor.name], request.catalogue.polygons.fields))


def _open(request: Request, predictors: list[Predictor]) -> list[Source]:
    polygons, crs = request.catalogue.polygons, request.catalogue.reference(request.opened).crs
    fields = [polygons.find(request.names[predictor.name]) for predictor in predictors]
    return [FieldSource(polygons, fields, predictors, crs)]


KIND = Kind(_offer, lambda predictor: not predictor.recipe, _can_give, _open)
