"""What the formats of outputs allow of names."""

from __future__ import annotations

import re
from pathlib import Path

from .errors import InputError

DRAWING_DRIVERS = (
    "DGN",
    "DGNv8",
    "DXF",
    "GPX",
    "GeoRSS",
    "S57",
)  # GDAL's, that have no room for a table's fields
SHEET_DRIVERS = ("XLSX", "ODS")
_MAX_SHEET_NAME = 31  # UTF-16 units, in Excel


def check_raster_path(path: str) -> None:
    if Path(path).suffix.lower() not in (".tif", ".tiff"):
        raise InputError(f"Rasters are written as GeoTIFF. End the name “{path}” with .tif.")


def layer_name(path: str, driver: str) -> str:
    """The file's own name, as far as the format allows."""
    name = Path(path).stem
    if driver in SHEET_DRIVERS:
        units = re.sub(r"[][:*?/\\]", "_", name).encode("utf-16-le")[: 2 * _MAX_SHEET_NAME]
        return units.decode("utf-16-le", "ignore").strip("'") or "Sheet1"
    # GDAL's GeoPackage driver refuses a name that starts with a sign, and SQLite keeps these prefixes.
    return re.sub(r"^(?=[!-/:-@[-^`{-~]|gpkg|sqlite_|rtree_)", "layer_", name, flags=re.IGNORECASE)
