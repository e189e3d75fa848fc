"""Rests: runs at a bound that the quantity can really stay on, such as darkness, calm, saturation or no flow."""

from __future__ import annotations

import numpy as np

from ....common.units import DAY, HOUR
from ...runtime import feedback
from ..kinds import TEMPERATURES, Kind
from .record import Record, row_quantiles

# All are our own choice.
LONGEST_REST = 7 * DAY
DAYS_AROUND = 5  # before and after
_MISSED_SECONDS = 2 * HOUR
_FAR, _FAR_FROM_DARK = 0.1, 0.015  # of the channel's spread


def is_resting_level(record: Record, kind: Kind, levels: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Of each run of equal readings."""
    if kind == Kind.RAIN:
        return levels == 0
    if kind in (Kind.STEM, Kind.PRESSURE, Kind.DIRECTION):
        return np.zeros(len(levels), bool)
    low, high = np.quantile(record.readings, [0.005, 0.995])
    if kind == Kind.SUNLIGHT:
        return levels <= max(low, 0) + 0.01 * (high - low)
    margin = 0.002 * (high - low)
    is_rest = np.zeros(len(levels), bool)
    if kind not in TEMPERATURES:
        is_rest |= (levels == 0) & (low >= -10 * margin) | (levels == 100) & (high <= 100 + 10 * margin)
    if kind in (Kind.SOIL_WATER, Kind.OTHER):  # dried out
        is_rest |= levels == levels.min()
    for is_near in (levels <= low + margin, levels >= high - margin):
        # Any other bound is a value that the channel comes back to.
        distinct, which = np.unique(levels[is_near], return_inverse=True)
        is_rest[is_near] |= np.bincount(which, lengths[is_near] > 1, len(distinct))[which] >= 3
    if is_rest.all():
        return is_rest
    # A bound is approached by degrees, unlike a dead probe's zero.
    others, reach = levels[~is_rest], 2 * record.usual_change
    return is_rest & (levels >= others.min() - reach) & (levels <= others.max() + reach)


def find_false_rests(record: Record, kind: Kind, firsts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """By step: where one of these rests goes on through hours at which the days around it were far from its level."""
    is_false, seconds = np.zeros(len(record.values), bool), lengths * record.step
    if kind == Kind.RAIN or not len(firsts):
        return is_false
    if kind == Kind.SUNLIGHT:  # a night that outlasts the one before it or the one after it
        others = np.pad(seconds, 1, mode="reflect" if len(seconds) > 1 else "constant")
        is_suspect = seconds >= np.minimum(others[:-2], others[2:]) + _MISSED_SECONDS
    else:
        is_suspect = seconds >= max(LONGEST_REST, 2 * np.median(seconds) if len(seconds) > 2 else 0)
        # Flow and dryness do not fall from high to nothing within an hour. Wind may.
        entries = np.append(0, np.abs(record.changes) * (np.diff(record.steps) == 1))[firsts]
        if record.step <= HOUR and kind != Kind.WIND:
            is_suspect |= (entries > 2 * record.usual_change) & (seconds >= DAY / 2)
    for first, length in zip(firsts[is_suspect].tolist(), lengths[is_suspect].tolist()):
        feedback.check_cancelled()
        is_false[_missed_steps(record, kind, record.steps[first : first + length])] = True
    return is_false


def _missed_steps(record: Record, kind: Kind, steps: np.ndarray) -> np.ndarray:
    """From the first to the last that should have left the level, so that the nights at its ends are kept."""
    first_day = steps[0] + np.arange(record.period)[:, None]
    days = np.arange(1, DAYS_AROUND + 1) * record.period
    last_day = first_day + (steps[-1] - steps[0]) // record.period * record.period
    sides = [np.abs(record.at(own) - record.values[steps[0]]) for own in (first_day - days, last_day + days)]
    distances = np.fmin(*(row_quantiles(side, 0.25)[0] for side in sides))[(steps - steps[0]) % record.period]
    far = record.spread * (_FAR_FROM_DARK if kind == Kind.SUNLIGHT else _FAR)
    if (distances > far).sum() * record.step < _MISSED_SECONDS:
        return steps[:0]
    missed = np.flatnonzero(distances > far / 5)
    return steps[missed[0] : missed[-1] + 1]
