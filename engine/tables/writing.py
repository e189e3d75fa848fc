"""Writes a table in any of OGR's formats."""

from __future__ import annotations

import uuid
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from ...common.errors import InputError, listing
from ...common.formats import SHEET_DRIVERS, layer_name
from ...common.inputs import TableOutput
from ..geo import gdal
from ..runtime import staging
from .escaping import escape_formula
from .geopackage import MAX_FIELDS, has_times_of_day, write_geopackage
from .shared_package import add_layer
from .table import Table, geometries_of

_SHAPEFILE = "ESRI Shapefile"
_CSV_ROWS = 50_000  # written at once
_ODS_FORMULA = "of:="  # GDAL writes a text that starts so as a formula
SHAPEFILE_NAMES = {"fs_observed": "fs_observe"}  # of our own fields that are only bookkeeping
_MAX_SHAPEFILE_NAME = 10  # bytes, a limit of the dBASE format


def check_writable(output: TableOutput, fields: Sequence[str]) -> None:
    """Stops if the output's format cannot hold these fields, so that a job can ask before its work."""
    name = Path(output.path).name
    # Other formats are converted from a GeoPackage. Its limit is below a shapefile's 2,046 and Excel's 16,384.
    if output.driver != "CSV" and len(fields) > MAX_FIELDS:
        raise InputError(
            f"“{name}” would have {len(fields):,} fields, and only a CSV file can have more than {MAX_FIELDS:,}. "
            "Save the table as .csv, or use fewer predictors."
        )
    # SQLite ignores the case of ASCII letters in names.
    spellings = Counter(field.encode().lower() for field in set(fields))
    twins = [field for field in fields if spellings[field.encode().lower()] > 1]
    if output.driver != "CSV" and twins:
        raise InputError(
            f"“{name}” cannot have fields whose names differ only in case: {listing(twins)}. "
            "Rename one, or save the table as .csv."
        )
    too_long = [
        field for field in fields if len(SHAPEFILE_NAMES.get(field, field).encode()) > _MAX_SHAPEFILE_NAME
    ]
    if output.driver == _SHAPEFILE and too_long:
        raise InputError(
            f"A shapefile would cut these field names short: {listing(too_long)}. Use .gpkg in place of “{name}”."
        )


@staging.transaction()
def write_table(
    table: Table, output: TableOutput, progress: Callable[[float], None] = lambda _: None
) -> None:
    frame = table.typed().frame
    check_writable(output, list(frame))
    try:
        if output.driver == "CSV":
            _write_csv(frame, staging.stage(output.path), progress)
        else:
            _write_layer(table, frame, output)
    except (RuntimeError, OSError) as error:
        raise staging.not_written(output.path, error) from error


def _write_csv(frame: pd.DataFrame, path: Path, progress: Callable[[float], None]) -> None:
    header, frame = list(map(escape_formula, frame)), _with_text_mapped(frame, escape_formula)
    frame = _with_times_as_text(frame)  # pandas would write a part that has only midnights without its clock
    # The byte-order mark tells Excel that the file is UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        for start in range(0, max(len(frame), 1), _CSV_ROWS):
            progress(start / max(len(frame), 1))
            frame.iloc[start : start + _CSV_ROWS].to_csv(file, header=False if start else header, index=False)


def _with_text_mapped(frame: pd.DataFrame, change: Callable[[Any], Any]) -> pd.DataFrame:
    """The other columns are not copied."""
    columns = {
        name: column if column.dtype.kind in "iubfM" else column.map(change) for name, column in frame.items()
    }
    return pd.DataFrame(columns, copy=False)


def _with_times_as_text(frame: pd.DataFrame) -> pd.DataFrame:
    columns = {
        name: column.astype("string") if has_times_of_day(column) else column
        for name, column in frame.items()
    }
    return pd.DataFrame(columns, copy=False)


def _write_layer(table: Table, frame: pd.DataFrame, output: TableOutput) -> None:
    path, name = staging.stage(output.path), layer_name(output.path, output.driver)
    wkb = [] if output.driver in SHEET_DRIVERS or table.wkb is None else table.wkb.tolist()
    package = staging.scratch_beside(output.path) / "table.gpkg"
    if output.driver == "GPKG":
        write_geopackage(package, name, frame, wkb, table.crs)
        package.replace(path)  # under a long name, SQLite could make no journal
        if output.package:
            staging.on_success(partial(add_layer, path, output.package, output.layer))
        return
    write_geopackage(package, "table", _for_format(frame, output.driver), wkb, table.crs)
    options: dict[str, Any] = {"format": output.driver, "layerName": name}
    if output.driver == _SHAPEFILE:
        options["layerCreationOptions"] = ["ENCODING=UTF-8"]
        if not any(geometries_of(wkb)):  # else there would be only a .dbf
            options["geometryType"] = "POINT"
    elif output.driver == "FlatGeobuf":  # its index sorts the rows, and takes none without a shape
        options["layerCreationOptions"] = ["SPATIAL_INDEX=NO"]
    _convert(package, path, options)


def _for_format(frame: pd.DataFrame, driver: str) -> pd.DataFrame:
    def as_text(cell: Any) -> Any:
        return f"'{cell}" if isinstance(cell, str) and cell.startswith(_ODS_FORMULA) else cell

    if driver == "ODS":
        return _with_text_mapped(frame, as_text)
    if driver == _SHAPEFILE:  # dBASE has dates, but no times of day
        return _with_times_as_text(frame.rename(columns=SHAPEFILE_NAMES))
    return frame


def _convert(package: Path, path: Path, options: dict[str, Any]) -> None:
    """By way of memory, since several of GDAL's drivers say nothing when the disk is full."""
    folder = f"/vsimem/{uuid.uuid4().hex}"
    written = f"{path.stem}{path.suffix.lower()}"  # GDAL would write .shp for .SHP
    gdal.Mkdir(folder, 0o755)
    try:
        gdal.VectorTranslate(f"{folder}/{written}", str(package), **options)
        for name in gdal.ReadDirRecursive(folder):
            file = path if name == written else path.parent / name
            if name.endswith("/"):  # a file geodatabase is a folder
                file.mkdir()
            else:
                file.write_bytes(gdal.VSIGetMemFileBuffer_unsafe(f"{folder}/{name}"))
    except RuntimeError as error:
        raise InputError(
            f"GDAL cannot write this table as “{path.name}” ({error}). Use .gpkg or .csv."
        ) from error
    finally:
        gdal.RmdirRecursive(folder)
