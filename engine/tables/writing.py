"""Writes a table in any of OGR's formats."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ...common.errors import InputError, listing
from ...common.inputs import TableOutput
from ..geo import gdal
from ..runtime import staging
from . import numbers
from .geopackage import MAX_FIELDS, write_geopackage
from .table import Table

_SHAPEFILE = "ESRI Shapefile"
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
    too_long = [field for field in fields if len(field.encode()) > _MAX_SHAPEFILE_NAME]
    if output.driver == _SHAPEFILE and too_long:
        raise InputError(
            f"A shapefile would cut these field names short: {listing(too_long)}. Use .gpkg in place of “{name}”."
        )


@staging.transaction()
def write_table(table: Table, output: TableOutput) -> None:
    frame = table.typed().frame
    check_writable(output, list(frame))
    if output.driver == "CSV":
        escaped = frame.apply(
            lambda column: column if column.dtype.kind in "iubfM" else column.map(_escape_formula)
        )
        # The byte-order mark tells Excel that the file is UTF-8.
        escaped.rename(columns=_escape_formula).to_csv(
            staging.stage(output.path), index=False, encoding="utf-8-sig"
        )
        return
    try:
        _write_layer(table, frame, output)
    except RuntimeError as error:
        raise InputError(f"Could not write “{output.path}”: {error}") from error


def _escape_formula(cell: Any) -> Any:
    """Keeps a spreadsheet from running a cell as a formula."""
    is_risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{cell}" if is_risky and not numbers.decimal_marks(cell) and not numbers.is_blank(cell) else cell


def _write_layer(table: Table, frame: pd.DataFrame, output: TableOutput) -> None:
    path, name = staging.stage(output.path), Path(output.path).stem
    geometries = [] if output.driver in ("XLSX", "ODS") else table.geometries()
    if output.driver == "GPKG":
        write_geopackage(path, name, frame, geometries, table.crs)
        return
    package = path.with_name(f"{path.name}.gpkg")
    write_geopackage(package, name, frame, geometries, table.crs)
    options = ["ENCODING=UTF-8"] if output.driver == _SHAPEFILE else []
    gdal.VectorTranslate(str(path), str(package), format=output.driver, layerCreationOptions=options)
    package.unlink()
