"""Writes a table in any of OGR's formats."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pandas as pd

from ...common.errors import InputError, listing
from ...common.inputs import TableOutput
from .. import feedback, staging
from ..geo import ogr, spatial_reference
from . import numbers
from .table import Table, free_name

_FIELD_TYPES = {"i": ogr.OFTInteger64, "u": ogr.OFTInteger64, "b": ogr.OFTInteger, "f": ogr.OFTReal}


@staging.transaction()
def write_table(table: Table, output: TableOutput) -> None:
    frame = table.typed().frame
    too_long = [name for name in frame if len(name.encode()) > 10]
    if output.driver == "ESRI Shapefile" and too_long:
        raise InputError(f"A shapefile would cut these field names short: {listing(too_long)}. Use .gpkg.")
    if output.driver == "CSV":
        inert = frame.apply(lambda column: column if column.dtype.kind in "iubfM" else column.map(_as_text))
        # The byte-order mark tells Excel that the file is UTF-8.
        inert.rename(columns=_as_text).to_csv(staging.stage(output.path), index=False, encoding="utf-8-sig")
        return
    try:
        _write_layer(table, frame, output)
    except RuntimeError as error:
        raise InputError(f"Could not write “{output.path}”: {error}") from error


def _as_text(cell: Any) -> Any:
    """Keeps a spreadsheet from running a cell as a formula."""
    is_risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_risky and not numbers.decimal_marks(cell) and not numbers.is_blank(cell) else cell


def _write_layer(table: Table, frame: pd.DataFrame, output: TableOutput) -> None:
    geometries = [] if output.driver in ("XLSX", "ODS") else table.geometries()
    kinds = {geometry.GetGeometryType() for geometry in geometries if geometry}
    if len(kinds) > 1:
        kinds = {ogr.GT_GetCollection(kind) or kind for kind in kinds}
    kind = ogr.wkbNone if not kinds else kinds.pop() if len(kinds) == 1 else ogr.wkbUnknown
    options = {
        "GPKG": [f"FID={free_name('fid', frame)}", f"GEOMETRY_NAME={free_name('geom', frame)}"],
        "ESRI Shapefile": ["ENCODING=UTF-8"],
    }
    dataset = ogr.GetDriverByName(output.driver).CreateDataSource(str(staging.stage(output.path)))
    reference = spatial_reference(table.crs) if table.crs and kind != ogr.wkbNone else None
    layer = dataset.CreateLayer(Path(output.path).stem, reference, kind, options.get(output.driver, []))
    columns = []
    for name, column in frame.items():
        if column.dtype.kind == "M":
            has_time = (column.dropna() != column.dropna().dt.normalize()).any()
            field = ogr.FieldDefn(name, ogr.OFTDateTime if has_time else ogr.OFTDate)
        else:
            field = ogr.FieldDefn(name, _FIELD_TYPES.get(column.dtype.kind, ogr.OFTString))
        if column.dtype.kind == "b":
            field.SetSubType(ogr.OFSTBoolean)
        layer.CreateField(field)
        convert: Any = {ogr.OFTInteger64: int, ogr.OFTInteger: int, ogr.OFTReal: float}.get(
            field.GetType(), str
        )
        columns.append(
            [None if gone else convert(cell) for cell, gone in zip(column.tolist(), column.isna())]
        )
    definition = layer.GetLayerDefn()
    layer.StartTransaction()
    for position, cells in enumerate(zip(*columns)):
        feature = ogr.Feature(definition)
        for index, cell in enumerate(cells):
            if cell is not None:
                feature.SetField(index, cell)
        if geometries and geometries[position]:
            feature.SetGeometry(ogr.ForceTo(geometries[position], kind))
        layer.CreateFeature(feature)
        if position % 4096 == 0:
            feedback.check_cancelled()
    layer.CommitTransaction()
    layer.SyncToDisk()
