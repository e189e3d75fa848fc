"""Writes an Excel workbook whose sheets are laid out for reading and for printing."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ...common.errors import InputError
from ..runtime import feedback, staging

_MAX_ROWS = 1_048_576  # of a sheet in Excel, with its heading
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # XML 1.0, section 2.2
_GREEN, _GREY, _LINE = "25804A", "6B7280", "D8E2DA"
_TEXT_SIDE = {"horizontal": "left", "indent": 1}  # clear of a number to its left
# Our own choices. Widths are in characters, and heights in points.
_MIN_WIDTH, _MAX_WIDTH, _LINE_HEIGHT = 8, 100, 15
_MAX_PAGE_WIDTH = 260  # a wider sheet is printed on several pages across
_SAMPLED_ROWS = 2000  # for the widths


class Column(NamedTuple):
    heading: str
    values: Any
    decimals: int | Sequence[int] | None = (
        None  # for all rows or for each; None for text, or numbers as they are
    )
    is_aside: bool = False  # such columns come last, and are not printed


class Sheet(NamedTuple):
    name: str
    columns: list[Column]
    has_total: bool = False  # its last row is set in bold, and stays out of the filter


def check_workbook(path: str, rows: int) -> None:
    """So that a job can ask before its work."""
    if Path(path).suffix.lower() != ".xlsx":
        raise InputError(f"The workbook is written for Excel. End the name “{path}” with .xlsx.")
    if rows >= _MAX_ROWS:
        raise InputError(
            f"The workbook would need {rows:,} rows, and a sheet in Excel holds {_MAX_ROWS - 1:,}. Leave WORKBOOK "
            "empty, or select fewer stands."
        )


def write_workbook(path: str, title: str, sheets: Sequence[Sheet]) -> None:
    import openpyxl  # slow to load

    book = openpyxl.Workbook(write_only=True)
    book.properties.title, book.properties.creator = _NOT_XML.sub(" ", title), "Forest Stock"
    try:
        for done, sheet in enumerate(sheets):
            with feedback.step(done / len(sheets), (done + 1) / len(sheets)):
                _fill(book.create_sheet(sheet.name), sheet, book.properties.title)
        book.save(staging.stage(path))
    except OSError as error:
        raise staging.not_written(path, error) from error


def _fill(page: Any, sheet: Sheet, title: str) -> None:
    columns = [_plain_values(column.values) for column in sheet.columns]
    widths = [_width(column, values) for column, values in zip(sheet.columns, columns)]
    count, cells = len(columns[0]), _Cells(page)
    _lay_out(page, sheet, widths, count, title)
    page.row_dimensions[1].height = _height([column.heading for column in sheet.columns], widths)
    is_number = [
        any(isinstance(value, (int, float)) for value in values[:_SAMPLED_ROWS]) for values in columns
    ]
    page.append([cells.heading(column, right) for column, right in zip(sheet.columns, is_number)])
    for row, values in enumerate(zip(*columns)):
        is_total = sheet.has_total and row == count - 1
        if _MAX_WIDTH in widths:
            page.row_dimensions[row + 2].height = _height(values, widths)
        page.append(
            cells.holding(value, _number_format(column, row), is_total)
            for column, value in zip(sheet.columns, values)
        )
        feedback.progress(row / count)


def _plain_values(values: Any) -> list[Any]:
    """Numbers, text and None."""
    series = pd.Series(values)
    is_number = series.dtype.kind in "iuf"
    cells = series.astype(object if is_number else "string").to_numpy(object, na_value=None).tolist()
    if is_number:
        return [cell if cell is not None and math.isfinite(cell) else None for cell in cells]
    return [_NOT_XML.sub(" ", cell) if cell else None for cell in cells]


def _number_format(column: Column, row: int) -> str:
    if column.decimals is None:
        return "General"
    decimals = column.decimals if isinstance(column.decimals, int) else column.decimals[row]
    return f"#,##0.{'0' * decimals}" if decimals else "#,##0"


def _width(column: Column, values: list[Any]) -> int:
    shown = [value for value in values[:_SAMPLED_ROWS] + values[-1:] if value is not None]
    decimals = column.decimals if isinstance(column.decimals, int) else 2
    texts = [f"  {value}" if isinstance(value, str) else f"{value:,.{decimals}f}" for value in shown]
    longest = max(map(len, [*texts, *textwrap.wrap(column.heading, _MIN_WIDTH, break_long_words=False), ""]))
    return min(max(longest + 2, _MIN_WIDTH), _MAX_WIDTH)


def _height(cells: Sequence[Any], widths: list[int]) -> float:
    """Excel does not fit a row to its wrapped text when it opens a file."""
    lines = [
        len(textwrap.wrap(cell, width - 2, break_long_words=False))
        for cell, width in zip(cells, widths)
        if isinstance(cell, str)
    ]
    return _LINE_HEIGHT * max([1, *lines]) + 2


def _lay_out(page: Any, sheet: Sheet, widths: list[int], count: int, title: str) -> None:
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.worksheet import Worksheet

    for place, width in enumerate(widths, 1):
        page.column_dimensions[get_column_letter(place)].width = width
    printed = sum(not column.is_aside for column in sheet.columns)
    page.freeze_panes, page.sheet_view.showGridLines = "B2", False
    page.auto_filter.ref = f"A1:{get_column_letter(len(widths))}{count + 1 - sheet.has_total}"
    page.print_area = f"A1:{get_column_letter(printed)}{count + 1}"
    page.print_title_rows, page.print_title_cols = "1:1", "A:A"
    page.page_setup.paperSize, page.page_setup.orientation = Worksheet.PAPERSIZE_A4, "landscape"
    page.sheet_properties.pageSetUpPr.fitToPage = True
    page.page_setup.fitToWidth = math.ceil(sum(widths[:printed]) / _MAX_PAGE_WIDTH)
    page.page_setup.fitToHeight = 0  # as many pages as it takes
    page.page_margins.left = page.page_margins.right = 0.4  # inches
    # & starts a code in a header, which holds 255 characters.
    page.oddHeader.left.text, page.oddHeader.right.text = title[:100].replace("&", "&&"), "&A"
    page.oddFooter.center.text = "Page &P of &N"


class _Cells:
    """A sheet that is only written takes each cell as it comes, so one cell of each style serves all."""

    def __init__(self, page: Any) -> None:
        self._page = page
        self._styled: dict[tuple[str, bool], Any] = {}

    def heading(self, column: Column, is_number: bool) -> Any:
        from openpyxl.styles import Alignment, Font, PatternFill

        cell = self._new("")
        cell.font = Font(name="Calibri", size=11, bold=True, color="FFFFFF")
        cell.fill = PatternFill("solid", fgColor=_GREY if column.is_aside else _GREEN)
        side = {"horizontal": "right"} if is_number else _TEXT_SIDE
        cell.alignment = Alignment(**side, vertical="top", wrap_text=True)
        return _with_value(cell, _NOT_XML.sub(" ", column.heading))

    def holding(self, value: Any, number_format: str, is_bold: bool) -> Any:
        style = "" if isinstance(value, str) else number_format, is_bold
        if style not in self._styled:
            self._styled[style] = self._new(*style)
        return _with_value(self._styled[style], value)

    def _new(self, number_format: str, is_bold: bool = False) -> Any:
        """Without a format, it is for text."""
        from openpyxl.cell import WriteOnlyCell
        from openpyxl.styles import Alignment, Border, Font, Side

        cell = WriteOnlyCell(self._page)
        cell.font = Font(name="Calibri", size=11, bold=is_bold)
        cell.border = Border(bottom=Side("thin", _LINE))
        cell.alignment = Alignment(
            **({} if number_format else _TEXT_SIDE), vertical="top", wrap_text=not number_format
        )
        cell.number_format = number_format or "General"
        cell.quotePrefix = not number_format  # so that it stays text when it is edited
        return cell


def _with_value(cell: Any, value: Any) -> Any:
    cell.value = value
    if isinstance(value, str):
        cell.data_type = "s"  # openpyxl takes =… for a formula, and #N/A for an error
    return cell
