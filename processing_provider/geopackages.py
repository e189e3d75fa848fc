"""Tells when a table is to be one layer of a GeoPackage, whose other layers must stay."""

from __future__ import annotations

import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from qgis.core import QgsDataSourceUri

from ..common.errors import InputError
from ..common.formats import allowed_layer_name, is_writable, layer_name

_BOOKKEEPING = re.compile("gpkg_|rtree_|sqlite_")  # the tables that even a single layer has


def named_layer(destination: str) -> tuple[str, str] | None:
    """The file and the layer, as Save to GeoPackage or a layer's source spells them."""
    if destination.startswith("ogr:"):
        address = QgsDataSourceUri(destination.partition(":")[2])
        path, name = address.database(), address.table()
    else:
        path, _, name = destination.partition("|layername=")
    return (path, name) if name and path.lower().endswith(".gpkg") else None


def layer_address(path: str, name: str) -> str:
    return f"{path}|layername={name}"


def has_other_layers(path: str) -> bool:
    """Than the one that we would write. Rasters, styles and projects count too."""
    if not path.lower().endswith(".gpkg"):
        return False
    ours = layer_name(path, "GPKG").casefold()
    return any(name.casefold() != ours and not _BOOKKEEPING.match(name) for name in _tables(path))


def check_can_take(path: str, name: str) -> None:
    if (allowed := allowed_layer_name(name)) != name:
        raise InputError(f"A GeoPackage cannot have a layer called “{name}”. Call it “{allowed}”.")
    if Path(path).exists() and not (is_writable(Path(path)) and _tables(path)):
        raise InputError(f"“{path}” is read-only or is no GeoPackage. Choose another name for the output.")


def _tables(path: str) -> list[str]:
    """None for what is no database.

    QGIS 3.22's own connections leave the file open, and closing a plain handle would drop QGIS's locks on it.
    """
    if not os.path.isfile(path):  # noqa: PTH113 - `Path` raises for a name that is too long
        return []
    try:
        with closing(sqlite3.connect(path)) as database:
            rows = database.execute(
                "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
            ).fetchall()
    except sqlite3.Error as error:
        if "not a database" in str(error):
            return []
        raise InputError(
            f"“{path}” may hold other layers, and cannot be read ({error}). Choose another name for the output."
        ) from error
    return [name for (name,) in rows]
