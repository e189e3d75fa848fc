"""Layer parameters: they hand the engine what the user sees in QGIS."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsFeatureRequest,
    QgsMapLayer,
    QgsPointCloudLayer,
    QgsProcessing,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterMapLayer,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterRasterLayer,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsRasterFileWriter,
    QgsRasterLayer,
    QgsRasterPipe,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QUrl, QUrlQuery

from ..common.errors import Cancelled, InputError
from ..common.inputs import SHEET_SUFFIXES, TEXT_SUFFIXES, RasterInput, TableInput
from .call import Call, as_list
from .parameters import Parameter, Text, wkt


def _resolve(value: Any, call: Call, hint: Any, suffixes: tuple[str, ...] | str = "") -> Any:
    """A layer; or the path itself, for a file that the engine can read and QGIS has not loaded."""
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        value = call.plain(value.source)
    elif isinstance(value, QgsProcessingOutputLayerDefinition):
        value = call.plain(value.sink)
    if isinstance(value, QgsMapLayer):
        return value if value.isValid() else None
    if not isinstance(value, str):
        return None
    is_readable = value.lower().endswith(suffixes) and Path(value).is_file()
    layer = QgsProcessingUtils.mapLayerFromString(value, call.context, not is_readable, hint)
    return value if layer is None and is_readable else layer


def _address(layer: QgsMapLayer) -> dict[str, Any]:
    return QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())


@dataclass
class Raster(Parameter):
    several: bool = False

    def create(self) -> QgsProcessingParameterDefinition:
        if self.several:
            return QgsProcessingParameterMultipleLayers(self.name, "", QgsProcessing.SourceType.TypeRaster)
        return QgsProcessingParameterRasterLayer(self.name)

    def _layers(self, call: Call) -> list[Any]:
        values = as_list(call.values[self.name])
        return [_resolve(item, call, QgsProcessingUtils.LayerHint.Raster) for item in values]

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
        rasters = [_hand_over_raster(layer, call) for layer in self._layers(call)]
        return rasters if self.several else rasters[0]


def _hand_over_raster(layer: Any, call: Call) -> RasterInput:
    if isinstance(layer, str):
        return RasterInput(layer)
    provider = layer.dataProvider()
    raster = RasterInput(layer.source(), layer.name(), wkt(layer.crs()))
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


class CloudLayers(Parameter):
    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterMultipleLayers(self.name, "", QgsProcessing.SourceType.TypePointCloud)

    def _layers(self, call: Call) -> list[Any]:
        hint = QgsProcessingUtils.LayerHint.PointCloud
        return [_resolve(item, call, hint) for item in as_list(call.values[self.name])]

    def accepts(self, call: Call) -> bool:
        return all(isinstance(layer, (str, QgsPointCloudLayer)) for layer in self._layers(call))

    def read(self, call: Call) -> list[tuple[str, str]]:
        layers = self._layers(call)
        for layer in layers:
            if hasattr(layer, "subsetString") and layer.subsetString():
                raise InputError(
                    f"“{layer.name()}” has a filter. Clear it, or export the filtered points as LAZ."
                )
        return [
            (layer, "") if isinstance(layer, str) else (layer.source(), wkt(layer.crs())) for layer in layers
        ]


class Encoding(Text):
    def read(self, call: Call) -> None:
        """It travels with each table, not as an argument of its own."""


@dataclass
class Table(Parameter):
    polygons: bool = False

    def create(self) -> QgsProcessingParameterDefinition:
        kinds = QgsProcessing.SourceType
        kind = kinds.TypeVectorPolygon if self.polygons else kinds.TypeVector
        return QgsProcessingParameterFeatureSource(self.name, "", [kind])

    def _layer(self, call: Call) -> Any:
        suffixes = () if self._is_restricted(call) else TEXT_SUFFIXES + SHEET_SUFFIXES
        return _resolve(call.values[self.name], call, QgsProcessingUtils.LayerHint.Vector, suffixes)

    def _is_restricted(self, call: Call) -> bool:
        value = call.values[self.name]
        return isinstance(value, QgsProcessingFeatureSourceDefinition) and bool(
            value.selectedFeaturesOnly or value.featureLimit >= 0 or getattr(value, "filterExpression", "")
        )

    def accepts(self, call: Call) -> bool:
        return isinstance(self._layer(call), (str, QgsVectorLayer))

    def expected(self) -> str:
        return f"A {'polygon layer' if self.polygons else 'layer or table'}, or a file that exists."

    def read(self, call: Call) -> TableInput:
        layer = self._layer(call)
        encoding = str(call.values.get("ENCODING") or "").strip()
        if isinstance(layer, str):
            call.sources.append({"path": layer})
            return TableInput(layer, encoding=encoding)
        address = _address(layer)
        call.sources.append(address)
        table = None if self._is_restricted(call) else _as_saved(layer, address)
        if table:
            table.encoding = encoding or table.encoding
            return table
        source = call.convert("Source", self.name)
        table = TableInput(call.scratch_file("layer.gpkg"), layer.name(), origin=address.get("path") or "")
        table.crs = wkt(source.sourceCrs())
        call.exports.append(partial(_export_features, source, table, call.context.transformContext()))
        return table


class RasterOrTable(Table):
    def create(self) -> QgsProcessingParameterDefinition:
        kinds = QgsProcessing.SourceType
        return QgsProcessingParameterMapLayer(self.name, types=[kinds.TypeRaster, kinds.TypeVector])

    def _raster(self, call: Call) -> Any:
        if super().accepts(call):
            return None
        layer = _resolve(call.values[self.name], call, QgsProcessingUtils.LayerHint.Raster)
        return layer if isinstance(layer, (str, QgsRasterLayer)) else None

    def accepts(self, call: Call) -> bool:
        return super().accepts(call) or self._raster(call) is not None

    def read(self, call: Call) -> Any:
        raster = self._raster(call)
        return super().read(call) if raster is None else _hand_over_raster(raster, call)


def _as_saved(layer: QgsVectorLayer, address: dict[str, Any]) -> TableInput | None:
    """The layer's own file, if it is a CSV or spreadsheet that QGIS shows as it was saved."""
    path = address.get("path") or ""
    changed = layer.isModified() or layer.subsetString() or layer.fields() != layer.dataProvider().fields()
    if changed or not path.lower().endswith(TEXT_SUFFIXES + SHEET_SUFFIXES) or not Path(path).is_file():
        return None
    table = TableInput(path, layer.name(), address.get("layerName") or "", wkt(layer.crs()))
    if layer.providerType() == "ogr":
        return None if layer.isSpatial() else table
    decoded = QUrl.ComponentFormattingOption.FullyDecoded
    options = dict(QUrlQuery(QUrl.fromEncoded(layer.source().encode())).queryItems(decoded))
    parsed_by_hand = (
        options.get("type", "csv") != "csv"
        or options.get("useHeader", "").lower() == "no"
        or options.get("xyDms", "").lower() == "yes"
        or options.get("skipLines", "0") != "0"
        or (layer.isSpatial() and "xField" not in options)
    )
    if parsed_by_hand:
        return None
    table.x_field, table.y_field = options.get("xField", ""), options.get("yField", "")
    table.encoding = options.get("encoding", "").replace("System", "")
    return table


def _export_features(source: Any, table: TableInput, transforms: Any, feedback: Any) -> None:
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = "GPKG"
    options.fileEncoding = "UTF-8"
    # Names of our own, so that the user's `fid` or `geom` stays an ordinary field.
    options.layerOptions = ["FID=exported_row", "GEOMETRY_NAME=exported_shape", "SPATIAL_INDEX=NO"]
    kind = QgsWkbTypes.Type.Unknown
    if source.wkbType() == QgsWkbTypes.Type.NoGeometry:
        kind = source.wkbType()
    writer = QgsVectorFileWriter.create(
        table.path, source.fields(), kind, source.sourceCrs(), transforms, options
    )
    # The engine repairs invalid polygons.
    unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
    for feature in source.getFeatures(QgsFeatureRequest(), unchecked):
        if feedback.isCanceled():
            raise Cancelled
        if writer.hasError() or not writer.addFeature(feature):
            raise InputError(f"QGIS could not read “{table.name}”: {writer.errorMessage()}")
    del writer  # closes the file
