"""Writes a table in any of OGR's formats."""

from __future__ import annotations

import contextlib
import sqlite3
import struct
from pathlib import Path
from typing import Any

import pandas as pd

from ...common.errors import InputError, listing
from ...common.inputs import TableOutput
from ..geo import gdal, ogr, spatial_reference
from ..runtime import feedback, staging
from . import numbers
from .table import Table, free_name

_BATCH = 50_000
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
    except (RuntimeError, sqlite3.Error) as error:
        raise InputError(f"Could not write “{output.path}”: {error}") from error


def _as_text(cell: Any) -> Any:
    """Keeps a spreadsheet from running a cell as a formula."""
    is_risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_risky and not numbers.decimal_marks(cell) and not numbers.is_blank(cell) else cell


def _write_layer(table: Table, frame: pd.DataFrame, output: TableOutput) -> None:
    path, name = staging.stage(output.path), Path(output.path).stem
    geometries = [] if output.driver in ("XLSX", "ODS") else table.geometries()
    if output.driver == "GPKG":
        _write_geopackage(path, name, frame, geometries, table.crs)
        return
    package = path.with_name(f"{path.name}.gpkg")
    _write_geopackage(package, name, frame, geometries, table.crs)
    options = ["ENCODING=UTF-8"] * (output.driver == "ESRI Shapefile")
    gdal.VectorTranslate(str(path), str(package), format=output.driver, layerCreationOptions=options)
    package.unlink()


def _write_geopackage(path: Path, name: str, frame: pd.DataFrame, geometries: list[Any], crs: str) -> None:
    """OGR makes the table and SQLite fills it, ten times as fast as setting OGR's fields one by one."""
    kinds = {geometry.GetGeometryType() for geometry in geometries if geometry}
    if len(kinds) > 1:
        kinds = {ogr.GT_GetCollection(kind) or kind for kind in kinds}
    kind = ogr.wkbNone if not kinds else kinds.pop() if len(kinds) == 1 else ogr.wkbUnknown
    shape = free_name("geom", frame)
    dataset = ogr.GetDriverByName("GPKG").CreateDataSource(str(path))
    reference = spatial_reference(crs) if crs and kind != ogr.wkbNone else None
    options = [f"FID={free_name('fid', frame)}", f"GEOMETRY_NAME={shape}", "SPATIAL_INDEX=NO"]
    layer = dataset.CreateLayer(name, reference, kind, options)
    columns = {}
    for title, column in frame.items():
        field, columns[title] = _as_field(title, column)
        layer.CreateField(field)
    dataset = layer = None
    with contextlib.closing(sqlite3.connect(path)) as database:
        if kind != ogr.wkbNone:
            head = struct.pack(
                "<2sBBi", b"GP", 0, 1, *database.execute("SELECT srs_id FROM gpkg_contents").fetchone()
            )
            blobs = [one and head + ogr.ForceTo(one, kind).ExportToIsoWkb(ogr.wkbNDR) for one in geometries]
            columns[shape] = pd.Series(blobs, dtype=object)
        slots = ", ".join("?" * len(columns))
        insert = f"INSERT INTO {_quoted(name)} ({', '.join(map(_quoted, columns))}) VALUES ({slots})"  # noqa: S608 # nosec B608 - names are quoted
        for start in range(0, len(frame), _BATCH):
            parts = [
                column.iloc[start : start + _BATCH].to_numpy(object, na_value=None)
                for column in columns.values()
            ]
            database.executemany(insert, zip(*(part.tolist() for part in parts)))
            feedback.check_cancelled()
        database.commit()
    if kind != ogr.wkbNone:
        dataset = ogr.Open(str(path), 1)
        dataset.GetLayer(0).GetExtent()  # which stores it
        literal = _quoted(name, "'")
        index = f"SELECT CreateSpatialIndex({literal}, '{shape}')"
        dataset.ReleaseResultSet(dataset.ExecuteSQL(index))


def _quoted(name: str, mark: str = '"') -> str:
    return mark + name.replace(mark, mark * 2) + mark


def _as_field(name: str, column: pd.Series) -> tuple[Any, pd.Series]:
    if column.dtype.kind == "M":
        if (column.dropna() == column.dropna().dt.normalize()).all():
            return ogr.FieldDefn(name, ogr.OFTDate), column.dt.strftime("%Y-%m-%d")
        return ogr.FieldDefn(name, ogr.OFTDateTime), column.dt.strftime("%Y-%m-%dT%H:%M:%S.%f").str[:-3]
    field = ogr.FieldDefn(name, _FIELD_TYPES.get(column.dtype.kind, ogr.OFTString))
    if column.dtype.kind == "b":
        field.SetSubType(ogr.OFSTBoolean)
    return field, column.astype("string") if field.GetType() == ogr.OFTString else column
