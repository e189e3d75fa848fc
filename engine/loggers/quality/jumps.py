"""A dendrometer's jumps: it was reset or knocked, and went on from another level.

As in treenetproc (Knüsel et al. 2021), a jump is a change far beyond the stem's usual ones, and later readings are
shifted back by it. That package widens its limit in frost, by the air's temperature. We tell frost by its shape.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ....common.units import DAY, HOUR
from ...runtime import feedback
from .record import Record

# All are our own choice.
JUMP_FACTOR, JUMP_QUANTILE = 4, 0.95  # of the changes from step to step
_MEMORY = 60 * DAY  # in which a stem recovers from frost or drought
_SHORTEST_THAW = 2 * HOUR
_SHARE_BESIDE = 0.12  # of a change, in a step beside it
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
            jumps[at] = _jump_in_gap(stem, at, int(spans[at]), record.changes[at], limit)
    found = np.flatnonzero(jumps)
    return Jumps(record.steps[found + 1], jumps[found], float(limit))


def _is_own_movement(record: Record, at: int, limit: float, jumps: np.ndarray) -> bool:
    """Frost, thaw and rain take hours, and only take or give back water that the stem has at other times."""
    change, memory = record.changes[at], int(_MEMORY / record.step)
    near = np.arange(max(at - 2, 0), min(at + 3, len(record.changes)))
    near = near[(near != at) & (record.steps[near + 1] - record.steps[near] == 1)]
    first, second = np.sort(np.append(record.changes[near] / change, [0, 0]))[:-3:-1]
    # A reset within the interval of a mean takes two steps, but never three.
    takes_two = first > _SHARE_BESIDE
    if second > 0.2 or (takes_two and abs(change) < 2 * limit):
        return True
    is_coarse = record.step >= _SHORTEST_THAW
    if change < 0:  # frost, if a thaw gives it back
        later = record.changes[at + 1 : at + 1 + memory]
        return bool(is_coarse and (np.cumsum(later)[later > -change / 3] > -change / 2).any())
    earlier = slice(max(at - memory, 0), at)
    deficit = -np.cumsum((record.changes[earlier] - jumps[earlier])[::-1]).min(initial=0)
    around = record.changes[max(at - 7 * record.period, 0) : at + 7 * record.period]
    is_repeated = (around > max(limit, change / 1.5)).sum() > 1  # a week of frosts and thaws
    return bool(change < deficit + max(limit / 2, change / 4) and (takes_two or is_coarse or is_repeated))


def _jump_in_gap(stem: Record, at: int, span: int, change: float, limit: float) -> float:
    """Nil if the stem could have made the `change` itself in the `span` steps after its reading `at`."""
    start, end = stem.steps[at : at + 2]
    lag = min(span, (stem.steps[-1] - stem.steps[0]) // 3)
    everywhere = stem.steps[:: len(stem.steps) // _MAX_SAMPLE + 1]
    reach = int(_MEMORY / 2 / stem.step) + lag
    nearby = np.arange(start - reach, end + reach, reach // _MAX_SAMPLE + 1)
    most = 0.0
    for steps, quantile in ((everywhere, 0.9), (nearby, 0.995)):
        moves = np.abs(stem.at(steps + lag) - stem.at(steps))
        if len(moves := moves[~np.isnan(moves)]):
            most = max(most, np.quantile(moves, quantile))
    if change > 0:
        # The gap may hold all the season's growth, which in a day is seldom more than the daily swing.
        days = stem.at(
            everywhere[:: len(everywhere) // 200 + 1, None] + np.linspace(0, stem.period, 9).astype(int)
        )
        swing = np.median(np.nanmax(days, axis=1) - np.nanmin(days, axis=1))
        most = max(most * span / max(lag, 1), swing * span / stem.period)
    if abs(change) <= limit + _GAP_FACTOR * most:
        return 0.0
    shifts = (-(-span // stem.period) + np.arange(3)) * stem.period
    starts = np.concatenate([start - shifts, end - span + shifts])
    usual = stem.at(starts + span) - stem.at(starts)
    return float(change - (np.nanmedian(usual) if not np.isnan(usual).all() else 0))
