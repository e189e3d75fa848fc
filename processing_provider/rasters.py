"""Raster parameters: they hand the engine what the user sees in QGIS."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from functools import partial
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterRasterLayer,
    QgsProcessingUtils,
    QgsRasterFileWriter,
    QgsRasterLayer,
    QgsRasterPipe,
)

from ..common.errors import InputError
from ..common.inputs import RasterInput
from .call import Call, as_list
from .layers import resolve
from .parameters import Parameter, wkt

_OPEN_OPTION = re.compile(r"\|option:([^|]*)")  # QGIS's decodeUri garbles those of a GeoPackage's raster


@dataclass
class Raster(Parameter):
    several: bool = False

    def create(self) -> QgsProcessingParameterDefinition:
        if self.several:
            return QgsProcessingParameterMultipleLayers(self.name, "", QgsProcessing.SourceType.TypeRaster)
        return QgsProcessingParameterRasterLayer(self.name)

    def _layers(self, call: Call) -> list[Any]:
        values = as_list(call.values[self.name])
        return [resolve(item, call, QgsProcessingUtils.LayerHint.Raster) for item in values]

    def accepts(self, call: Call) -> bool:
        layers = self._layers(call)
        return all(isinstance(layer, (str, QgsRasterLayer)) for layer in layers) and (
            self.several or len(layers) == 1
        )

    def expected(self) -> str:
        return (
            "Raster layers, or files that exist."
            if self.several
            else "A raster layer, or a file that exists."
        )

    def read(self, call: Call) -> Any:
        rasters = [hand_over_raster(layer, call) for layer in self._layers(call)]
        return rasters if self.several else rasters[0]


def hand_over_raster(layer: Any, call: Call) -> RasterInput:
    if isinstance(layer, str):
        return RasterInput(layer)
    provider = layer.dataProvider()
    raster = RasterInput(_OPEN_OPTION.sub("", layer.source()), layer.name(), wkt(layer.crs()))
    raster.open_options = _OPEN_OPTION.findall(layer.source())
    for band in range(1, layer.bandCount() + 1):
        if provider.sourceHasNoDataValue(band) and not provider.useSourceNoDataValue(band):
            raster.nodata_ignored.append(band)
        for span in provider.userNoDataValues(band):  # NaN is an open end
            low = -math.inf if math.isnan(span.min()) else span.min()
            high = math.inf if math.isnan(span.max()) else span.max()
            raster.nodata_ranges.append((band, low, high))
    if layer.providerType() != "gdal":
        if not layer.width():
            raise InputError(
                f"“{layer.name()}” is a picture service with no pixel values of its own. "
                "Download the data as a raster file and use that."
            )
        raster.path = call.scratch_file("".join(filter(str.isalnum, layer.name())) + ".tif")
        pipe = QgsRasterPipe()
        pipe.set(provider.clone())
        grid = (layer.width(), layer.height(), layer.extent(), layer.crs(), call.context.transformContext())
        call.exports.append(partial(_export_raster, pipe, grid, raster))
    return raster


def _export_raster(pipe: QgsRasterPipe, grid: tuple[Any, ...], raster: RasterInput, feedback: Any) -> None:
    error = QgsRasterFileWriter(raster.path).writeRaster(pipe, *grid)
    if error:
        raise InputError(f"QGIS could not read “{raster.name}”. Export it as a GeoTIFF and use that.")
