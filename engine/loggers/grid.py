"""Places a logger's rows on regular steps of time, with the pauses between its campaigns cut short."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ...common.units import DAY, MINUTE, YEAR_DAYS
from ..tables.table import Table

# All are our own choice.
MAX_GAP = 62 * DAY  # a longer stretch without rows is a pause
_KEPT_PERIODS = 7  # of a pause: a week, for readings within the day
_MAX_PAUSE_YEARS = 15
_MAX_STEPS_PER_ROW = 20
_MIN_INTERVALS = 10
_MIN_RUN = 12  # equal intervals in a row, which show that the logger was set to them
_MIN_SHARE = 0.1  # of the rows, for an interval to set the step, or for a few rows to be a campaign
_CLOCK_TOLERANCE = 3  # seconds
# From these, clocks start again.
_RESET_TIMES = np.array(["1970", "1980", "1990", "2000"], "datetime64[s]").astype(np.int64)
_MIN_RESET_YEARS_AWAY = 3
_YEAR = YEAR_DAYS * DAY


class Change(NamedTuple):
    """A stretch that was logged at another interval than the step."""

    row: int  # its first
    interval: int  # seconds


class Grid(NamedTuple):
    start: float
    step: int  # seconds
    slots: np.ndarray  # each row's step
    pauses: np.ndarray  # the first step of each, and the step after it
    cut_steps: np.ndarray  # how many were cut out of each pause
    changes: list[Change]


def period_of(step: int) -> int:
    """Steps in a day; for daily or rarer data, in a week."""
    return round(DAY / step) if step <= DAY / 2 else 7


def place_rows(table: Table, time_field: str, seconds: np.ndarray, stations: np.ndarray) -> Grid:
    step, changes = _step(table, time_field, seconds, stations)
    # The grid goes through most rows, even if the first was logged by hand between two steps.
    phases, counts = np.unique((seconds - seconds.min()) % step, return_counts=True)
    origin = seconds.min() + phases[counts.argmax()]
    slots = np.floor((seconds - origin) / step + 0.5).astype(np.int64)
    start, slots = origin + slots.min() * step, slots - slots.min()
    logged = np.sort(slots)
    logged = logged[np.diff(logged, prepend=-1) > 0]  # several times quicker than np.unique
    lengths = np.diff(logged) - 1
    before = np.flatnonzero((lengths * step > MAX_GAP) | (lengths > len(logged)))
    _check_campaigns(table, time_field, seconds, slots, np.split(logged, before + 1), step)
    if logged[-1] - lengths[before].sum() > _MAX_STEPS_PER_ROW * len(table):
        raise InputError(
            f"“{table.name}” has rows at fewer than one in {_MAX_STEPS_PER_ROW} of its steps of {minutes(step)}. "
            "Check TIME_FIELD and DATE_ORDER, or split the table where its long gaps are."
        )
    period = period_of(step)
    kept = _KEPT_PERIODS * (period if step <= DAY / 2 else 1)
    cut_steps = (lengths[before] - kept).clip(0) // period * period
    cut_before = np.append(0, cut_steps.cumsum())
    pauses = np.column_stack([logged[before] + 1 - cut_before[:-1], logged[before + 1] - cut_before[1:]])
    slots -= cut_before[np.searchsorted(logged[before + 1], slots, "right")]
    return Grid(float(start), step, slots, pauses, cut_steps, changes)


def minutes(seconds: float) -> str:
    return "1 minute" if seconds == MINUTE else f"{seconds / MINUTE:,.4g} minutes"


def _rounded(intervals: np.ndarray) -> np.ndarray:
    """From a minute up they are whole minutes, despite a clock that is a few seconds off; but 90 seconds stay."""
    is_long = (intervals > MINUTE - _CLOCK_TOLERANCE) & (intervals % (MINUTE / 2) > 0)
    return np.where(is_long, np.round(intervals / MINUTE) * MINUTE, intervals).astype(np.int64)


def _step(
    table: Table, time_field: str, seconds: np.ndarray, stations: np.ndarray
) -> tuple[int, list[Change]]:
    """The usual interval; or, if the logger was set to several, the shortest that a fair share of the rows have."""
    order = np.lexsort((seconds, stations))
    intervals = np.diff(seconds[order])
    is_counted = (np.diff(stations[order]) == 0) & (intervals > 0)
    if is_counted.sum() < _MIN_INTERVALS:
        raise InputError(f"“{table.name}” has too few different times. Check TIME_FIELD.")
    rows, intervals = order[:-1][is_counted], _rounded(intervals[is_counted])
    firsts = np.flatnonzero(np.diff(intervals, prepend=0))
    lengths = np.diff(firsts, append=len(intervals))
    firsts, lengths = firsts[lengths >= _MIN_RUN], lengths[lengths >= _MIN_RUN]
    settings, places = np.unique(intervals[firsts], return_index=True)
    common = [
        one for one in settings if lengths[intervals[firsts] == one].sum() >= _MIN_SHARE * len(intervals)
    ]
    distinct, counts = np.unique(intervals, return_counts=True)
    if not (distinct % (commonest := distinct[counts.argmax()])).any():
        common.append(commonest)  # where most rows are missing, the median is too long
    step = int(min([np.quantile(intervals, 0.5, method="lower"), *common]))
    changes = [Change(int(row), int(one)) for row, one in zip(rows[firsts[places]], settings) if one != step]
    for change in changes:
        if change.interval > step and change.interval % step:
            raise change_error(table, time_field, change, step, "No one step fits both.")
    return step, changes


def change_error(table: Table, time_field: str, change: Change, step: int, reason: str) -> InputError:
    return table.error(
        time_field,
        change.row,
        f"from here the logging interval is {minutes(change.interval)}, and elsewhere it is {minutes(step)}. "
        f"{reason} Split the table where the interval changes.",
    )


def _check_campaigns(
    table: Table,
    time_field: str,
    seconds: np.ndarray,
    slots: np.ndarray,
    campaigns: list[np.ndarray],
    step: int,
) -> None:
    """A mistyped time, or a clock that was reset, must not pass for a campaign."""
    if len(campaigns) == 1:
        return
    largest = max(map(len, campaigns))
    pauses = [np.inf, *(after[0] - before[-1] for before, after in zip(campaigns, campaigns[1:])), np.inf]
    distances = np.minimum(pauses[:-1], pauses[1:])
    first_rows = [int(np.argmax(slots == campaign[0])) for campaign in campaigns]
    strays = []
    for campaign, distance, row in zip(campaigns, distances, first_rows):
        years = distance * step / _YEAR
        is_reset = years > _MIN_RESET_YEARS_AWAY and np.abs(seconds[row] - _RESET_TIMES).min() <= DAY
        is_lone = len(campaign) == 1 or len(campaign) < min(_MIN_INTERVALS, _MIN_SHARE * largest)
        if is_reset or is_lone or years > _MAX_PAUSE_YEARS:
            count = int(((slots >= campaign[0]) & (slots <= campaign[-1])).sum())
            strays.append((not is_reset, count, row, int(distance)))
    if strays:
        _, count, row, distance = min(strays)  # the likeliest to be wrong
        raise table.error(
            time_field,
            row,
            f"{pd.Timestamp(seconds[row], unit='s')} lies {distance:,} steps ({distance * step / DAY:,.0f} days) from "
            "the rest of the record, as after a typing error or a reset of the logger's clock. Correct or delete the "
            f"rows of that stretch ({count:,}). If they are right, give them as a table of their own.",
        )
