"""Which gaps are left blank, and why."""

from __future__ import annotations

from enum import IntEnum

import numpy as np

from ...common.units import DAY
from .gaps import gap_spans
from .kinds import Kind
from .quality import Flag, Quality
from .series import Series

MIN_VALUES = 10  # in a channel; our own choice
# As in REddyProc (Wutzler et al. 2018). It also keeps every fill within a month of a season that was observed.
MAX_GAP_DAYS = 60
_MAX_RARE_STEPS = 3  # for readings so rare that this is longer; our own choice


class Blank(IntEnum):
    NO = 0
    TOO_FEW = 1
    BEFORE = 2
    AFTER = 3
    RAIN = 4
    RESET = 5
    TOO_LONG = 6
    UNTESTED = 7
    PREFILLED = 8  # no blank in the table: the file came with a fill there


REASONS = {
    Blank.TOO_FEW: "too few readings",
    Blank.BEFORE: "before the first reading",
    Blank.AFTER: "after the last reading",
    Blank.RAIN: "rain is not filled",
    Blank.RESET: "reset in the gap",
    Blank.TOO_LONG: "gap too long",
    Blank.UNTESTED: "gap longer than those tested",
}


def max_gap_steps(step: int, max_gap_days: float | None) -> int:
    most = max(int(MAX_GAP_DAYS * DAY / step), _MAX_RARE_STEPS)
    return most if max_gap_days is None else min(most, int(max_gap_days * DAY / step + 1e-6))


def unfillable(series: Series, quality: Quality, max_gap_days: float | None) -> np.ndarray:
    """A `Blank` for each of `series.values`. Whether a gap can be tested is found later."""
    blanks, steps = np.zeros(series.values.shape, np.uint8), len(series.values)
    longest = max_gap_steps(series.step, max_gap_days)
    for column, name in enumerate(series.fields * len(series.stations)):
        is_missing = np.isnan(quality.cleaned[:, column])
        starts, ends = gap_spans(is_missing).T
        causes = {
            Blank.TOO_FEW: np.full(len(starts), (~is_missing).sum() < MIN_VALUES),
            Blank.BEFORE: starts == 0,
            Blank.AFTER: ends == steps,
            # A shower cannot be told from the readings around it, and expected amounts would make every step wet.
            Blank.RAIN: np.full(len(starts), series.kinds[name] == Kind.RAIN),
            # Nobody knows when in the gap the level changed.
            Blank.RESET: quality.flags[ends.clip(max=steps - 1), column] == Flag.JUMP,
            Blank.TOO_LONG: (ends - starts > longest)
            | (np.searchsorted(series.pauses[:, 0], starts) < np.searchsorted(series.pauses[:, 0], ends)),
        }
        blanks[is_missing, column] = np.select(list(causes.values()), list(causes)).repeat(ends - starts)
        slots = series.steps_of(series.prefilled[name], column)
        blanks[slots[is_missing[slots]], column] = Blank.PREFILLED
    return blanks
