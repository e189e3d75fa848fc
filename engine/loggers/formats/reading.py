"""Reads a logger's file, in whichever format it is, as a table of its readings."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ....common.errors import InputError, listing
from ....common.inputs import SHEET_SUFFIXES, TableInput
from ...runtime import feedback
from ...tables import numbers
from ...tables.header import SAMPLE_ROWS, find_header
from ...tables.reading import read_table
from ...tables.sheets import sheet_names
from ...tables.table import Table
from ..times import DATE_AND_CLOCK
from .campbell import Campbell, check_is_not_binary
from .fluxnet import Fluxnet
from .hobo import Hobo
from .layout import Layout, Rows
from .meter import Meter
from .tomst import Tomst

FORMATS: list[type[Layout]] = [Campbell, Meter, Fluxnet, Tomst, Hobo]
_ROW_ID = "fid"  # which a GeoPackage puts before the other fields


def read_logger_file(source: TableInput) -> tuple[Table, Layout]:
    if Path(source.path).is_file():
        check_is_not_binary(Path(source.path))
    sheets = _data_sheets(source)
    if len(sheets) > 1:
        table = _joined_sheets(source, sheets)
    else:
        source = replace(source, layer=sheets[0]) if sheets else source
        table = read_table(source, partial(_layout, source), feedback.progress)
    if not isinstance(layout := table.header, Layout):
        table, layout = _as_laid_out(table)
    table.aliases = _aliases(table, layout, source.skipped_lines)
    if layout.name:
        feedback.info(f"“{table.name}” is a {layout.name}.")
        table.usual_decimal = _only_mark(layout.top[layout.first_row :]) or table.usual_decimal
    return table, layout


def _recognised(rows: Rows) -> Layout | None:
    filled = [position for position, row in enumerate(rows) if any(row)]
    layout = next(filter(None, (kind.recognise([rows[one] for one in filled]) for kind in FORMATS)), None)
    if layout:
        layout.first_row = [*filled, len(rows)][layout.first_row]
    return layout


def _layout(source: TableInput, rows: Rows, name: str) -> Layout:
    rows, skipped = [[cell.strip() for cell in row] for row in rows], source.skipped_lines
    if not (layout := _recognised(rows)):
        if source.has_header:
            position = skipped + find_header(rows[skipped:], name)
            if any(map(DATE_AND_CLOCK.match, rows[position])):
                raise InputError(f"“{name}” has no header row. Add a first row that names the columns.")
            layout = Layout(rows[position], position + 1)
        else:
            layout = Layout([""] * max(map(len, rows[skipped:]), default=0), skipped)
    layout.top = rows
    return layout


def _as_laid_out(table: Table) -> tuple[Table, Layout]:
    """For a layer, which may be QGIS's copy of a logger's file, with that file's first line for its fields' names."""
    fields = [name for name in table.fields if name != _ROW_ID]
    cells = table.frame.head(SAMPLE_ROWS)[fields].astype(object).itertuples(index=False)
    rows = [
        fields,
        *(["" if pd.isna(cell) else numbers.plain_text(cell) for cell in row] for row in cells),
    ]
    if not (layout := _recognised(rows)):
        return table, Layout(table.fields, 1)
    layout.top = rows
    layout.not_measured.append(_ROW_ID)
    names = {old: new or old for old, new in zip(fields, layout.titles)}
    table = replace(table, frame=table.frame.rename(columns=names))
    return table.take(np.arange(max(layout.first_row - 1, 0), len(table))), layout


def _data_sheets(source: TableInput) -> list[str]:
    if source.layer or not source.path.lower().endswith(SHEET_SUFFIXES) or not Path(source.path).is_file():
        return []
    names = sheet_names(source.path)
    return next(filter(None, (kind.data_sheets(names) for kind in FORMATS)), [])


def _joined_sheets(source: TableInput, sheets: list[str]) -> Table:
    """One below the other, with their fields matched by name."""
    tables, layouts = [], []
    for done, sheet in enumerate(sheets):
        with feedback.step(done / len(sheets), (done + 1) / len(sheets)):
            one = replace(source, layer=sheet)
            tables.append(read_table(one, partial(_layout, one), feedback.progress, may_be_empty=True))
        if not isinstance(layout := tables[-1].header, Layout) or not layout.name:
            raise InputError(
                f"“{Path(source.path).name}” has several sheets that could be meant: {listing(sheets)}. Load the "
                "right one as a layer."
            )
        layouts.append(layout)
    frame = pd.concat([table.frame for table in tables], ignore_index=True).fillna("").astype(object)
    first = layouts[0]
    frame.index += first.first_row + 1
    first.units = {name: unit for layout in layouts for name, unit in layout.units.items()}
    first.notes.append(f"The sheets {listing(sheets)} were joined, and their rows numbered through.")
    return replace(tables[0], frame=frame)


def _aliases(table: Table, layout: Layout, skipped_lines: int) -> dict[str, str]:
    """What QGIS calls each column, having taken the first line for the header; and what the file calls it."""
    fields = [name or f"field_{number}" for number, name in enumerate(layout.titles, 1)]
    aliases = {f"field_{number}": name for number, name in enumerate(fields, 1)}
    for row in [*layout.top[: layout.first_row], *layout.top[skipped_lines : skipped_lines + 1]]:
        seen: Counter[str] = Counter()
        for title, name in zip(row, fields):
            aliases[f"{title}_{seen[title]}" if seen[title] else title] = name
            seen[title] += 1
    return {alias: name for alias, name in aliases.items() if alias and name in table.fields}


def _only_mark(rows: Rows) -> str:
    """In a logger's own file, 18.771 has decimals, whatever its separator suggests."""
    figures = "".join(filter(numbers.decimal_marks, itertools.chain(*rows)))
    marks = {".", ","} & set(figures)
    return marks.pop() if len(marks) == 1 else ""


