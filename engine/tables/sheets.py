"""Reads workbooks: XLSX through openpyxl, and ODS through OGR.

OGR's XLSX driver ignores the 1904 date system, and drops the time of day from formats such as `h:mm`.
"""

from __future__ import annotations

import contextlib
import datetime
import itertools
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...common.errors import Cancelled, InputError, listing
from ...common.inputs import CopiedLayer, TableInput
from ...common.units import HOUR, MINUTE
from ..runtime import feedback
from . import numbers
from .header import SAMPLE_ROWS, HeaderFinder, find_header, table_below_header
from .layers import gdal_options, open_dataset, refusing_damage
from .table import Table, find_name

_MOMENTS = (datetime.date, datetime.time, datetime.timedelta)
# For the progress bar, since a sheet's length is known only at its end.
_BLOCK_ROWS, _USUAL_ROWS = 1000, 20_000
_DIGITS = 15  # that a spreadsheet keeps of a number
# What openpyxl makes of 24:00, which is day 1 of either date system.
_ENDS_OF_DAY = (datetime.datetime(1900, 1, 1), datetime.datetime(1904, 1, 2))
# ODS stores a time of day as a duration of ISO 8601.
_DURATION = re.compile(r"PT(\d+)H(\d+)M(\d+(?:\.\d+)?)S")


@dataclass
class _Sheet:
    name: str
    rows: Callable[[], Iterator[Sequence[Any]]]  # from the sheet's first row and column on
    is_hidden: bool = False
    counts_from_1904: bool = False


def _open(path: str) -> contextlib.AbstractContextManager[list[_Sheet]]:
    return (_open_ods if path.lower().endswith(".ods") else _open_xlsx)(path)


def sheet_names(path: str) -> list[str]:
    with _open(path) as sheets:
        return [sheet.name for sheet in sheets]


def read_sheet(
    source: TableInput, name: str, header_of: HeaderFinder, progress: Callable[[float], None]
) -> Table:
    with _open(source.path) as sheets:
        sheet, rows = _choose(sheets, source), []
        remaining = sheet.rows()
        while block := _texts(itertools.islice(remaining, _BLOCK_ROWS)):
            rows += block
            progress(len(rows) / (len(rows) + _USUAL_ROWS))
    grid = np.full((len(rows), max(map(len, rows), default=0)), "", object)
    for cells, row in zip(grid, rows):
        cells[: len(row)] = row
    table = table_below_header([grid], name, header_of(grid[:SAMPLE_ROWS].tolist(), name))
    table.counts_from_1904 = sheet.counts_from_1904
    return table


def _choose(sheets: list[_Sheet], source: TableInput) -> _Sheet:
    file, names = Path(source.path).name, [sheet.name for sheet in sheets]
    if not sheets or (source.layer and source.layer not in names):
        raise InputError(f"“{file}” has no sheet “{source.layer}”. It has: {listing(names)}.")
    if source.layer or len(sheets) == 1:
        return sheets[names.index(source.layer) if source.layer else 0]
    headers = {sheet.name: _header(sheet) for sheet in sheets}
    tables = [sheet for sheet in sheets if headers[sheet.name]]
    tests: list[Callable[[_Sheet], bool]] = [
        lambda sheet: all(find_name(field, headers[sheet.name]) for field in source.wanted),
        lambda sheet: not sheet.is_hidden,
        _has_figures,
    ]
    for test in tests:
        tables = list(filter(test, tables)) or tables
    if len(tables) != 1:
        raise InputError(
            f"“{file}” has {'several sheets' if tables else 'no sheet'} with a table that could be meant: "
            f"{listing(f'“{sheet.name}”' for sheet in tables or sheets)}. Load the right one as a layer, or name it "
            f"after the path, as in {file}|layername={(tables or sheets)[0].name}."
        )
    feedback.info(f"“{file}” has the sheets {listing(names)}; reading “{tables[0].name}”.")
    return tables[0]


def _top(sheet: _Sheet) -> list[list[str]]:
    return _texts(itertools.islice(sheet.rows(), SAMPLE_ROWS))


def _header(sheet: _Sheet) -> list[str]:
    """Empty unless the sheet has a header with a row below it."""
    top = _top(sheet)
    try:
        header = find_header(top, sheet.name)
    except InputError:
        return []
    return [" ".join(title.split()) for title in top[header]] if any(map(any, top[header + 1 :])) else []


