"""Finds the table in a grid of cells: its header among title lines, and its rows without a closing total."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ..runtime import feedback
from . import numbers
from .table import Table, free_name

SAMPLE_ROWS = 60  # the header must be among them
_MIN_HEADER_WORDS = 0.8  # as a share of the widest row; our own choice
_MAX_SUMMARY_ROWS = 3
_SUMMARY_WORDS = {"total", "totals", "sum", "mean", "average", "grand total", "合计", "总计", "平均"}


def table_below_header(cells: pd.DataFrame, name: str, lengths: list[int] | None = None) -> Table:
    """`lengths` are the numbers of cells in a text file's first lines."""
    top = [[cell.strip() for cell in row] for row in cells.head(SAMPLE_ROWS).to_numpy()]
    header = _find_header(top, name)
    body = cells.iloc[header + 1 :]
    filled = body.to_numpy() != ""
    if lengths and (spilled := filled[:, lengths[header] :].any(axis=1)).any():
        raise InputError(
            f"“{name}”, row {body.index[spilled.argmax()]}, has more cells than the header has names. "
            "Look for a decimal comma or a separator inside a value, and put that value in quotes."
        )
    is_row = _is_data_row(body, filled, name)
    used = [column for column, title in enumerate(top[header]) if title or filled[:, column].any()]
    names: list[str] = []
    repeated = set()
    for column in used:
        title = " ".join(top[header][column].split()) or f"field_{column + 1}"
        if title in names:
            repeated.add(title)
        names.append(free_name(title, names))
    frame = body.iloc[is_row, used].set_axis(names, axis=1)
    return Table(name, frame, is_text=True, repeated=frozenset(repeated))


def _find_header(top: list[list[str]], name: str) -> int:
    """The first wide row that is nearly all words, or else the one with the most."""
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


def _is_data_row(body: pd.DataFrame, filled: np.ndarray, name: str) -> np.ndarray:
    """Neither empty nor a summary at the end."""
    counts = filled.sum(axis=1)
    is_row = counts > 0
    for position in np.flatnonzero(counts == 1):  # it may be only spaces
        is_row[position] = bool("".join(body.iloc[position]).strip())
    for position in np.flatnonzero(is_row)[::-1][:_MAX_SUMMARY_ROWS]:
        first = next(filter(None, body.iloc[position]))
        if first.strip(" :：").casefold() in _SUMMARY_WORDS:
            feedback.info(f"“{name}”: row {body.index[position]} (“{first}”) is a summary and is left out.")
            is_row[position] = False
    return is_row
