"""Probes that repeat one value.

This is the persistence test of Zahumenský (2004), with the channel's own habits in place of fixed times: a coarse
probe, a calm night and soil under snow all rest on one value.
"""

from __future__ import annotations

import numpy as np

from ....common.units import DAY, HOUR
from ...runtime import feedback
from ..kinds import TEMPERATURES, Kind
from .record import Record, row_quantiles
from .rests import DAYS_AROUND, find_false_rests, is_resting_level

# All are our own choice.
MIN_RUN = 6  # readings
RUN_FACTOR, RUN_QUANTILE = 2, 0.98  # of the lengths of the channel's runs
_MIN_SECONDS = HOUR
_MAX_SAMPLE = 96
_NEAR_READINGS = 36  # before and after
_SURPRISE = 28  # minus the logarithm of a chance
_CREEP, _LEAP = 2.5, 3.5  # times the resolution
_ICE = np.array([0, 32, 273.15])  # °C, °F and K


def find_stuck(record: Record, kind: Kind) -> np.ndarray:
    """By step: the repeats of a value that lasts far longer than this channel's values do."""
    is_stuck = np.zeros(len(record.values), bool)
    if not record.is_testable:
        return is_stuck
    firsts = np.concatenate([[0], np.flatnonzero(record.changes) + 1])
    lengths = np.diff(np.append(firsts, len(record.readings)))
    is_rest = is_resting_level(record, kind, record.readings[firsts], lengths)
    usual = np.quantile(lengths[~is_rest], RUN_QUANTILE, method="lower") if not is_rest.all() else np.inf
    # Drizzle may be even for hours; a vane and soil water stand still through a calm night.
    seconds = DAY if kind in (Kind.RAIN, Kind.DIRECTION, Kind.SOIL_WATER) else _MIN_SECONDS
    is_long = lengths >= max(MIN_RUN, seconds / record.step, RUN_FACTOR * usual + 1)
    is_repeat = (record.changes == 0) & ~is_rest.repeat(lengths)[1:]
    beside = np.pad(lengths, 2, constant_values=1)
    for run in np.flatnonzero(is_long & ~is_rest).tolist():
        feedback.check_cancelled()
        first, length = firsts[run], lengths[run]
        slowest = max(beside[run : run + 2].min(), beside[run + 3 : run + 5].min())
        if _is_stuck(record, kind, first, first + length, is_repeat, slowest):
            # The first reading is sound, unless the probe leapt to it.
            is_sound = first > 0 and abs(record.changes[first - 1]) <= 2 * record.move(0.99)
            is_stuck[record.steps[first + is_sound : first + length]] = True
    return is_stuck | find_false_rests(record, kind, firsts[is_long & is_rest], lengths[is_long & is_rest])


def _is_stuck(record: Record, kind: Kind, first: int, end: int, is_repeat: np.ndarray, slowest: int) -> bool:
    """A probe that really rests also repeats other values, and creeps up to this one and away from it.

    `is_repeat` is of each change, and leaves out rests. `slowest` is the length of the runs beside this one.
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
    # The run's chance, if each reading repeated as often as those around it; without a leap, on its quieter side.
    samples = [np.concatenate(sides)] if is_leap else [side for side in sides if 3 * len(side) >= len(near)]
    chance = max(1 - 1 / slowest, *((is_repeat[side].sum() + 1) / (len(side) + 2) for side in samples))
    surprise = -np.log(chance) * (end - first - 1)
    if not is_creep:
        return bool(surprise > (_SURPRISE / 2 if is_leap else _SURPRISE))
    return bool(
        surprise > 1.5 * _SURPRISE and _swing_around(record, record.steps[first:end]) > _LEAP * resolution
    )


def _swing_around(record: Record, steps: np.ndarray) -> float:
    """The usual range over as long a time on the days before or the days after, whichever is less."""
    shifts = ((steps[-1] - steps[0]) // record.period + 1 + np.arange(DAYS_AROUND))[:, None] * record.period
    some = steps[:: len(steps) // _MAX_SAMPLE + 1]
    swings = [np.subtract(*row_quantiles(record.at(some + side), 1, 0)) for side in (-shifts, shifts)]
    return float(np.nan_to_num(np.fmin(*row_quantiles(np.array(swings), 0.5)[0])))