def _has_figures(sheet: _Sheet) -> bool:
    """Most rows of data have a number beside another cell. Those of notes and legends do not."""
    top = _top(sheet)
    rows = [row for row in top[find_header(top, sheet.name) + 1 :] if any(row)]
    figures = sum(sum(map(bool, row)) > 1 and any(map(numbers.decimal_marks, row)) for row in rows)
    return 2 * figures >= len(rows)


@contextlib.contextmanager
def _open_xlsx(path: str) -> Iterator[list[_Sheet]]:
    import openpyxl  # slow to load

    def sheet_of(worksheet: Any) -> _Sheet:
        worksheet.reset_dimensions()  # some programs state a size that would cut the sheet short
        is_hidden, epoch = worksheet.sheet_state != "visible", worksheet.parent.epoch
        return _Sheet(worksheet.title, lambda: worksheet.values, is_hidden, epoch.year == 1904)

    try:
        with Path(path).open("rb") as file, warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # of styles and the like
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            yield list(map(sheet_of, book.worksheets))
    except (InputError, Cancelled, MemoryError):
        raise
    except Exception as error:  # openpyxl lets through whatever its ZIP and XML readers raise
        raise InputError(
            f"“{Path(path).name}” cannot be read as a workbook ({error}). It may be cut short, damaged or locked by a "
            "password. Save it again from your spreadsheet program, as XLSX or CSV."
        ) from error


@contextlib.contextmanager
def _open_ods(path: str) -> Iterator[list[_Sheet]]:
    def rows(layer: Any) -> Iterator[list[Any]]:
        layer.ResetReading()
        columns = range(layer.GetLayerDefn().GetFieldCount())
        while feature := layer.GetNextFeature():
            yield [_from_ods(feature.GetFieldAsString(column)) for column in columns]

    with gdal_options({"OGR_ODS_HEADERS": "DISABLE", "OGR_ODS_FIELD_TYPES": "STRING"}):
        dataset = open_dataset(path)
        with refusing_damage(Path(path).name):
            layers = map(dataset.GetLayer, range(dataset.GetLayerCount()))
            yield [_Sheet(layer.GetName(), partial(rows, layer)) for layer in layers]


def _from_ods(text: str) -> Any:
    if match := _DURATION.fullmatch(text):
        hours, minutes, seconds = map(float, match.groups())
        return datetime.timedelta(hours=hours, minutes=minutes, seconds=seconds)
    return text


def _texts(rows: Iterator[Sequence[Any]]) -> list[list[str]]:
    texts = []
    for row in rows:
        cells = list(map(_text, row))
        while cells and not cells[-1]:  # formatting can reach to the sheet's last column
            cells.pop()
        texts.append(cells)
        feedback.check_cancelled()
    return texts


def _text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, float):
        return f"{value:.{_DIGITS}g}"
    if isinstance(value, datetime.datetime):
        return "24:00:00" if value in _ENDS_OF_DAY else value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, datetime.timedelta):
        hours, seconds = divmod(round(value.total_seconds()), HOUR)
        return f"{hours:02.0f}:{seconds // MINUTE:02.0f}:{seconds % MINUTE:02.0f}"
    return str(int(value) if isinstance(value, bool) else value)


def restore_times(table: Table, copied: CopiedLayer) -> None:
    """Puts a sheet's own dates and times into QGIS's copy of it, where they have come through OGR."""
    with _open_xlsx(copied.dataset) as sheets:
        # QGIS names no sheet if it shows the first, and OGR passes over empty ones.
        named = [sheet for sheet in sheets if sheet.name == copied.layer]
        sheet = (named or [sheet for sheet in sheets if any(_top(sheet))] or sheets)[0]
        rows = dict(enumerate(sheet.rows(), 1))
    table.counts_from_1904 = sheet.counts_from_1904
    edits = set(map(tuple, copied.edits))
    for column, name in enumerate(copied.fields):
        moments = {
            position: _text(row[column])
            for position, number in enumerate(copied.rows)
            if column < len(row := rows.get(number, ()))
            and isinstance(row[column], _MOMENTS)
            and (number, name) not in edits
        }
        if moments and name in table.fields:
            cells = [
                moments.get(position) or ("" if pd.isna(cell) else _text(cell))
                for position, cell in enumerate(table.frame[name])
            ]
            table.frame[name] = pd.Series(cells, table.frame.index, object)
