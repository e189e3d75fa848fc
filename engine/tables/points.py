"""Gives a table points from two of its fields."""

from __future__ import annotations

import numpy as np

from ...common.errors import InputError
from ...common.inputs import TableInput
from ..geo import ogr
from .reading import read_table
from .table import Table

_WKB_POINT = np.dtype([("byte_order", "u1"), ("type", "<u4"), ("x", "<f8"), ("y", "<f8")])


def locate(table: Table, x_field: str, y_field: str, crs: str) -> Table:
    """The table with points made from two fields, if any are named."""
    if bool(x_field) != bool(y_field):
        raise InputError("Give both X_FIELD and Y_FIELD, or neither.")
    if x_field:
        table.crs = crs or table.crs
        if not table.crs:
            raise InputError(f"The coordinates in “{table.name}” have no CRS. Give it in PLOTS_CRS.")
        points = np.zeros(len(table), _WKB_POINT)
        points["byte_order"], points["type"] = ogr.wkbNDR, ogr.wkbPoint
        points["x"], points["y"] = table.numbers(x_field), table.numbers(y_field)
        is_known = np.isfinite(points["x"]) & np.isfinite(points["y"])
        table.wkb = np.array(
            [point.tobytes() if known else None for point, known in zip(points, is_known)], object
        )
    elif table.wkb is not None:
        table.crs = table.crs or crs
    return table


def read_located(source: TableInput, x_field: str = "", y_field: str = "", crs: str = "") -> Table:
    """With points from the named fields, or else from those that QGIS was told of."""
    if not (x_field or y_field) and (crs or source.crs):
        x_field, y_field = source.x_field, source.y_field
    return locate(read_table(source), x_field, y_field, crs)
