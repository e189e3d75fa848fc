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
_DROP_FACTOR = 8
_DAYS_AROUND = 5
LONGEST_REST = 7 * DAY
_MISSED_SECONDS = 2 * HOUR
_FAR, _FAR_FROM_DARK = 0.1, 0.015  # of the channel's spread
_MAX_SAMPLE = 96
_NEAR_READINGS = 36  # before and after
_SURPRISE = 28
_CREEP, _LEAP = 2.5, 3.5  # times the resolution
_ICE = np.array([0, 32, 273.15])  # °C, °F and K


def find_dead(record: Record, kind: Kind) -> np.ndarray:
    """By step: a channel that never changes, or a flat stretch far from its other readings that begins with a leap."""
    is_dead = np.zeros(len(record.values), bool)
    if len(record.readings) >= MIN_READINGS and not record.changes.any():
        return ~is_dead if kind != Kind.RAIN or record.readings[0] else is_dead
    if not record.is_testable or kind in (Kind.RAIN, Kind.DIRECTION, Kind.SUNLIGHT):
        return is_dead
    cuts = np.flatnonzero(np.abs(record.changes) > _DROP_FACTOR * record.move(0.9)) + 1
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
    # Drizzle may be even for hours, and a vane stands still through a calm night.
    seconds = DAY if kind in (Kind.RAIN, Kind.DIRECTION) else _MIN_SECONDS
    is_long = lengths >= max(MIN_RUN, seconds / record.step, RUN_FACTOR * usual + 1)
    beside = np.pad(lengths, 2, constant_values=1)
    for run in np.flatnonzero(is_long & ~is_rest).tolist():
        feedback.check_cancelled()
        first, length = firsts[run], lengths[run]
        slowest = max(beside[run : run + 2].min(), beside[run + 3 : run + 5].min())
        if _is_stuck(record, kind, first, first + length, slowest):
            # The first reading is sound, unless the probe leapt to it.
            is_sound = first > 0 and abs(record.changes[first - 1]) <= 2 * record.move(0.99)
            is_stuck[record.steps[first + is_sound : first + length]] = True
    firsts, lengths = firsts[is_long & is_rest], lengths[is_long & is_rest]
    is_odd = _is_long_rest(kind, lengths * record.step)
    for first, length in zip(firsts[is_odd].tolist(), lengths[is_odd].tolist()):
        feedback.check_cancelled()
        is_stuck[_missed_steps(record, kind, record.steps[first : first + length])] = True
    return is_stuck


def _is_long_rest(kind: Kind, seconds: np.ndarray) -> np.ndarray:
    """Of each rest: a night that outlasts the one before or after it, or a week without flow or wind."""
    if kind == Kind.SUNLIGHT:
        others = np.pad(seconds, 1, mode="reflect" if len(seconds) > 1 else "constant")
        return seconds >= np.minimum(others[:-2], others[2:]) + _MISSED_SECONDS
    usual = np.median(seconds) if len(seconds) > 2 else 0
    return (seconds >= max(LONGEST_REST, RUN_FACTOR * usual)) & (kind != Kind.RAIN)


def _is_resting_level(record: Record, kind: Kind, levels: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Of each run: at a bound that the quantity can really stay on, such as darkness, calm or saturation."""
    if kind == Kind.RAIN:
        return levels == 0
    if kind in (Kind.STEM, Kind.PRESSURE, Kind.DIRECTION):
        return np.zeros(len(levels), bool)
    low, high = np.quantile(record.readings, [0.005, 0.995])
    if kind == Kind.SUNLIGHT:
        return levels <= max(low, 0) + 0.01 * (high - low)
    margin = 0.002 * (high - low)
    is_rest = (levels == 0) & (low >= -10 * margin) | (levels == 100) & (high <= 100 + 10 * margin)
    is_rest &= kind not in TEMPERATURES
    if kind in (Kind.SOIL_WATER, Kind.OTHER):  # dried out
        is_rest |= levels == levels.min()
    for is_near in (levels <= low + margin, levels >= high - margin):
        # Any other bound is a value that the channel comes back to.
        distinct, which = np.unique(levels[is_near], return_inverse=True)
        visits = np.bincount(which, lengths[is_near] > 1, len(distinct))
        is_rest[is_near] |= visits[which] >= 3
    return is_rest


def _is_stuck(record: Record, kind: Kind, first: int, end: int, slowest: int) -> bool:
    """A probe that really rests also repeats other values, and creeps up to this one and away from it.

    `slowest` is the length of the runs beside it.
    """
    level = record.readings[first]
    sides = [
        np.arange(first - 1, max(first - _NEAR_READINGS, 0) - 1, -1),
        np.arange(end - 1, min(end - 1 + _NEAR_READINGS, len(record.changes))),
    ]
    before, after = (np.abs(record.changes[side]) for side in sides)
    near = np.concatenate([before, after])
    resolution = max(np.quantile(near[near > 0], 0.25, method="lower"), record.move(0.1))
    if kind == Kind.SOIL_WATER and len(after) and record.changes[end - 1] > 0:
        after = after[:0]  # a wetting front says nothing of the rest before it
    is_leap = np.concatenate([before[:1], after[:1]]).max(initial=0) > _LEAP * resolution
    is_creep = np.concatenate([before[:3], after[:3]]).max(initial=0) < _CREEP * resolution
    if kind in TEMPERATURES and np.abs(level - _ICE).min() <= 0.5 and not is_leap:
        return False  # under snow
    # Minus the logarithm of the run's chance, if each reading repeated as often as those on its quieter side.
    repeats = 1 - 1 / slowest
    for side in sides:
        if 3 * len(side) >= len(near):
            is_repeat = (record.changes[side] == 0) & ~(is_leap & (record.readings[side] == level))
            repeats = max(repeats, (is_repeat.sum() + 1) / (len(side) + 2))
    surprise = -np.log(repeats) * (end - first - 1)
    if not is_creep:
        return bool(surprise > (_SURPRISE / 2 if is_leap else _SURPRISE))
    return bool(surprise > 1.5 * _SURPRISE and _swing_around(record, record.steps[first:end]) > _LEAP * resolution)


def _swing_around(record: Record, steps: np.ndarray) -> float:
    """The usual range over as long a time on the days before or the days after, whichever is less."""
    shifts = ((steps[-1] - steps[0]) // record.period + 1 + np.arange(_DAYS_AROUND))[:, None] * record.period
    some = steps[:: len(steps) // _MAX_SAMPLE + 1]
    swings = [np.subtract(*row_quantiles(record.at(some + side), 1, 0)) for side in (-shifts, shifts)]
    return float(np.nan_to_num(np.fmin(*row_quantiles(np.array(swings), 0.5)[0])))


def _missed_steps(record: Record, kind: Kind, steps: np.ndarray) -> np.ndarray:
    """A rest's steps, from the first to the last at whose time of day the days on both sides were far from its level."""
    first_day = steps[0] + np.arange(record.period)
    days = np.arange(1, _DAYS_AROUND + 1) * record.period
    later = (steps[-1] - steps[0]) // record.period * record.period + days
    distances = [np.abs(record.at(first_day[:, None] + shifts) - record.values[steps[0]]) for shifts in (-days, later)]
    usual = np.fmin(*(row_quantiles(side, 0.25)[0] for side in distances))[(steps - steps[0]) % record.period]
    far = record.spread * (_FAR_FROM_DARK if kind == Kind.SUNLIGHT else _FAR)
    if (usual > far).sum() * record.step < _MISSED_SECONDS:
        return steps[:0]
    missed = np.flatnonzero(usual > far / 5)
    return steps[missed[0] : missed[-1] + 1]


