"""Finds a logger table's time fields, and reads them as seconds since 1970."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...common.errors import InputError, listing
from ...common.units import DAY, HOUR, MINUTE
from ..runtime import feedback
from ..tables import timestamps
from ..tables.table import Table

_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)[t ]?((?:\d\d){0,3})")  # such as 202406301400
_BARE_DATE = r"\d+[-/.]\d+[-/.]\d+"  # a spreadsheet's midnight, among times that have a date
_MAX_OFFSETS = 2  # from UTC: winter and summer time
_MONTH_FIELD = re.compile("(?i)mon|mm$|月")
_MAX_DAY_OF_YEAR = 367  # a leap year's last midnight may be written as the next day
_SERIAL_OF_1970 = 25_569  # spreadsheets count days from 30 December 1899
_SERIAL_OF_1904 = 1462  # or, if a workbook says so, from 1 January 1904
# Which numbers pass for times is our own choice.
_MIN_SERIAL, _MAX_SERIAL = 10_000, 80_000  # 1927 to 2119
_MIN_UNIX_TIME, _MAX_UNIX_TIME = 1e8, 5e9  # 1973 to 2128
_USUAL_FIELDS = [
    ["year", "doy|day_?of_?year|jday|jd", "hour"],
    ["year", "month", "day", "hour", "minute|min"],
    ["year", "month", "day", "hour"],
    ["year", "month", "day"],
    ["date|日期", "time|hour|时间"],
    ["timestamp(?:_start)?|date_?time|time|ts|date|时间|日期"],
]


def time_fields(table: Table, named: Sequence[str]) -> list[str]:
    if named:
        return list(map(table.find, named))
    for patterns in _USUAL_FIELDS:
        found = [
            next((name for name in table.fields if re.fullmatch(one, name, re.I)), "") for one in patterns
        ]
        if all(found):
            feedback.info(f"Times are read from {listing(found)}.")
            return found
    raise InputError(f"Name the time in TIME_FIELD. “{table.name}” has: {listing(table.fields, 40)}.")


def read_times(table: Table, fields: list[str], order: str) -> np.ndarray:
    """From one field; a date and a clock; year, day of year and hour; or year, month, day, hour and minute."""
    if len(fields) <= 2:
        seconds = _read_timestamps(table, fields[0], order)
        _check_times(table, fields[0], seconds)
        return seconds + _read_clock(table, fields[1]) if len(fields) == 2 else seconds
    year = table.numbers(fields[0])
    if len(fields) == 3 and not _MONTH_FIELD.match(fields[1]):
        day = table.numbers(fields[1])
        days_before = np.where((day >= 1) & (day <= _MAX_DAY_OF_YEAR), day - 1, np.nan)
        seconds = timestamps.dates_from_parts(year, 1, 1) + days_before * DAY + _read_clock(table, fields[2])
    else:
        seconds = timestamps.dates_from_parts(year, table.numbers(fields[1]), table.numbers(fields[2]))
        if len(fields) > 3:
            seconds += _read_clock(table, fields[3])
        if len(fields) > 4:
            seconds += table.numbers(fields[4]) * MINUTE
    _check_times(table, fields[1], seconds)
    return seconds


def _check_times(table: Table, name: str, seconds: np.ndarray) -> None:
    if np.isnan(seconds).any():
        row = int(np.isnan(seconds).argmax())
        raise table.error(
            name, row, f"“{table.labels(name)[row]}” is not a time. Write it like 2024-06-30 14:00."
        )


def _read_timestamps(table: Table, name: str, order: str) -> np.ndarray:
    if (column := table.column(name)).dtype.kind == "M":
        return timestamps.epoch_seconds(column)
    texts = table.labels(name)
    compact = [match.groups() for text in texts if (match := _COMPACT.fullmatch(text.lower()))]
    if len(compact) == len(texts):
        *date, clock = zip(*compact)
        hhmmss = [digits.ljust(6, "0") for digits in clock]
        return timestamps.dates_from_parts(*np.array(date, float)) + timestamps.parse_clocks(hhmmss)
    if table.holds_numbers(name):
        values = table.numbers(name)
        is_serial = (values > _MIN_SERIAL) & (values < _MAX_SERIAL)
        is_unix_time = (values > _MIN_UNIX_TIME) & (values < _MAX_UNIX_TIME)
        days = values - _SERIAL_OF_1970 + (_SERIAL_OF_1904 if table.counts_from_1904 else 0)
        return np.select([is_serial, is_unix_time], [days * DAY, values], np.nan)
    parts = timestamps.split_timestamps(texts)
    clock_seconds = _clock_in_utc(parts, name)
    return timestamps.parse_dates(parts.date, order, f"“{table.name}”, field “{name}”") + clock_seconds


def _read_clock(table: Table, name: str) -> np.ndarray:
    """Seconds since midnight."""
    if table.holds_numbers(name):
        hours = table.numbers(name)
        if np.nanmax(hours) > 24:  # written as hhmm
            minutes = hours % 100
            hours = np.where(minutes < 60, hours // 100 + minutes / 60, np.nan)
        seconds = np.where((hours >= 0) & (hours <= 24), hours * HOUR, np.nan)
    else:
        parts = timestamps.split_timestamps(table.labels(name))
        is_read = (parts.clock != "") | parts.date.str.fullmatch(_BARE_DATE)
        seconds = np.where(is_read, _clock_in_utc(parts, name), np.nan)
    _check_times(table, name, seconds)
    return seconds


def _clock_in_utc(parts: pd.DataFrame, name: str) -> np.ndarray:
    offsets = timestamps.parse_offsets(parts.offset)
    if len(np.unique(offsets[np.abs(offsets) > 0])) > _MAX_OFFSETS:
        raise InputError(f"“{name}” seems to hold intervals, such as 10:00-11:00. Keep only one end of each.")
    if offsets.any():
        feedback.info(f"“{name}” has offsets from UTC, so times are given in UTC.")
    return timestamps.apply_am_pm(timestamps.parse_clocks(parts.clock), parts.am_pm) - offsets
