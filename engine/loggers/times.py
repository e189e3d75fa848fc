"""Times as loggers and people write them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...common.errors import InputError, listing
from ..runtime import feedback
from ..tables.table import Table

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_CLOCK = r"(?P<hour>\d{1,2})[:时h](?P<minute>\d\d)[:分]?(?P<second>\d\d(?:[.,]\d+)?)?秒?\s*(?P<half>[ap])?\.?(?:m\.?)?"
_ZONE = r"\s*(?:z|utc|gmt)?(?:(?P<sign>[-+])(?P<zone>\d\d):?(?P<zone_minute>\d\d)?)?"
_STAMP = re.compile(rf"^(?P<date>.*?)(?:(?:^|[t\s,]+|(?<=日)){_CLOCK}{_ZONE})?$")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)[t ]?(\d\d)?(\d\d)?(\d\d)?")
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
    """Seconds since 1970: from one field; a date and a clock; year, day of year and hour; or year, month, day…"""
    if len(fields) == 1:
        return _stamps(table, fields[0], order)
    if len(fields) == 2:
        return _stamps(table, fields[0], order) + _clock(table, fields[1])
    year, second = map(table.numbers, fields[:2])
    if len(fields) == 3 and not re.match("(?i)mon|mm$|月", fields[1]):
        days = np.where((second >= 1) & (second <= 367), second - 1, np.nan)
        seconds = _dates(year, 1, 1) + days * 86_400 + _clock(table, fields[2])
    else:
        seconds = _dates(year, second, table.numbers(fields[2]))
        seconds += _clock(table, fields[3]) if len(fields) > 3 else 0
        seconds += table.numbers(fields[4]) * 60 if len(fields) > 4 else 0
    return _checked(table, fields[1], seconds)


def _checked(table: Table, name: str, seconds: np.ndarray) -> np.ndarray:
    for row in np.flatnonzero(np.isnan(seconds))[:1]:
        raise table.error(
            name, row, f"“{table.labels(name)[row]}” is not a time. Write it like 2024-06-30 14:00."
        )
    return seconds


def _dates(year: np.ndarray, month: np.ndarray | int, day: np.ndarray | int) -> np.ndarray:
    parts = pd.DataFrame({"year": year, "month": month, "day": day})
    parts = parts.where(
        parts.year.between(1700, 2200) & parts.month.between(1, 12) & parts.day.between(1, 31)
    )
    return (pd.to_datetime(parts, errors="coerce") - pd.Timestamp(0)).dt.total_seconds().to_numpy(copy=True)


def _clock(table: Table, name: str) -> np.ndarray:
    if not table.holds_numbers(name):
        return _checked(table, name, _split(table, name)[1])
    hours = table.numbers(name)
    if np.nanmax(hours) > 24:  # written as hhmm
        hours = np.where(hours % 100 < 60, hours // 100 + hours % 100 / 60, np.nan)
    return _checked(table, name, np.where((hours >= 0) & (hours <= 24), hours * 3600, np.nan))


def _split(table: Table, name: str) -> tuple[pd.Series, np.ndarray]:
    """The date's text, and the seconds to add to it."""
    texts = [unicodedata.normalize("NFKC", text).lower().strip("' ") for text in table.labels(name)]
    parts = pd.Series(texts, dtype=object).str.extract(_STAMP)
    hour, minute, second, zone, zone_minute = (
        parts[key].astype(object).fillna("0").str.replace(",", ".").astype(float).to_numpy()
        for key in ("hour", "minute", "second", "zone", "zone_minute")
    )
    hour = np.where(parts.half.isna(), hour, hour % 12 + 12 * (parts.half == "p"))
    offset = (zone * 60 + zone_minute) * np.where(parts.sign == "-", -60, 60)
    if offset.any():
        feedback.info(f"“{name}” has offsets from UTC, so times are given in UTC.")
    return parts.date, np.where(
        (hour <= 24) & (minute < 60), hour * 3600 + minute * 60 + second - offset, np.nan
    )


def _stamps(table: Table, name: str, order: str) -> np.ndarray:
    column = table.frame[name]
    if column.dtype.kind == "M":
        return _checked(table, name, (column - pd.Timestamp(0)).dt.total_seconds().to_numpy())
    compact = [_COMPACT.fullmatch(text.lower()) for text in table.labels(name)]
    if all(compact):
        year, month, day, *parts = np.array([match.groups("0") for match in compact if match], float).T
        return _checked(table, name, _dates(year, month, day) + np.dot([3600, 60, 1], parts))
    if table.holds_numbers(name):
        values = table.numbers(name)
        is_serial, is_epoch = (values > 10_000) & (values < 80_000), (values > 1e8) & (values < 5e9)
        return _checked(
            table, name, np.where(is_serial, (values - 25_569) * 86_400, np.where(is_epoch, values, np.nan))
        )
    dates, clock = _split(table, name)
    codes, texts = pd.factorize(dates.fillna(""))
    return _checked(table, name, _days(list(texts), order, f"“{table.name}”, field “{name}”")[codes] + clock)


def _days(texts: list[str], order: str, where: str) -> np.ndarray:
    readings = {"dmy": np.full((len(texts), 3), np.nan), "mdy": np.full((len(texts), 3), np.nan)}
    for row, text in enumerate(texts):
        figures = re.findall(r"\d+", text)
        month = [_MONTHS.index(word[:3]) + 1 for word in re.findall("[a-z]{3,}", text) if word[:3] in _MONTHS]
        if len(figures) + len(month) != 3 or len(month) > 1:
            continue
        is_year_first = len(figures[0]) == 4 or order == "ymd"
        year = int(figures.pop(0 if is_year_first else -1))
        year += 0 if year > 99 else 2000 if year < 70 else 1900
        first, second = [*month, *map(int, figures)]
        readings["mdy"][row] = year, first, second
        readings["dmy"][row] = (year, first, second) if month or is_year_first else (year, second, first)
    days = {key: _dates(*parts.T) for key, parts in readings.items()}
    if order != "auto":
        return days.get(order, days["mdy"])
    slips = {key: np.isnan(values).sum() for key, values in days.items()}
    # In 12-03-11 the year may be first or last.
    is_short = np.array([bool(re.fullmatch(r"\d\d-\d\d-\d\d", text)) for text in texts])
    differ = np.flatnonzero((days["dmy"] != days["mdy"]) & ~np.isnan(days["dmy"] + days["mdy"]) | is_short)
    if len(differ) and (slips["dmy"] == slips["mdy"] or any(is_short)):
        raise InputError(f"{where}: “{texts[differ[0]]}” could be more than one date. Set DATE_ORDER.")
    return days[min(slips, key=slips.__getitem__)]
