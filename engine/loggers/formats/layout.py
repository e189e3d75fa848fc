"""What a logger's file says about its columns. This class reads a plain table, and each format refines it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from ...tables.missing import LOGGER_CODES, is_code, without_nodata
from ...tables.table import Header, Table
from ..kinds import Kind

Rows = list[list[str]]


@dataclass
class Layout(Header):
    """Fields are called as in `titles`, which are made distinct."""

    name: ClassVar[str] = ""  # of the format, as it follows “a” in a sentence
    codes: ClassVar[tuple[float, ...]] = ()  # its fault codes, besides the usual ones
    fault_words: ClassVar[re.Pattern[str]] = re.compile(r"(?i)[-+]?(?:nan|inf(?:inity)?)|#[a-z/0]+[!?]?")

    time_fields: list[str] = field(default_factory=list)
    date_order: str = "auto"
    units: dict[str, str] = field(default_factory=dict)
    kinds: dict[str, Kind] = field(default_factory=dict)
    not_measured: list[str] = field(default_factory=list)  # such as counters, events and flags
    notes: list[str] = field(default_factory=list)  # sentences for the log and the report
    top: Rows = field(default_factory=list)  # the file's first rows

    def __post_init__(self) -> None:
        self.written_titles = self.titles
        self.titles = distinct_names(self.titles)

    @classmethod
    def recognise(cls, rows: Rows) -> Layout | None:
        """From a file's first rows, trimmed and without the empty ones. None if it has another format."""
        raise NotImplementedError

    @staticmethod
    def data_sheets(names: list[str]) -> list[str]:
        """The sheets that hold the record, if the names are those of this format's workbooks."""
        return []

    def prepared(self, table: Table) -> Table:
        """With only its rows of readings, and with any field that has to be derived."""
        return table

    def is_fault(self, values: np.ndarray) -> np.ndarray:
        is_listed = is_code(values, *LOGGER_CODES, *self.codes)
        return ~np.isnan(values) & np.isnan(without_nodata(np.where(is_listed, np.nan, values)))

    def warn_about(self, channels: Sequence[str]) -> None:
        """Of anything that the user should know about these fields."""

    def is_prefilled(self, table: Table, name: str) -> np.ndarray:
        """For each row, whether the file marks the field's value as filled and not measured."""
        flag = f"{name}_filled"  # as `fillgaps` writes it
        if flag in table.fields and table.holds_numbers(flag):
            return table.numbers(flag) == 1
        return np.zeros(len(table), bool)


def distinct_names(titles: Sequence[str]) -> list[str]:
    """A second probe of one name is “Temp (2)”. It cannot be “Temp_2”, which is what QGIS calls a third."""
    names, taken = [], set()
    for title in titles:
        name = base = " ".join(title.split())
        number = 1
        while name and name.casefold() in taken:
            number += 1
            name = f"{base} ({number})"
        names.append(name)
        taken.add(name.casefold())
    return names


def first_cell(rows: Rows, position: int) -> str:
    return rows[position][0] if 0 <= position < len(rows) and rows[position] else ""
