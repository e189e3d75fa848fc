"""The one way in which users' tables are read."""

from __future__ import annotations

from pathlib import Path

from ...common.errors import InputError
from ...common.inputs import SHEET_SUFFIXES, TEXT_SUFFIXES, TableInput
from ..runtime import staging
from .delimited import read_delimited
from .layers import read_layer, read_sheet
from .table import Table


def read_table(source: TableInput) -> Table:
    staging.protect(source.path, source.origin)
    path = Path(source.path)
    name = source.name or path.stem
    if path.suffix.lower() in TEXT_SUFFIXES:
        table = read_delimited(path, name, source.encoding or "utf-8")
    elif path.suffix.lower() in SHEET_SUFFIXES:
        table = read_sheet(source, name)
    else:
        table = read_layer(source, name)
    table.crs = source.crs or table.crs
    if not len(table):
        raise InputError(f"“{name}” has no rows. Check its filter, or whether any features are selected.")
    return table
