"""Which files outputs may go to, and what their formats allow of names."""

from __future__ import annotations

import os
import re
import stat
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
_WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
_MAX_SHEET_NAME = 31  # UTF-16 units, in Excel


def is_writable(file: Path) -> bool:
    """`os.access` alone lets the superuser replace a file that is marked read-only."""
    return file.is_file() and os.access(file, os.W_OK) and bool(file.stat().st_mode & _WRITE_BITS)


def check_raster_path(path: str) -> None:
    if Path(path).suffix.lower() not in (".tif", ".tiff"):
        raise InputError(f"Rasters are written as GeoTIFF. End the name “{path}” with .tif.")


def layer_name(path: str, driver: str) -> str:
    """The file's own name, as far as the format allows."""
    name = Path(path).stem
    if driver in SHEET_DRIVERS:
        units = re.sub(r"[][:*?/\\]", "_", name).encode("utf-16-le")[: 2 * _MAX_SHEET_NAME]
        return units.decode("utf-16-le", "ignore").strip("'") or "Sheet1"
    return allowed_layer_name(name)


def allowed_layer_name(name: str) -> str:
    """GDAL's GeoPackage driver refuses a name that starts with a sign, and SQLite keeps these prefixes."""
    return re.sub(r"^(?=[!-/:-@[-^`{-~]|gpkg|sqlite_|rtree_)", "layer_", name, flags=re.IGNORECASE)
