"""Output parameters. The engine writes files; only memory and database layers pass through QGIS."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsDataSourceUri,
    QgsFeatureSink,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterRasterDestination,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from ..common.errors import InputError
from ..common.formats import DRAWING_DRIVERS, check_raster_path
from ..common.inputs import TableOutput
from .call import Call, is_empty, is_in_model, is_temporary
from .parameters import Parameter


@dataclass
class Output(Parameter):
    """Goes to a temporary file if a script leaves it out, unless it is only made on request."""

    on_request: bool = False

    def definition(self) -> QgsProcessingParameterDefinition:
        definition = super().definition()
        definition.setCreateByDefault(not self.on_request)
        return definition

    def check(self, call: Call) -> None:
        value = call.values.get(self.name)
        # The batch dialog gives this for an empty cell.
        if isinstance(value, QgsProcessingOutputLayerDefinition) and is_empty(call.plain(value.sink)):
            call.values[self.name] = None
        is_left_out = self.name not in call.values
        is_wanted = self.required or (is_left_out and not self.on_request)
        if is_wanted and is_empty(call.values.get(self.name)):
            call.values[self.name] = QgsProcessing.TEMPORARY_OUTPUT
        super().check(call)

    def deliver_path(self, call: Call, path: str) -> str:
        """Makes the path this output's value."""
        call.deliveries[self.name] = lambda: path
        return path


class RasterOut(Output):
    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterRasterDestination(self.name)

    def read(self, call: Call) -> str:
        path = call.convert("OutputLayer", self.name)
        check_raster_path(path)
        return self.deliver_path(call, path)


@dataclass
class FileOut(Output):
    filter: str = ""

    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterFileDestination(self.name, fileFilter=self.filter)

    def read(self, call: Call) -> str:
        return self.deliver_path(call, call.convert("FileOutput", self.name))


class FolderOut(FileOut):
    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterFolderDestination(self.name)


class TableOut(Output):
    def create(self) -> QgsProcessingParameterDefinition:
        return QgsProcessingParameterFeatureSink(self.name, type=QgsProcessing.SourceType.TypeVector)

    def read(self, call: Call) -> TableOutput:
        value = call.values[self.name]
        if isinstance(value, QgsProcessingOutputLayerDefinition):
            value = call.plain(value.sink)
        if value == QgsProcessing.TEMPORARY_OUTPUT or _has_provider_prefix(value):
            copy = call.scratch_file("table.gpkg")
            _check_not_an_input(value, call)
            call.deliveries[self.name] = partial(self._fill_sink, copy, call)
            return TableOutput(copy)
        return _table_file(self.deliver_path(call, call.convert("OutputLayer", self.name)))

    def _fill_sink(self, copy: str, call: Call) -> str:
        layer = QgsVectorLayer(copy, "", "ogr")
        fields = layer.fields()
        fields.remove(0)  # the copy's own row number
        sink, destination = call.algorithm.parameterAsSink(
            call.values,
            self.name,
            call.context,
            fields,
            layer.wkbType(),
            layer.crs(),
            QgsFeatureSink.SinkFlag.RegeneratePrimaryKey,
        )
        for feature in layer.getFeatures():
            feature.deleteAttribute(0)
            if not sink.addFeature(feature, QgsFeatureSink.Flag.FastInsert):
                raise InputError(f"Could not write to {destination}: {sink.lastError()}")
        sink.flushBuffer()
        return destination


def _has_provider_prefix(destination: str) -> bool:
    """Such as `memory:` or `postgres:`. A Windows drive has only one letter."""
    prefix, colon, _ = destination.partition(":")
    return bool(colon) and len(prefix) > 1 and prefix.isalpha()


def _table_file(path: str) -> TableOutput:
    driver = QgsVectorFileWriter.driverForExtension(Path(path).suffix)
    if not driver:
        raise InputError(f"QGIS knows no table format for “{path}”. End the name with .gpkg or .csv.")
    if driver in DRAWING_DRIVERS:
        raise InputError(
            f"The format of “{path}” cannot hold a table's fields. End the name with .gpkg or .csv."
        )
    return TableOutput(path, driver)


@dataclass
class OutputLikeInput(FileOut):
    """A raster for a raster and a table for a table, which none of QGIS's layer destinations can be."""

    filter: str = "GeoTIFF (*.tif);;GeoPackage (*.gpkg);;CSV (*.csv);;Spreadsheet (*.xlsx)"

    def read(self, call: Call) -> Any:
        path = call.convert("FileOutput", self.name)
        is_table = bool(call.sources)
        if is_table and is_temporary(path) and path.endswith(".tif"):
            path = str(Path(path).with_suffix(".gpkg"))
        if call.context.project() and not is_in_model(call.context):
            details = QgsProcessingContext.LayerDetails(self.label, call.context.project(), self.name)
            call.context.addLayerToLoadOnCompletion(path, details)
        self.deliver_path(call, path)
        if is_table:
            return _table_file(path)
        check_raster_path(path)
        return path


def _check_not_an_input(destination: str, call: Call) -> None:
    target = QgsDataSourceUri(destination.partition(":")[2])
    if not target.table():
        return
    for source in call.sources:
        if source.get("path"):
            same_store = Path(source["path"]).resolve() == Path(target.database()).resolve()
        else:
            same_store = source.get("dbname") == target.database()
        table = source.get("layerName") or source.get("table") or target.table()
        if same_store and table.casefold() == target.table().casefold():
            raise InputError(f"The output table “{target.table()}” is also an input. Choose another name.")
