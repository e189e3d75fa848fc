"""The one way in which users' tables are read."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from ...common.errors import InputError
from ...common.inputs import LOGGER_TEXT_SUFFIXES, SHEET_SUFFIXES, TEXT_SUFFIXES, TableInput
from ..runtime import staging
from .delimited import read_delimited
from .escaping import unescape_formula
from .header import HeaderFinder, plain_header
from .layers import check_whole, read_layer
from .sheets import read_sheet, restore_times
from .table import Table


def read_table(
    source: TableInput,
    header_of: HeaderFinder = plain_header,
    progress: Callable[[float], None] = lambda share: None,
    may_be_empty: bool = False,
) -> Table:
    staging.protect(source.path, source.origin)
    path = Path(source.path)
    name = source.name or path.stem
    if path.suffix.lower() in LOGGER_TEXT_SUFFIXES:
        table = read_delimited(path, name, source.encoding or "utf-8", header_of, progress)
    elif path.suffix.lower() in SHEET_SUFFIXES:
        table = read_sheet(source, name, header_of, progress)
    else:
        table = _read_copy(source, name) if source.origin else read_layer(source, name)
    table.crs = source.crs or table.crs
    if not len(table) and not may_be_empty:
        raise InputError(f"“{name}” has no rows. Check its filter, or whether any features are selected.")
    return table


def _read_copy(source: TableInput, name: str) -> Table:
    """QGIS's copy of a file's layer, without what QGIS got wrong in reading that file."""
    copied, is_csv = source.copied, source.origin.lower().endswith(TEXT_SUFFIXES)
    if copied and not (is_csv or copied.fields):
        check_whole(copied, name)
    table = read_layer(source, name)
    if copied and copied.rows:
        restore_times(table, copied)
    if is_csv:
        for field in table.frame.select_dtypes(object):
            table.frame[field] = table.frame[field].map(unescape_formula).astype(object)
        table.frame = table.frame.rename(columns=unescape_formula)
    return table
