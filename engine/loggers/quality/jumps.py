"""A dendrometer's jumps: it was reset or knocked, and went on from another level.

As in treenetproc (Knüsel et al. 2021), a jump is a change far beyond the stem's usual ones, and later readings are
shifted back by it. That package widens its limit in frost, by the air's temperature. We tell frost by its shape.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ....common.units import DAY, HOUR
from ...runtime import feedback
from .record import Record, row_quantiles

# All are our own choice.
JUMP_FACTOR, JUMP_QUANTILE = 4, 0.95  # of the changes from step to step
_MEMORY = 60 * DAY  # in which a stem recovers from frost or drought
_SHORTEST_FROST = 2 * HOUR
_SECOND_STEP, _THIRD_STEP = 0.12, 0.2  # of a change, in the steps beside it
_LONGEST_TREND = 14 * DAY  # over which the days beside a gap tell what the stem did in it
_GAP_FACTOR = 1.5
_MAX_SAMPLE = 5_000


@dataclass
class Jumps:
    steps: np.ndarray  # of the first reading on each new level
    sizes: np.ndarray  # without the stem's own movement
    limit: float  # a smaller change is never a jump

    def offsets(self, length: int) -> np.ndarray:
        """The sum of the jumps up to each step."""
        return np.cumsum(np.bincount(self.steps, self.sizes, length), dtype=float)


def find_jumps(
    sizes: np.ndarray, step: int, limit: float | None = None, times: np.ndarray | None = None
) -> Jumps:
    """In one stem's `sizes`, which are `step` seconds apart, and NaN in gaps. Spikes should have been taken out.

    With a `limit`, every larger change from one step to the next is a jump. `times` are those of the steps, if pauses
    were shortened.
    """
    record = Record(sizes, step)
    if not record.is_testable and not (limit and len(record.moves)):
        return Jumps(np.zeros(0, np.int64), np.zeros(0), limit or np.inf)
    is_given, limit = bool(limit), limit or JUMP_FACTOR * record.move(JUMP_QUANTILE)
    spans = np.diff(record.steps)
    if times is not None:
        spans = np.round(np.diff(times[record.steps]) / np.timedelta64(step, "s")).astype(np.int64)
    is_large, is_direct = np.abs(record.changes) > limit, spans <= 1
    jumps = np.zeros(len(record.changes))
    for at in np.flatnonzero(is_large & is_direct).tolist():
        feedback.check_cancelled()
        if is_given or not _is_own_movement(record, at, limit, jumps):
            near = slice(max(at - 2, 0), at + 3)
            ordinary = record.changes[near][~is_large[near] & is_direct[near]]
            jumps[at] = record.changes[at] - (ordinary.mean() if len(ordinary) else 0)
    if len(gaps := np.flatnonzero(is_large & ~is_direct)):
        # What the stem does over a span is learnt without any change that might be a jump.
        own = np.where(is_large & ~is_direct, 0, record.changes - jumps)
        joined = np.full(len(sizes), np.nan)
        joined[record.steps] = np.concatenate([[0], np.cumsum(own)])
        stem = Record(joined, step)
        for at in gaps.tolist():
            feedback.check_cancelled()
            span, change = int(spans[at]), record.changes[at]
            most = limit + _GAP_FACTOR * _largest_movement(stem, at, span, is_rise=change > 0)
            if abs(change) > most:
                jumps[at] = change - _usual_movement(stem, at, span)
    found = np.flatnonzero(jumps)
    return Jumps(record.steps[found + 1], jumps[found], float(limit))


def _is_own_movement(record: Record, at: int, limit: float, jumps: np.ndarray) -> bool:
    """Frost, thaw and rain take hours. Only a thaw may be so quick as to pass for one step of an hourly record."""
    change = record.changes[at]
    near = np.arange(max(at - 2, 0), min(at + 3, len(record.changes)))
    near = near[(near != at) & (record.steps[near + 1] - record.steps[near] == 1)]
    first, second = np.sort(np.append(record.changes[near] / change, [0, 0]))[:-3:-1]
    # A reset within the interval of a mean takes two steps, but never three.
    takes_two = first > _SECOND_STEP
    if second > _THIRD_STEP or (takes_two and abs(change) < 2 * limit):
        return True
    fortnight = record.changes[max(at - 7 * record.period, 0) : at + 7 * record.period]
    is_repeated = (fortnight > max(limit, change / 1.5)).sum() > 1  # frosts come in spells
    may_be_weather = record.step >= _SHORTEST_FROST or (change > 0 and (takes_two or is_repeated))
    return bool(may_be_weather and _is_water(record, at, limit, jumps))


def _is_water(record: Record, at: int, limit: float, jumps: np.ndarray) -> bool:
    """A rise that gives back what the stem had lost, or a fall that a quick rise later makes good."""
    change, memory = record.changes[at], int(_MEMORY / record.step)
    if change < 0:
        later = np.cumsum(record.changes[at + 1 : at + 1 + memory])
        rises = later[record.period :] - later[: -record.period]  # in a day
        return bool(((rises > -change / 3) & (later[record.period :] > -change / 2)).any())
    earlier = slice(max(at - memory, 0), at)
    deficit = -np.cumsum((record.changes[earlier] - jumps[earlier])[::-1]).min(initial=0)
    return bool(change < deficit + max(limit / 2, change / 4))


def _largest_movement(stem: Record, at: int, span: int, is_rise: bool) -> float:
    """That the stem may have made in the `span` steps after its reading `at`, by its record and by that season."""
    start, end = stem.steps[at : at + 2]
    lag = min(span, (stem.steps[-1] - stem.steps[0]) // 3)
    everywhere = stem.steps[:: len(stem.steps) // _MAX_SAMPLE + 1]
    reach = int(_MEMORY / 2 / stem.step) + lag
    nearby = np.arange(start - reach, end + reach, reach // _MAX_SAMPLE + 1)
    most = 0.0
    for steps, quantile in ((everywhere, 0.9), (nearby, 0.98)):
        moves = np.abs(stem.at(steps + lag) - stem.at(steps))
        if len(moves := moves[~np.isnan(moves)]):
            most = max(most, np.quantile(moves, quantile))
    if is_rise:
        # The gap may hold all the season's growth, which in a day is seldom more than the daily swing.
        days = stem.at(
            everywhere[:: len(everywhere) // 200 + 1, None] + np.linspace(0, stem.period, 9).astype(np.int64)
        )
        swing = np.median(np.nanmax(days, axis=1) - np.nanmin(days, axis=1))
        most = max(most * span / max(lag, 1), swing * span / stem.period)
    return most


def _usual_movement(stem: Record, at: int, span: int) -> float:
    """Over as long a time, from the same time of day, just before and after the gap that follows reading `at`."""
    start, end = stem.steps[at : at + 2]
    shifts = (-(-span // stem.period) + np.arange(3)) * stem.period
    starts = np.stack([start - shifts, end - span + shifts])
    sides = row_quantiles(stem.at(starts + span) - stem.at(starts), 0.5)[0]
    if span * stem.step > _LONGEST_TREND:
        # Another season may lie on either side, so no more growth than on both.
        return float(max(np.nan_to_num(sides).min(), 0))
    return float(np.nanmean(sides)) if not np.isnan(sides).all() else 0.0
