"""Writes a GeoPackage. OGR makes the file, its layer and its index, and SQLite inserts the rows.

OGR takes rows in bulk only from GDAL 3.8 on, and through pyarrow. Feature by feature it is two to five times slower.
"""

from __future__ import annotations

import contextlib
import sqlite3
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ..geo import ogr, spatial_reference
from ..runtime import feedback
from .table import free_name, geometries_of

# SQLite allows 2,000 columns (SQLITE_MAX_COLUMN), of which the row number and the geometry take two.
MAX_FIELDS = 1998
VERSION = (
    "VERSION=1.2"  # QGIS may have an older GDAL than the worker, and warns of versions that it does not know
)
_BATCH_CELLS, _MIN_BATCH_ROWS = 500_000, 1000  # as Python objects, a batch takes some 20 MB
_FIELD_TYPES = {"i": ogr.OFTInteger64, "u": ogr.OFTInteger64, "b": ogr.OFTInteger, "f": ogr.OFTReal}
# The start of a geometry in the OGC's GeoPackage standard: "GP", version 0, and flags for little-endian with no envelope.
_GEOMETRY_MAGIC = b"GP\x00\x01"
_POLYGON, _MULTIPOLYGON = (
    struct.pack("<BI", ogr.wkbNDR, kind) for kind in (ogr.wkbPolygon, ogr.wkbMultiPolygon)
)
_MIN_POLYGON_BYTES = 77  # a triangle's WKB


def write_geopackage(
    path: Path, name: str, frame: pd.DataFrame, wkb: Sequence[bytes | None], crs: str
) -> None:
    """Raises RuntimeError if it fails, as OGR does."""
    (geometry_type, wkb), geometry_column = _of_one_type(wkb), free_name("geom", frame)
    has_geometry = geometry_type != ogr.wkbNone
    dataset = ogr.GetDriverByName("GPKG").CreateDataSource(str(path), [VERSION])
    reference = spatial_reference(crs) if crs and has_geometry else None
    # The index comes last: its triggers call functions that only OGR's connection has.
    options = [f"FID={free_name('fid', frame)}", f"GEOMETRY_NAME={geometry_column}", "SPATIAL_INDEX=NO"]
    columns = {}
    try:
        layer = dataset.CreateLayer(name, reference, geometry_type, options)
        for title, column in frame.items():
            field, columns[title] = _as_field(title, column)
            layer.CreateField(field)
        layer.SyncToDisk()  # OGR would make the table only on closing, which raises no errors
    finally:
        dataset = layer = None  # closes the file
    try:
        with contextlib.closing(sqlite3.connect(path)) as database:
            if has_geometry:
                columns[geometry_column] = _geometry_blobs(database, wkb)
            _insert_rows(database, name, columns, len(frame))
    except sqlite3.Error as error:
        raise RuntimeError(str(error)) from error
    if has_geometry:
        _add_spatial_index(path, name, geometry_column)


def _of_one_type(wkb: Sequence[bytes | None]) -> tuple[int, Sequence[bytes | None]]:
    """The layer's type, and the shapes in that type as little-endian ISO WKB; None for an empty one."""
    starts = {blob[: len(_POLYGON)] if len(blob) >= _MIN_POLYGON_BYTES else b"" for blob in wkb if blob}
    if starts == {_POLYGON}:  # stands mostly need no change, and OGR takes long over many
        return ogr.wkbPolygon, wkb
    if starts and starts <= {_POLYGON, _MULTIPOLYGON}:
        one_part = _MULTIPOLYGON + struct.pack("<I", 1)
        return ogr.wkbMultiPolygon, [
            one_part + blob if blob and blob.startswith(_POLYGON) else blob for blob in wkb
        ]
    geometries = geometries_of(wkb)
    kind = _common_type(geometries)
    return kind, [ogr.ForceTo(one, kind).ExportToIsoWkb(ogr.wkbNDR) if one else None for one in geometries]


def _common_type(geometries: list[Any]) -> int:
    types = {geometry.GetGeometryType() for geometry in geometries if geometry}
    if not types:
        return ogr.wkbNone
    if len(types) > 1:  # polygons beside multipolygons become multipolygons
        types = {ogr.GT_GetCollection(one) or one for one in types}
    return types.pop() if len(types) == 1 else ogr.wkbUnknown


def has_times_of_day(column: pd.Series) -> bool:
    return column.dtype.kind == "M" and bool((column.dropna() != column.dropna().dt.normalize()).any())


def _as_field(name: str, column: pd.Series) -> tuple[Any, pd.Series]:
    """The field's definition, and its values as a GeoPackage stores them."""
    if column.dtype.kind == "M":
        if not has_times_of_day(column):
            return ogr.FieldDefn(name, ogr.OFTDate), column.dt.strftime("%Y-%m-%d")
        to_milliseconds = column.dt.strftime("%Y-%m-%dT%H:%M:%S.%f").str[:-3]
        return ogr.FieldDefn(name, ogr.OFTDateTime), to_milliseconds
    field = ogr.FieldDefn(name, _FIELD_TYPES.get(column.dtype.kind, ogr.OFTString))
    if column.dtype.kind == "b":
        field.SetSubType(ogr.OFSTBoolean)
    return field, column.astype("string") if field.GetType() == ogr.OFTString else column


def _geometry_blobs(database: sqlite3.Connection, wkb: Sequence[bytes | None]) -> pd.Series:
    (srs_id,) = database.execute("SELECT srs_id FROM gpkg_contents").fetchone()
    header = _GEOMETRY_MAGIC + struct.pack("<i", srs_id)
    return pd.Series([header + blob if blob else None for blob in wkb], dtype=object)


def _insert_rows(database: sqlite3.Connection, name: str, columns: dict[str, pd.Series], count: int) -> None:
    names, placeholders = ", ".join(map(_quoted, columns)), ", ".join("?" for _ in columns)
    insert = f"INSERT INTO {_quoted(name)} ({names}) VALUES ({placeholders})"  # noqa: S608 # nosec B608 - names are quoted
    rows = max(_BATCH_CELLS // len(columns), _MIN_BATCH_ROWS)
    for start in range(0, count, rows):
        batch = [
            column.iloc[start : start + rows].to_numpy(object, na_value=None).tolist()
            for column in columns.values()
        ]
        database.executemany(insert, zip(*batch))
        feedback.check_cancelled()
    database.commit()


def _add_spatial_index(path: Path, name: str, geometry_column: str) -> None:
    dataset = ogr.Open(str(path), 1)
    literal = _quoted(name, "'")
    try:
        dataset.GetLayer(0).GetExtent()  # which stores it
        dataset.ReleaseResultSet(
            dataset.ExecuteSQL(f"SELECT CreateSpatialIndex({literal}, '{geometry_column}')")
        )
    finally:
        dataset = None  # closes the file


def _quoted(name: str, mark: str = '"') -> str:
    return mark + name.replace(mark, mark * 2) + mark
