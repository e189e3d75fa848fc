"""Which fields of a logger table are measurements, and their readings."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...common.errors import InputError, listing
from ..runtime import feedback
from ..tables import numbers
from ..tables.missing import LOGGER_CODES, is_code
from ..tables.table import Table

_NOT_MEASURED = re.compile(
    r"(?i)record|.*(?:\b|_)(?:id|qc|flag|filled)|year|month|day|doy|hour|minute|timestamp.*"
)


def read_channels(
    table: Table, named: Sequence[str], first: str, others: Sequence[str]
) -> tuple[list[str], np.ndarray]:
    """The fields, and their readings shaped (row, field). `others` are the fields of times and stations."""
    wanted = [table.find(name) for name in [first, *named] if name]
    offered = [name for name in table.fields if name not in others and not _NOT_MEASURED.fullmatch(name)]
    readings, skipped = {}, []
    for name in dict.fromkeys(wanted if named else wanted + offered):
        if table.holds_numbers(name):
            readings[name] = table.numbers(name)
        elif (values := _without_unit(table, name)) is not None:
            readings[name] = values
        elif name in wanted:
            readings[name] = table.numbers(name)  # which names the cell at fault
        else:
            skipped.append(name)
    if not readings:
        raise InputError(f"“{table.name}” has no field of numbers. It has: {listing(table.fields, 40)}.")
    if skipped:
        has_figures = any(
            numbers.decimal_marks(numbers.split_unit(text)[0])
            for name in skipped
            for text in set(table.labels(name))
        )
        (feedback.warn if has_figures else feedback.info)(
            f"These fields hold mostly text, or numbers in several units, and are not used: {listing(skipped, 40)}. "
            "If one is a measurement, leave only numbers in its cells."
        )
    values = np.column_stack(list(readings.values()))
    values[is_code(values, *LOGGER_CODES)] = np.nan
    return list(readings), values


def _without_unit(table: Table, name: str) -> np.ndarray | None:
    """The numbers of cells such as `12.5 °C`; None unless most cells are so, and all in one unit."""
    codes, labels = pd.factorize(table.labels(name))
    figures, units = zip(*map(numbers.split_unit, labels))
    if len(found := set(units) - {""}) != 1:
        return None
    frame = pd.DataFrame({name: np.array(figures, object)[codes]}, table.column(name).index, dtype=object)
    bare = replace(table, frame=frame)
    if not bare.holds_numbers(name):
        return None
    feedback.info(f"“{name}” is read without the unit in its cells, “{found.pop()}”.")
    return bare.numbers(name)