def without_later_headers(table: Table, layout: Layout, time_field: str) -> Table:
    """A download that was appended to a file brings its header along, which must be the same as the first."""
    if time_field not in layout.titles or not layout.top or not table.has_words(time_field):
        return table
    column, header = layout.titles.index(time_field), layout.top[: layout.first_row]
    above = ["".join(row[column : column + 1]) for row in header]
    if (title := layout.written_titles[column]) not in above or not _wording(title):
        return table
    place, numbers_of_rows = above.index(title), table.row_numbers
    codes, distinct = table.factorize(time_field)
    wording, start = _wording(title), title[0].casefold()
    titles = [
        code
        for code, cell in enumerate(distinct)
        if cell and cell[0].casefold() == start and _wording(cell) == wording
    ]
    is_header = np.zeros(len(table), bool)
    for names_row in numbers_of_rows[np.isin(codes, titles)]:
        for line, expected in enumerate(header):
            number = names_row + line - place
            position = min(int(np.searchsorted(numbers_of_rows, number)), len(table) - 1)
            cell = distinct[codes[position]].strip() if codes[position] >= 0 else ""
            is_alike = _wording(cell) == _wording(above[line]) and bool(cell) == bool(above[line])
            if numbers_of_rows[position] == number and is_alike:
                is_header[position] = True
                if line >= place or isinstance(layout, Meter):
                    _check_same(table.take(np.array([position])), layout, expected, time_field)
    if count := int(np.isin(codes, titles).sum()):
        layout.notes.append(f"Headers of appended downloads were left out ({count:,}).")
    return table.take(~is_header)


def _wording(text: str) -> str:
    """Without figures, such as a count of records, which differ from one download to the next."""
    return re.sub(r"[\d\s]", "", text).casefold()


def _check_same(row: Table, layout: Layout, expected: list[str], time_field: str) -> None:
    for name, first in zip(layout.titles, expected):
        later = numbers.plain_text(row.column(name).iloc[0]) if name in row.fields else first
        if later.lstrip("\ufeff") != first and not (name == time_field and isinstance(layout, Meter)):
            raise row.error(
                name,
                0,
                f"a new header has “{later}” where the first has “{first}”, so the logger's settings had changed. "
                "Split the file there.",
            )
