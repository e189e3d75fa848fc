"""Probes that repeat one value, or that have died.

This is the persistence test of Zahumenský (2004), with the channel's own habits in place of fixed times: a coarse
probe, a calm night and soil under snow all rest on one value.
"""

from __future__ import annotations

import numpy as np

from ....common.units import DAY, HOUR
from ...runtime import feedback
from ..kinds import TEMPERATURES, Kind
from .record import MIN_READINGS, Record, row_quantiles

# All are our own choice.
MIN_RUN = 6  # readings
RUN_FACTOR, RUN_QUANTILE = 2, 0.98  # of the lengths of the channel's runs
_MIN_SECONDS = HOUR
_LEAP_FACTOR = 8
_DAYS_AROUND = 5
_LONGEST_REST = 7 * DAY
_MAX_SAMPLE = 96
_NEAR_READINGS = 36  # before and after
_SURPRISE = 28
_ICE = np.array([0, 32, 273.15])  # °C, °F and K


def find_dead(record: Record, kind: Kind) -> np.ndarray:
    """By step: a channel that never changes, or a flat stretch far from its other readings that begins with a leap."""
    is_dead = np.zeros(len(record.values), bool)
    if len(record.readings) >= MIN_READINGS and not record.changes.any():
        return ~is_dead if kind != Kind.RAIN or record.readings[0] else is_dead
    if not record.is_testable or kind in (Kind.RAIN, Kind.DIRECTION, Kind.SUNLIGHT):
        return is_dead
    cuts = np.flatnonzero(np.abs(record.changes) > _LEAP_FACTOR * record.move(0.9)) + 1
    edges = np.concatenate([[0], cuts, [len(record.readings)]])
    for first, end in zip(edges[:-1].tolist(), edges[1:].tolist()):
        if end - first < MIN_RUN or not len(cuts):
            continue
        own, reach = record.readings[first:end], max(record.period, MIN_READINGS)
        sides = [
            side
            for side in (record.readings[max(first - reach, 0) : first], record.readings[end : end + reach])
            if len(side)
        ]
        level, spread = np.median(own), np.ptp(own)
        distance = min(np.abs(np.quantile(side, [0.1, 0.9]) - level).min() for side in sides)
        is_apart = abs(np.sign(np.concatenate(sides) - level).mean()) > 0.9 and distance > 4 * record.move(
            0.9
        )
        # A stem that was reset still moves, and soil after a wetting front is not at zero.
        is_nil = abs(level) <= spread < distance / 20 and kind != Kind.STEM
        if is_apart and (spread == 0 or is_nil) and min(np.ptp(side) for side in sides) > 2 * spread:
            is_dead[record.steps[first] : record.steps[end - 1] + 1] = True
    return is_dead


def find_stuck(record: Record, kind: Kind) -> np.ndarray:
    """By step: the repeats of a value that lasts far longer than this channel's values do."""
    is_stuck = np.zeros(len(record.values), bool)
    if not record.is_testable:
        return is_stuck
    firsts = np.concatenate([[0], np.flatnonzero(record.changes) + 1])
    lengths = np.diff(np.append(firsts, len(record.readings)))
    is_rest = _is_resting_level(record, kind, record.readings[firsts], lengths)
    usual = np.quantile(lengths[~is_rest], RUN_QUANTILE, method="lower") if not is_rest.all() else np.inf
    least = max(MIN_RUN, _MIN_SECONDS / record.step, RUN_FACTOR * usual + 1)
    if kind in (Kind.RAIN, Kind.DIRECTION):  # drizzle, or a vane in a calm night
        least = max(least, record.period * (1 if kind == Kind.RAIN else 0.75))
    for run in np.flatnonzero(lengths >= least).tolist():
        feedback.check_cancelled()
        first, end = firsts[run], firsts[run] + lengths[run]
        if is_rest[run]:
            is_stuck[_missed_days(record, kind, record.steps[first:end])] = True
        elif _is_stuck(record, kind, first, end):
            # The first reading is sound, unless the probe leapt to it.
            is_sound = first > 0 and abs(record.changes[first - 1]) <= 2 * record.move(0.99)
            is_stuck[record.steps[first + is_sound : end]] = True
    return is_stuck


