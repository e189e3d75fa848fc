"""Tells when a table is to be one layer of a GeoPackage, whose other layers must stay."""

from __future__ import annotations

import os
import re
from pathlib import Path

from qgis.core import QgsDataSourceUri, QgsProviderConnectionException, QgsProviderRegistry

from ..common.errors import InputError
from ..common.formats import allowed_layer_name, is_writable, layer_name

_SQLITE_MARK = b"SQLite format 3"  # starts every database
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
    if not (path.lower().endswith(".gpkg") and _is_database(path)):
        return False
    ours = layer_name(path, "GPKG").casefold()
    return any(name.casefold() != ours and not _BOOKKEEPING.match(name) for name in _tables(path))


def check_can_take(path: str, name: str) -> None:
    if (allowed := allowed_layer_name(name)) != name:
        raise InputError(f"A GeoPackage cannot have a layer called “{name}”. Call it “{allowed}”.")
    if Path(path).exists() and not (_is_database(path) and is_writable(Path(path)) and _tables(path)):
        raise InputError(f"“{path}” is read-only or is no GeoPackage. Choose another name for the output.")


def _is_database(path: str) -> bool:
    if not os.path.isfile(path):  # noqa: PTH113 - `Path` raises for a name that is too long
        return False
    with Path(path).open("rb") as file:
        return file.read(len(_SQLITE_MARK)) == _SQLITE_MARK


def _tables(path: str) -> list[str]:
    try:
        connection = QgsProviderRegistry.instance().providerMetadata("ogr").createConnection(path, {})
        rows = connection.executeSql("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
    except QgsProviderConnectionException as error:
        raise InputError(
            f"“{path}” is read-only, locked or damaged, and may hold other layers. Choose another name for the output."
        ) from error
    return [name for (name,) in rows]
