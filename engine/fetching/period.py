"""The days to search."""

from __future__ import annotations

import calendar
import datetime
import itertools
import re
from typing import NamedTuple

import numpy as np

from ...common.errors import InputError
from ...common.fetch_inputs import FetchDates
from ..imagery.season import Season
from ..inventory.plot_dates import stated_date
from ..runtime import feedback

# Our own choices: when leaves are out in most forests. In the tropics all the year is needed to see through the cloud.
_NORTHERN_SUMMER, _SOUTHERN_SUMMER = Season((6, 1), (9, 15)), Season((12, 1), (3, 15))
_TROPIC = 23.5
_MAX_YEARS = 10
# The meteorological seasons, named for files.
QUARTERS = {
    "1_dec-feb": Season((12, 1), (2, 29)),
    "2_mar-may": Season((3, 1), (5, 31)),
    "3_jun-aug": Season((6, 1), (8, 31)),
    "4_sep-nov": Season((9, 1), (11, 30)),
}
_MONTH = re.compile("([0-9]{4})[-/.](0?[1-9]|1[0-2])")


class Span(NamedTuple):
    first: datetime.date
    last: datetime.date

    @classmethod
    def of_year(cls, year: int) -> Span:
        return cls(datetime.date(year, 1, 1), datetime.date(year, 12, 31))

    def holds(self, date: datetime.date) -> bool:
        return self.first <= date <= self.last

    def __str__(self) -> str:
        return f"{self.first} to {self.last}"


class Period(NamedTuple):
    span: Span
    season: Season

    @classmethod
    def of(cls, dates: FetchDates, latitude: float, plot_dates: np.ndarray, today: datetime.date) -> Period:
        """Days are taken as given. Years alone stand for their summers, and no dates for the plots' own summer."""
        is_seasonal = bool(dates.season_start or dates.season_end)
        season = Season.of(dates.season_start, dates.season_end)
        given = [text for text in (dates.start, dates.end) if text]
        if not is_seasonal and all(_is_year(text) for text in given) and abs(latitude) > _TROPIC:
            season = _NORTHERN_SUMMER if latitude > 0 else _SOUTHERN_SUMMER
        if not given:
            return cls(_usual_span(season, plot_dates, today), season)
        start, end = (
            _stated(text, name) if text else None
            for text, name in ((dates.start, "START"), (dates.end, "END"))
        )
        if not (start and end):
            if not _is_year(given[0]):
                raise InputError("Give both START and END, or a year alone in either.")
            start = end = Span.of_year(int(given[0]))
        span = Span(start.first, end.last)
        if span.last < span.first:
            raise InputError(f"START ({span.first}) is after END ({span.last}). Swap them.")
        if span.last.year - span.first.year >= _MAX_YEARS:
            raise InputError(f"From START to END is {span}; the limit is {_MAX_YEARS} years. Choose fewer.")
        period = cls(span, season)
        if not period.spans:
            raise InputError(
                f"No day from {span} is in the season, {season}. Change SEASON_START and SEASON_END."
            )
        return period

    @property
    def spans(self) -> list[Span]:
        """The season's unbroken stretches."""
        days = map(
            datetime.date.fromordinal, range(self.span.first.toordinal(), self.span.last.toordinal() + 1)
        )
        runs = [list(run) for is_inside, run in itertools.groupby(days, self.season.holds) if is_inside]
        return [Span(run[0], run[-1]) for run in runs]

    @property
    def middle_year(self) -> float:
        return (self.span.first.year + self.span.last.year) / 2

    def holds(self, date: datetime.date) -> bool:
        return self.span.holds(date) and self.season.holds(date)

    def __str__(self) -> str:
        spans = self.spans
        return str(spans[0]) if len(spans) == 1 else f"{self.span}, in the season {self.season}"


def _is_year(text: str) -> bool:
    return bool(re.fullmatch("(19|20)[0-9]{2}", text))


def _stated(text: str, parameter: str) -> Span:
    if _is_year(text):
        return Span.of_year(int(text))
    if match := _MONTH.fullmatch(text):
        year, month = map(int, match.groups())
        return Span(
            datetime.date(year, month, 1), datetime.date(year, month, calendar.monthrange(year, month)[1])
        )
    day = stated_date(text)
    if len(day) < len("YYYY-MM-DD"):  # of 03/04/2024 only the year is known
        raise InputError(
            f"{parameter} is “{text}”, which is no date, or could be several. Write it like 2024-06-30."
        )
    return Span(*[datetime.date.fromisoformat(day)] * 2)


def _usual_span(season: Season, plot_dates: np.ndarray, today: datetime.date) -> Span:
    """Twelve months around the season of the plots' middle year; but no later than the last season that has ended."""
    year = today.year if (today.month, today.day) > season.last else today.year - 1
    years = sorted(int(date[:4]) for date in plot_dates if date)
    if years:
        year = min(year, years[len(years) // 2])
        feedback.info(f"The plots were measured in {years[len(years) // 2]}, so the imagery is of {year}.")
    else:
        feedback.warn(
            f"No dates were given, so the imagery is of {year}. If the plots are older, set START to their year."
        )
    if not season.spans_new_year:
        return Span.of_year(year)
    month, _ = season.first
    return Span(datetime.date(year - 1, month, 1), datetime.date(year, month, 1) - datetime.timedelta(days=1))
