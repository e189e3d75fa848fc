"""A stem's years: their growth, and the start and end of the growing season.

As in treenetproc (Knüsel et al. 2021), the season starts and ends when a share of the year's growth is reached,
and when as much is left. The rules for a record that has only part of a year are our own.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ...common.units import DAY
from .series import as_times
from .stem_days import UNSETTLED
from .zero_growth import LONG_GAP, REST, ZeroGrowth

JANUARY, JULY = 0, 6  # the month in which a year starts
# All are our own choice. Months count from the start of the year.
WINTER = (11, 0, 1)
_SPRING = 3  # from then on, a rise that was left out as refilling may have been growth
_SUMMER = (5, 8)  # its first month, and the one after its last
_NORTHERN_GROWTH, _SOUTHERN_GROWTH = (4, 5, 6, 7), (10, 11, 0, 1)
_SOUTHERN_FACTOR = 2
NEGLIGIBLE_SHARE = 0.01  # of a year's growth
_MAX_UNCOUNTED_SHARE = 0.05
MIN_SUMMER_SHARE = 0.8  # of its days, for its deficit

NO_GROWTH = "the stem did not regain its earlier maximum"


def months_of(seconds: np.ndarray, first_month: int = JANUARY) -> np.ndarray:
    """Since the start of the year 0, so that a division by 12 gives the year and the month in it."""
    return as_times(seconds).astype("datetime64[M]").astype(np.int64) + 12 * 1970 - first_month


def _month_start(year: int, month: int) -> float:
    return float(np.datetime64(12 * (year - 1970) + month, "M").astype("datetime64[s]").astype(np.int64))


def first_month_of(stems: Sequence[ZeroGrowth]) -> int:
    """July if most stems grow far more from November to February than from May to August."""
    votes = 0
    for parts in stems:
        is_dated = (parts.rises > 0) & ~parts.after_gaps(LONG_GAP)
        months = months_of(parts.stem.seconds[is_dated]) % 12
        north, south = (
            parts.rises[is_dated][np.isin(months, own)].sum() for own in (_NORTHERN_GROWTH, _SOUTHERN_GROWTH)
        )
        if north or south:
            votes += 1 if south > _SOUTHERN_FACTOR * north else -1
    return JULY if votes > 0 else JANUARY


@dataclass
class _Season:
    """A row of the table. Times are in seconds."""

    year: int
    growth_recorded: float = np.nan
    growth_in_gaps: float = np.nan
    is_whole: bool = False  # the record holds all of the year's growth
    has_ended: bool = False  # no growth is missing at the year's end
    start: float = np.nan
    end: float = np.nan
    recorded_dates: tuple[float, float] = (np.nan, np.nan)  # the start and end, whatever the doubts
    notes: list[str] = field(default_factory=list)


def stem_seasons(
    parts: ZeroGrowth, days: pd.DataFrame, may_be_frost: np.ndarray, first_month: int, share: float
) -> list[dict[str, Any]]:
    """A row for each year that has readings. `may_be_frost` is for each reading, and `share` is of a year's growth."""
    years = months_of(parts.stem.seconds, first_month) // 12
    after_gaps = parts.after_gaps(LONG_GAP)
    day_months = months_of(days.date.to_numpy().astype("datetime64[s]").astype(float), first_month)
    rows, ended = [], set()
    for year in np.unique(years).tolist():
        own_days = days[day_months // 12 == year]
        edges = [_month_start(year, first_month + month) for month in (0, _SPRING, *_SUMMER, 12)]
        season = _Year(parts, np.flatnonzero(years == year), after_gaps, may_be_frost, edges).season(
            year, share, year - 1 in ended, own_days.amplitude.dropna().median()
        )
        if season.has_ended:
            ended.add(year)
        summer = days[np.isin(day_months - 12 * year, range(*_SUMMER))].dropna(subset="twd_mean")
        if len(summer) < MIN_SUMMER_SHARE * (edges[3] - edges[2]) / DAY:
            season.notes.append("the deficit is known on too few summer days")
            summer = summer[:0]
        rows.append(_row(season, own_days, summer))
    return rows


class _Year:
    """A stem's readings in one year. `edges` are when it begins, its spring, its summer, its autumn and its end."""

    def __init__(
        self,
        parts: ZeroGrowth,
        rows: np.ndarray,
        after_gaps: np.ndarray,
        may_be_frost: np.ndarray,
        edges: list[float],
    ) -> None:
        self._first, self._spring, self._summer_start, self._summer_end, self._last = edges
        self._seconds, self._maximum = parts.stem.seconds[rows], parts.maximum[rows]
        self._rises, self._is_settled = parts.rises[rows], parts.is_settled[rows]
        self._after_gaps, self._may_be_frost = after_gaps[rows], may_be_frost[rows]
        self._missed = parts.stem.missed[rows]
        self._total = float(self._rises.sum())
        # Levels cannot be compared across a restart, so the year is judged by the stretch with most growth.
        self._is_restart = parts.stem.is_restart[rows]
        stretches = np.cumsum(self._is_restart)
        weights = self._rises if self._total else self._is_settled
        self._main = np.flatnonzero(stretches == np.bincount(stretches, weights).argmax())

    def season(self, year: int, share: float, follows_ended: bool, amplitude: float) -> _Season:
        if not self._is_settled.any():
            return _Season(year, notes=[UNSETTLED])
        season = _Season(year, self._total, float(self._rises[self._after_gaps].sum()))
        grown = np.cumsum(self._rises)
        start, middle, end = (int(np.argmax(grown >= own * self._total)) for own in (share, 0.5, 1 - share))
        if self._total:
            season.recorded_dates = (self._seconds[start], self._seconds[end])
        has_start = (
            self._has_start(start, follows_ended) and self._uncounted() <= _MAX_UNCOUNTED_SHARE * self._total
        )
        season.has_ended = self._has_end(end)
        season.is_whole = has_start and season.has_ended
        if not season.is_whole:
            lacking = [name for name, has in [("start", has_start), ("end", season.has_ended)] if not has]
            season.notes.append(f"the record may lack the season's {' and '.join(lacking)}")
            if self._is_restart[1:].any():
                season.notes.append("growth across a pause, or a reset in a gap, is unknown")
        elif not self._total:
            season.notes.append(NO_GROWTH)
        elif self._total < amplitude:
            season.notes.append("too little growth to date: less than a usual day's amplitude")
        else:
            start_doubt, end_doubt = self._start_doubt(start, middle), self._end_doubt(middle, end)
            season.start = np.nan if start_doubt else self._seconds[start]
            season.end = np.nan if end_doubt else self._seconds[end]
            season.notes += filter(None, [start_doubt, end_doubt])
        if not self._is_settled[self._main[0]] and self._is_settled[self._main[-1]]:
            settled = self._seconds[self._main][self._is_settled[self._main]][:1]
            season.notes.append(f"growth counts from {as_times(settled).astype('datetime64[D]')[0]}")
        return season

    def _start_doubt(self, start: int, middle: int) -> str:
        if self._after_gaps[start]:
            return "the start may lie in a gap"
        if self._has_rest(np.arange(start, middle)):  # so an early rise stands apart from the season
            if self._may_be_frost[start]:
                return "an early rise may be from frost, and not growth"
            if not self._is_settled[self._main[0]]:
                return "an early rise may be refilling, and not growth"
        return ""

    def _end_doubt(self, middle: int, end: int) -> str:
        # A stem that was still growing when a gap began may have peaked in it, and be shrunken ever after.
        gap_starts = (self._seconds - self._missed)[end:][self._missed[end:] > REST]
        if self._after_gaps[end] or (gap_starts < self._seconds[end] + REST).any():
            return "the end may lie in a gap"
        if self._may_be_frost[end] and self._has_rest(np.arange(middle, end)):
            return "a late rise may be from frost, and not growth"
        return ""

    def _has_start(self, start: int, follows_ended: bool) -> bool:
        first = self._main[0]
        # What a gap over the turn of the year hid belongs to this year only if the last had ended.
        inherited = self._rises[np.logical_and.accumulate(self._after_gaps)].sum()
        if not follows_ended and inherited > NEGLIGIBLE_SHARE * self._total:
            return False
        if first == 0 and self._is_settled[0] and not self._is_restart[0]:
            return True
        is_early = self._is_settled[self._main] & (self._seconds[self._main] <= self._first + REST)
        return bool(is_early.any()) or (
            self._seconds[first] <= self._summer_start and self._has_rest(self._main[self._main < start])
        )

    def _uncounted(self) -> float:
        """The rise in spring or later, before the maximum was trusted. The record's first day is only its daily swing."""
        seconds = self._seconds[self._main]
        is_open = ~np.roll(self._is_settled[self._main], 1) & (seconds > max(self._spring, seconds[0] + DAY))
        return float(np.diff(self._maximum[self._main], prepend=0)[is_open].sum())

    def _has_end(self, end: int) -> bool:
        last = self._seconds[self._main[-1]]
        return last >= self._last - REST or (
            last >= self._summer_end and self._has_rest(self._main[self._main >= end])
        )

    def _has_rest(self, rows: np.ndarray) -> bool:
        """Whether the stem was seen to stand still for long enough, within these readings."""
        seconds, maximum, doubts = self._seconds[rows], self._maximum[rows], self._after_gaps[rows].cumsum()
        ends = np.searchsorted(seconds, seconds + REST)
        starts = np.flatnonzero(ends < len(rows))
        is_still = maximum[ends[starts]] - maximum[starts] <= NEGLIGIBLE_SHARE * self._total
        return bool((is_still & (doubts[ends[starts]] == doubts[starts])).any())


def _row(season: _Season, days: pd.DataFrame, summer: pd.DataFrame) -> dict[str, Any]:
    start, end, start_recorded, end_recorded = (
        pd.Timestamp(time // DAY * DAY, unit="s")
        for time in (season.start, season.end, *season.recorded_dates)
    )
    return {
        "year": season.year,
        "growth": season.growth_recorded if season.is_whole else np.nan,
        "start": start,
        "end": end,
        "start_doy": start.day_of_year,
        "end_doy": end.day_of_year,
        "length_days": season.end // DAY - season.start // DAY + 1,
        "summer_twd_mean": summer.twd_mean.mean(),
        "summer_twd_max": summer.twd_max.max(),
        "growth_recorded": season.growth_recorded,
        "start_recorded": start_recorded,
        "end_recorded": end_recorded,
        "growth_in_gaps": season.growth_in_gaps,
        "days_recorded": int(days["mean"].count()),
        "note": "; ".join(season.notes),
    }
