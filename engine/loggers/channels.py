"""Which fields of a logger table are measurements, and their readings."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...common.errors import InputError, listing
from ..runtime import feedback
from ..tables import numbers
from ..tables.table import Table
from .formats.layout import Layout
from .units import unit_in_name

_NOT_MEASURED = re.compile(
    r"(?i)(?:line ?)?#|fid|objectid|record|rec(?:ord)?[_ .]?(?:no|nr|nbr|num|number)|.*(?:\b|_)(?:id|qc|flag|filled)"
    r"|year|month|day|doy|hour|minute|timestamp.*|.*_tm[xn]|(?:qc|flag)_.*"
)
# These are counters only if they count the rows.
_MAY_COUNT = re.compile(
    r"(?i)(?:index|idx|n|no|nr|n\.?[°º]|num|number|row|line|scan|count|counter|x|field_1|unnamed.*)\.?"
)
_COMPANIONS = ("filled", "lower", "upper", "flag", "clean")  # what `fillgaps` writes beside a channel


class Channel(NamedTuple):
    readings: np.ndarray  # by row
    is_fault: np.ndarray  # where a code stood in place of the reading
    unit: str


def companions(fields: Sequence[str]) -> set[str]:
    """The fields that `fillgaps` added to a table."""
    return {f"{name}_{end}" for name in fields if f"{name}_filled" in fields for end in _COMPANIONS}


def measured_fields(table: Table, layout: Layout, others: Sequence[str]) -> list[str]:
    """`others` are the fields of times and stations."""
    skipped = {*others, *layout.not_measured, *companions(table.fields)}
    return [
        name
        for name in table.fields
        if name not in skipped and not _NOT_MEASURED.fullmatch(name) and not _counts_rows(table, name)
    ]


def _counts_rows(table: Table, name: str) -> bool:
    if not _MAY_COUNT.fullmatch(name):
        return False
    counts = [int(text) for text in table.head().labels(name) if text.isdecimal()]
    return 2 * sum(abs(after - before) == 1 for before, after in zip(counts, counts[1:])) > len(counts)


def read_channels(
    table: Table, layout: Layout, wanted: Sequence[str], offered: Sequence[str]
) -> dict[str, Channel]:
    """All of the wanted fields, and those of the offered ones that hold readings."""
    channels, texts, empty = {}, [], []
    names = list(dict.fromkeys([*wanted, *offered]))
    for done, name in enumerate(names):
        feedback.progress(done / len(names))
        if (channel := _read(table, layout, name, name in wanted)) is None:
            texts.append(name)
        elif name not in wanted and np.isnan(channel.readings).all():
            empty.append(name)
        else:
            channels[name] = channel
    if not channels:
        raise InputError(f"“{table.name}” has no field of numbers. It has: {listing(table.fields, 40)}.")
    if empty:
        feedback.warn(f"These fields hold no reading, and are not used: {listing(empty, 40)}.")
    if texts:
        has_figures = any(
            numbers.decimal_marks(numbers.split_unit(numbers.plain_text(cell))[0])
            for name in texts
            for cell in table.factorize(name)[1]
        )
        (feedback.warn if has_figures else feedback.info)(
            f"These fields hold mostly text, or numbers in several units, and are not used: {listing(texts, 40)}. "
            "If one is a measurement, leave only numbers in its cells."
        )
    return channels


def _read(table: Table, layout: Layout, name: str, is_wanted: bool) -> Channel | None:
    """None for a field of text."""
    unit = layout.units.get(name) or unit_in_name(name)
    if table.head().column(name).dtype.kind in "iufb":
        values, is_word = table.numbers(name), np.zeros(len(table), bool)
    else:
        codes, distinct = table.factorize(name)
        texts = np.array([*(str(cell).strip() for cell in distinct), ""], object)
        words = [
            code
            for code, text in enumerate(texts)
            if not text[:1].isdigit() and layout.fault_words.fullmatch(text)
        ]
        texts[words], is_word = "", np.isin(codes, words)
        if not numbers.are_most(texts[codes]):
            figures, units = zip(*map(numbers.split_unit, texts))
            if len(found := set(units) - {""}) == 1 and numbers.are_most(np.array(figures, object)[codes]):
                texts, unit = np.array(figures, object), found.pop()
                feedback.info(f"“{name}” is read without the unit in its cells, “{unit}”.")
            elif not is_wanted:
                return None
        values = table.numbers_of(name, codes, texts)  # which names a cell at fault
    is_fault = is_word | layout.is_fault(values)
    return Channel(np.where(is_fault, np.nan, values), is_fault, unit)
