"""Splits a stem's size into growth and tree water deficit, by the zero-growth concept (Zweifel et al. 2016).

A stem grows only while it is larger than it has ever been. What it lacks of that maximum is its water deficit.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...common.units import DAY, HOUR
from .quality import Flag, Quality
from .series import Series

# All are our own choice.
SHORT_GAP = 2 * HOUR  # of missing readings; so short a gap hides little of a day's course
LONG_GAP = DAY  # a longer one can hide a date, and the size of a reset
REST = 14 * DAY  # without growth
_MAX_REFILLING = 30 * DAY  # by then a stem is taken to have regained any maximum that a gap hid


@dataclass
class Stem:
    """One dendrometer's accepted readings. Each array has a value for each of them."""

    steps: np.ndarray
    seconds: np.ndarray
    sizes: np.ndarray  # without jumps
    missed: np.ndarray  # the seconds of missing readings just before
    is_restart: np.ndarray  # its level cannot be compared with the reading before

    @classmethod
    def of(cls, series: Series, quality: Quality, channel: int, seconds: np.ndarray) -> Stem:
        """`seconds` are those of the series' steps. A pause, or a reset in a long gap, restarts the record."""
        steps = np.flatnonzero(~np.isnan(quality.cleaned[:, channel]))
        missed = np.diff(seconds[steps], prepend=seconds[steps[:1]] - series.step) - series.step
        jumps = np.cumsum(quality.flags[:, channel] == Flag.JUMP)[steps]
        campaigns = np.searchsorted(series.pauses[:, 0], steps, "right")
        is_restart = (np.diff(campaigns, prepend=-1) > 0) | (
            (np.diff(jumps, prepend=0) > 0) & (missed > LONG_GAP)
        )
        return cls(steps, seconds[steps], quality.cleaned[steps, channel], missed, is_restart)


@dataclass
class ZeroGrowth:
    """Each array has a value for each of the stem's readings."""

    stem: Stem
    maximum: np.ndarray  # since the last restart
    is_settled: np.ndarray  # the maximum is the stem's true one, so growth and deficit are known
    rises: np.ndarray  # the growth since the reading before; 0 where it is not known

    @property
    def deficit(self) -> np.ndarray:
        return np.where(self.is_settled, self.maximum - self.stem.sizes, np.nan)

    def after_gaps(self, longer_than: float) -> np.ndarray:
        """The readings whose rise may be growth that happened in a gap of more than so many seconds.

        The stem may have peaked unseen, and shows that only when it is full again. So the doubt lasts until a day
        after its next maximum, but no longer than the gap did, or a day if that is longer.
        """
        stem = self.stem
        gaps = np.flatnonzero((stem.missed > longer_than) & ~stem.is_restart)
        rise_times = np.append(stem.seconds[self.rises > 0], np.inf)
        next_rises = rise_times[np.searchsorted(rise_times, stem.seconds[gaps])]
        ends = np.full(len(stem.seconds), -np.inf)
        ends[gaps] = np.minimum(
            next_rises + DAY, stem.seconds[gaps] + stem.missed[gaps].clip(DAY, _MAX_REFILLING)
        )
        return stem.seconds < np.maximum.accumulate(ends)

    @property
    def is_unplaced(self) -> np.ndarray:
        """The rises that count in a total, but belong to no known hour or day."""
        return self.after_gaps(SHORT_GAP) & (self.rises > 0)


def zero_growth(stem: Stem, step: int, settling_days: int, in_hindsight: bool) -> ZeroGrowth:
    """Without hindsight, each value depends only on the readings up to its own."""
    maximum, is_settled = np.empty(len(stem.sizes)), np.zeros(len(stem.sizes), bool)
    starts = np.flatnonzero(stem.is_restart)
    for start, end in zip(starts, [*starts[1:], len(maximum)]):
        sizes, seconds = stem.sizes[start:end], stem.seconds[start:end]
        maximum[start:end] = np.maximum.accumulate(sizes)
        is_peak = sizes == maximum[start:end]
        settled = _settling_time(seconds[is_peak], sizes[is_peak], step, settling_days, in_hindsight)
        is_settled[start:end] = seconds >= settled
    is_counted = np.roll(is_settled, 1) & ~stem.is_restart
    return ZeroGrowth(stem, maximum, is_settled, np.where(is_counted, maximum - np.roll(maximum, 1), 0))


def _settling_time(
    times: np.ndarray, peaks: np.ndarray, step: int, settling_days: int, in_hindsight: bool
) -> float:
    """From when the maximum is true, given when the stem stood at it, and its sizes then. The rule is our own.

    A record may begin in frost or drought, and the refilling would pass for growth. But refilling takes a few days,
    and growth goes on: so the stem must reach a maximum on `settling_days` days, with no rest between them.
    """
    needed = max(int(np.ceil(settling_days * DAY / max(step, DAY))), 1)
    days, firsts = np.unique(times // DAY, return_index=True)
    places = np.arange(len(days))
    follows_rest = np.diff(days, prepend=days[0]) * DAY > REST + step
    run_starts = np.maximum.accumulate(np.where(follows_rest, places, 0))
    settled = np.flatnonzero(places - run_starts + 1 == needed)
    if not len(settled):
        return np.inf
    run_start, proof = run_starts[settled[0]], firsts[settled[0]]
    if in_hindsight and run_start:
        # The run began from a rest. If the stem then gained even more, all but its first day was growth.
        onset, later = firsts[run_start + 1] - 1, np.searchsorted(times, times[proof] + REST, "right") - 1
        if peaks[later] - peaks[proof] >= peaks[proof] - peaks[onset]:
            return float(times[onset])
    return float(times[proof])
