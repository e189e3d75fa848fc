"""Puts a layer into a GeoPackage that may hold others, and be open in QGIS.

OGR works on a copy, since on a full disk it goes on writing after SQLite has rolled its transaction back. SQLite's
backup then takes the copy over in one transaction.
"""

from __future__ import annotations

import sqlite3
from contextlib import closing
from pathlib import Path

from ...common.errors import InputError
from ..geo import gdal
from ..runtime import feedback, staging
from .geopackage import VERSION

_LOCKED = (5, 6)  # SQLITE_BUSY and SQLITE_LOCKED, which come after the connection has waited five seconds


def add_layer(source: Path, package: str, name: str) -> None:
    """The source's one layer replaces any of that name."""
    try:
        copy = staging.scratch_beside(package) / "package.gpkg"
        if Path(package).exists():
            _change_in_place(source, package, name, copy)
        else:
            _translate(source, copy, ["-nln", name, "-dsco", VERSION])
            copy.replace(package)
    except (RuntimeError, OSError, sqlite3.Error) as error:
        raise staging.not_written(package, error) from error


def _change_in_place(source: Path, package: str, name: str, copy: Path) -> None:
    with closing(sqlite3.connect(package)) as original:
        version = _data_version(original)
        with closing(sqlite3.connect(copy)) as database:
            _back_up(original, database)
        _translate(source, copy, ["-nln", name, "-overwrite"])
        if _data_version(original) != version:
            raise InputError(
                f"Another program changed “{package}” meanwhile, so nothing was written. Run again."
            )
        with closing(sqlite3.connect(copy)) as database:
            _back_up(database, original)


def _data_version(database: sqlite3.Connection) -> int:
    """It changes when another connection commits."""
    return database.execute("PRAGMA data_version").fetchone()[0]


def _back_up(source: sqlite3.Connection, target: sqlite3.Connection) -> None:
    def unless_locked(status: int, remaining: int, total: int) -> None:
        feedback.check_cancelled()
        if status in _LOCKED:  # Python would try for ever
            raise InputError("The output's GeoPackage is locked. Finish editing it, and run again.")

    source.backup(target, progress=unless_locked)


def _translate(source: Path, target: Path, options: list[str]) -> None:
    if gdal.VectorTranslate(str(target), str(source), options=["-f", "GPKG", *options]) is None:
        raise RuntimeError(gdal.GetLastErrorMsg())