def _is_resting_level(record: Record, kind: Kind, levels: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Of each run: at a bound that the quantity can really stay on, such as darkness, calm or saturation."""
    if kind == Kind.RAIN:
        return levels == 0
    if kind in (*TEMPERATURES, Kind.STEM, Kind.PRESSURE, Kind.DIRECTION):
        return np.zeros(len(levels), bool)
    low, high = np.quantile(record.readings, [0.005, 0.995])
    margin = 0.02 * (high - low)
    if kind == Kind.SUNLIGHT:
        return levels <= max(low, 0) + margin
    is_rest = (levels == 0) & (low >= -margin) | (levels == 100) & (high <= 100 + margin)
    for is_near in (levels <= low + margin, levels >= high - margin):
        # A bound is a value that the channel comes back to.
        distinct, which = np.unique(levels[is_near], return_inverse=True)
        visits = np.bincount(which, lengths[is_near] > 1, len(distinct))
        is_rest[is_near] |= visits[which] >= 3
    return is_rest


def _days_around(record: Record, steps: np.ndarray) -> list[np.ndarray]:
    """The readings at these times of day, on days before and on days after. Each is shaped (day, step)."""
    clear = -(-(steps[-1] - steps[0] + 1) // record.period)
    shifts = (clear + np.arange(_DAYS_AROUND))[:, None] * record.period
    some = steps[:: len(steps) // _MAX_SAMPLE + 1]
    return [record.at(some - shifts), record.at(some + shifts)]


def _is_stuck(record: Record, kind: Kind, first: int, end: int) -> bool:
    """A probe that really rests also repeats other values, and creeps up to this one and away from it."""
    before = np.abs(record.changes[max(first - _NEAR_READINGS, 0) : first])[::-1]
    after = np.abs(record.changes[end - 1 : end - 1 + _NEAR_READINGS])
    near, ends = np.concatenate([before, after]), np.concatenate([before[:1], after[:1]])
    resolution = max(np.quantile(near[near > 0], 0.25, method="lower"), record.move(0.1))
    is_leap = ends.max() > 3.5 * resolution
    is_creep = np.concatenate([before[:3], after[:3]]).max() < 2.5 * resolution
    if kind in TEMPERATURES and np.abs(record.readings[first] - _ICE).min() <= 0.5 and not is_leap:
        return False  # under snow
    # Minus the logarithm of the run's chance, if each reading repeated as often as those on its quieter side.
    repeats = max(
        ((side == 0).sum() + 1) / (len(side) + 2) for side in (before, after) if 3 * len(side) >= len(near)
    )
    surprise = -np.log(repeats) * (end - first - 1)
    if not is_creep:
        return bool(surprise > (_SURPRISE / 2 if is_leap else _SURPRISE))
    swings = [
        np.subtract(*row_quantiles(days, 1, 0)) for days in _days_around(record, record.steps[first:end])
    ]
    typical = [np.nanmedian(side) for side in swings if not np.isnan(side).all()]
    return bool(surprise > 1.5 * _SURPRISE and min(typical, default=0) > 4 * resolution)


def _missed_days(record: Record, kind: Kind, steps: np.ndarray) -> np.ndarray:
    """Those of a rest's steps from the first to the last at which the days around it were well away from its level."""
    least = DAY if kind == Kind.SUNLIGHT else _LONGEST_REST
    if kind == Kind.RAIN or len(steps) * record.step < least:
        return steps[:0]
    days = np.arange(1, _DAYS_AROUND + 1)[:, None] * record.period
    clock, level = np.arange(record.period), record.values[steps[0]]
    sides = [
        record.at(steps[0] + clock - days),
        record.at(steps[0] + clock + days + (steps[-1] - steps[0]) // record.period * record.period),
    ]
    usual = np.fmin(*(row_quantiles(np.abs(side - level).T, 0.5)[0] for side in sides))
    is_away = usual > (1 if kind == Kind.SUNLIGHT else 2) * record.move(0.6)
    missed = np.flatnonzero(is_away[(steps - steps[0]) % record.period])
    return steps[missed[0] : missed[-1] + 1] if len(missed) else steps[:0]
