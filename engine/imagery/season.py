"""A part of the year, which may span the new year."""

from __future__ import annotations

import calendar
import datetime
import re
from typing import NamedTuple

from ...common.errors import InputError

_LEAP_YEAR = 2000  # any that has 29 February


class Season(NamedTuple):
    first: tuple[int, int] = (1, 1)  # month and day
    last: tuple[int, int] = (12, 31)

    @classmethod
    def of(cls, start: str, end: str) -> Season:
        return cls(
            _month_and_day(start or "01-01", "SEASON_START"), _month_and_day(end or "12-31", "SEASON_END")
        )

    @property
    def spans_new_year(self) -> bool:
        return self.last < self.first

    def holds(self, date: datetime.date) -> bool:
        day = (date.month, date.day)
        if self.spans_new_year:
            return day >= self.first or day <= self.last
        return self.first <= day <= self.last

    def __str__(self) -> str:
        return " to ".join(f"{month:02}-{day:02}" for month, day in self)


def _month_and_day(text: str, parameter: str) -> tuple[int, int]:
    if match := re.fullmatch(r"(\d\d?)-(\d\d?)", text):
        month, day = map(int, match.groups())
        if 1 <= month <= 12 and 1 <= day <= calendar.monthrange(_LEAP_YEAR, month)[1]:
            return month, day
    raise InputError(f"{parameter} is month-day, such as 06-15 for 15 June; “{text}” is not.")
