"""Finds the table in a grid of cells: its header among title lines, and its rows without a closing total."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ..runtime import feedback
from . import numbers
from .packed import PackedCells, is_filled, pack
from .table import Header, Table, free_name

SAMPLE_ROWS = 60  # the header must be among them
_MIN_HEADER_WORDS = 0.8  # as a share of the widest row; our own choice
_MAX_SUMMARY_ROWS = 3
_SUMMARY_WORDS = {"total", "totals", "sum", "mean", "average", "grand total", "合计", "总计", "平均"}

HeaderFinder = Callable[[list[list[str]], str], Header]  # from the sample rows and the table's name


def plain_header(rows: list[list[str]], name: str) -> Header:
    position = find_header(rows, name)
    return Header(rows[position], position + 1)


def table_below_header(grids: Iterable[np.ndarray], name: str, header: Header, is_csv: bool = False) -> Table:
    """`grids` are blocks of rows of text, all as wide; the first has the sample rows, if there are so many."""
    grids = iter(grids)
    first = next(grids)
    titles = header.titles + [""] * (first.shape[1] - len(header.titles))
    blocks: list[list[bytes]] = [[] for _ in titles]
    starts, is_row = [0], [np.zeros(0, bool)]
    last_rows: deque[tuple[int, str]] = deque(maxlen=_MAX_SUMMARY_ROWS)
    first_number = header.first_row + 1  # of the row below the header
    for grid in filter(len, itertools.chain([first[header.first_row :]], grids)):
        if header.wide_line and (is_wide := grid[:, 0] == header.wide_line).any():
            grid = np.where(is_wide[:, None] & (np.arange(len(titles)) > 0), "", grid)
        if is_csv and (spilled := (grid[:, len(header.titles) :] != "").any(axis=1)).any():
            raise InputError(
                f"“{name}”, row {first_number + starts[-1] + spilled.argmax()}, has more cells than the header has "
                "names. Look for a decimal comma or a separator inside a value, and put that value in quotes."
            )
        for column, cells in zip(blocks, grid.T):
            column.append(pack(cells.tolist(), is_csv))
        is_row.append(_has_text(grid))
        for row in np.flatnonzero(is_row[-1])[-_MAX_SUMMARY_ROWS:]:
            last_rows.append((starts[-1] + row, next(filter(None, grid[row]))))
        starts.append(starts[-1] + len(grid))
        feedback.check_cancelled()
    is_kept = np.concatenate(is_row)
    for position, text in last_rows:
        if is_summary(text):
            feedback.info(f"“{name}”: row {first_number + position} (“{text}”) is a summary and is left out.")
            is_kept[position] = False
    fields, repeated = _named(titles, blocks)
    positions = np.flatnonzero(is_kept)
    cells = PackedCells(fields, np.array(starts[:-1]), positions, pd.Index(positions + first_number))
    return Table(name, cells, is_text=True, repeated=repeated, header=header)


def _named(titles: list[str], blocks: list[list[bytes]]) -> tuple[dict[str, list[bytes]], frozenset[str]]:
    """The columns that have a title or a value, and the titles that several of them have."""
    fields: dict[str, list[bytes]] = {}
    repeated = set()
    for number, (title, column) in enumerate(zip(titles, blocks), 1):
        if title.strip() or any(map(is_filled, column)):
            title = " ".join(title.split()) or f"field_{number}"
            if title in fields:
                repeated.add(title)
            fields[free_name(title, fields)] = column
    return fields, frozenset(repeated)


def find_header(rows: list[list[str]], name: str) -> int:
    """The first wide row that is nearly all words, or else the one with the most."""
    top = [[cell.strip() for cell in row] for row in rows]
    widths = [sum(map(bool, row)) for row in top]
    if not any(widths):
        raise InputError(f"“{name}” is empty.")
    word_counts = {
        position: sum(not numbers.is_blank(cell) and not numbers.decimal_marks(cell) for cell in row)
        for position, row in enumerate(top)
        if 2 * widths[position] > max(widths)
    }
    if not any(word_counts.values()):
        raise InputError(f"“{name}” has no header row. Add a first row that names the columns.")
    enough = min(max(word_counts.values()), _MIN_HEADER_WORDS * max(widths))
    return next(position for position, count in word_counts.items() if count >= enough)


def is_summary(first_cell: str) -> bool:
    return first_cell.strip(" :：").casefold() in _SUMMARY_WORDS


def _has_text(grid: np.ndarray) -> np.ndarray:
    """For each row. Most show it in their first cell."""
    has_text = np.zeros(len(grid), bool)
    for column in grid.T:
        if not len(unseen := np.flatnonzero(~has_text)):
            break
        has_text[unseen] = list(map(bool, map(str.strip, column[unseen])))
    return has_text
