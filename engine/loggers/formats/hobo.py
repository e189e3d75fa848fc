"""Onset's HOBO loggers, as HOBOware, HOBOconnect and HOBOlink export them."""

from __future__ import annotations

import re

import numpy as np

from ...tables import numbers
from ...tables.table import Table
from .layout import Layout, Rows, first_cell

# Onset's technical note “-888.888 Data Values”: a sensor that does not answer. Exports round it.
_NO_ANSWER = (-888.888, -888.88, -888.89, -888.9, -888.8)
_ZONE = re.compile(r"(?i).*\bGMT ?[-+]\d")  # in any of HOBOware's languages
_TIME = re.compile(r"(?i)(?:date[- ]time|date|time)\b")
_DATE = re.compile(r"(?i)date|datum|fecha|data|日期")
_EVENT = re.compile(
    r"(?i)(?:coupler|host connect|end of file|button (?:up|down)|(?:bad|good) battery|new interval|interval change"
    r"|started|stopped|events?\b)"
)
_SERIAL = re.compile(r"LGR S/N|\bc:\d|^ch: ?\d", re.IGNORECASE)


class Hobo(Layout):
    name = "HOBO export"
    codes = _NO_ANSWER

    @classmethod
    def recognise(cls, rows: Rows) -> Layout | None:
        for position, row in enumerate(rows):
            times = [
                column for column, title in enumerate(row[:3]) if _ZONE.match(title) or _TIME.match(title)
            ]
            if not times or sum(map(bool, row)) < 2:
                continue
            has_marks = row[0] in ("#", "Line#") or first_cell(rows, position - 1).startswith("Plot Title")
            if has_marks or any(
                _ZONE.match(title) or _SERIAL.search(title) or _is_event(title) for title in row
            ):
                if times[0] and _DATE.fullmatch(row[times[0] - 1]):
                    times.insert(0, times[0] - 1)
                layout = cls(row, position + 1)
                layout.time_fields = [layout.titles[column] for column in times]
                layout.not_measured = [name for name in layout.titles if _EVENT.match(name)]
                return layout
        return None

    @staticmethod
    def data_sheets(names: list[str]) -> list[str]:
        return [name for name in names if name.lower() == "data" and "details" in map(str.lower, names)]

    def prepared(self, table: Table) -> Table:
        """Without the rows that only log an event, such as a download. They lie between the steps."""
        has_reading, has_event = np.zeros((2, len(table)), bool)
        for name in table.fields:
            if name in self.time_fields or table.fields.index(name) < table.fields.index(self.time_fields[0]):
                continue
            codes, distinct = table.factorize(name)
            is_filled = np.array([*(bool(numbers.plain_text(cell)) for cell in distinct), False])[codes]
            if name in self.not_measured or not numbers.are_most(distinct[codes[is_filled]]):
                has_event |= is_filled
            else:
                has_reading |= is_filled
        if count := int((has_event & ~has_reading).sum()):
            self.notes.append(f"Rows that held only an event, such as a download, were left out ({count:,}).")
        return table.take(has_reading | ~has_event)


def _is_event(title: str) -> bool:
    """One that only a HOBO has."""
    return title.lower().startswith(("coupler", "host connect", "end of file"))
