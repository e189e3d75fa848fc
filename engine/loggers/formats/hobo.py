"""Onset's HOBO loggers, as HOBOware, HOBOconnect and HOBOlink export them."""

from __future__ import annotations

import re

import numpy as np

from ...tables import numbers
from ...tables.table import Table
from ..units import unit_in_name
from .layout import Layout, Rows, first_cell

# Onset's technical note “-888.888 Data Values”: a sensor that does not answer. Exports round it.
_NO_ANSWER = (-888.888, -888.88, -888.89, -888.9, -888.8)
_ZONE = re.compile(r"(?i).*\bGMT ?[-+]\d")  # in any of HOBOware's languages
_TIME = re.compile(r"(?i)(?:date[- ]time|date|time)\b")
_DATE = re.compile(r"(?i)date|datum|fecha|data|日期")
_EVENT = re.compile(
    r"(?i)(?:coupler|host connect|end of file|button (?:up|down)|(?:bad|good) battery|new interval|interval change"
    r"|eof$|started|stopped|events?\b)"
)
_MARKS = re.compile(r"(?i).*(?:LGR S/N|\bc:\d)|ch: ?\d|coupler|host connect|end of file|line#|date-time \(")


class Hobo(Layout):
    name = "HOBO export"
    codes = _NO_ANSWER

    @classmethod
    def recognise(cls, rows: Rows) -> Layout | None:
        for position, row in enumerate(rows):
            zoned = [column for column, title in enumerate(row) if _ZONE.match(title)]
            if sum(map(bool, row)) < 2 or not (zoned or any(map(_TIME.match, row))):
                continue
            has_title = first_cell(rows, position - 1).startswith("Plot Title")
            if has_title or any(map(_MARKS.match, row)) or (zoned and row[0] == "#"):
                layout = cls(row, position + 1)
                layout.not_measured = [name for name in layout.titles if _EVENT.match(name)]
                if zoned:
                    first = zoned[0] - bool(zoned[0] and _DATE.fullmatch(row[zoned[0] - 1]))
                    layout.time_fields = layout.titles[first : zoned[0] + 1]
                    if first == 1 and not unit_in_name(row[0]):  # the counter, in any language
                        layout.not_measured.append(layout.titles[0])
                return layout
        return None

    @staticmethod
    def data_sheets(names: list[str]) -> list[str]:
        return [name for name in names if name.lower() == "data" and "details" in map(str.lower, names)]

    def prepared(self, table: Table) -> Table:
        """Without the rows that only log an event, such as a download. They lie between the steps."""
        has_reading, has_event = np.zeros((2, len(table)), bool)
        for name in table.fields:
            is_counter = name in ("#", "Line#") or (name in self.not_measured and not _EVENT.match(name))
            if is_counter or _TIME.match(name) or name in self.time_fields:
                continue
            codes, distinct = table.factorize(name)
            is_filled = np.array([*(bool(numbers.plain_text(cell)) for cell in distinct), False])[codes]
            if _EVENT.match(name):
                has_event |= is_filled
            elif numbers.are_most(distinct[codes[is_filled]]):
                has_reading |= is_filled
            elif len(np.unique(codes[is_filled])) == 1 and not is_filled.all():  # “Logged”, in any language
                has_event |= is_filled
        if count := int((has_event & ~has_reading).sum()):
            self.notes.append(f"Rows that held only an event, such as a download, were left out ({count:,}).")
        return table.take(has_reading | ~has_event)
