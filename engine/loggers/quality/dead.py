"""Probes that have died, and read zero or their end of scale."""

from __future__ import annotations

import numpy as np

from ...runtime import feedback
from ..kinds import Kind
from .record import MIN_READINGS, Record
from .stuck import MIN_RUN

# All are our own choice.
_DROP = 8  # usual changes
_FLATNESS = 20  # the distance from the other readings, over the stretch's own range


def find_dead(record: Record, kind: Kind) -> np.ndarray:
    """By step: a channel that never changes, or a flat stretch that leaps set apart from the readings around it."""
    is_dead = np.zeros(len(record.values), bool)
    if len(record.readings) >= MIN_READINGS and not record.changes.any():
        is_dry_spell = kind == Kind.RAIN and record.readings[0] == 0
        return is_dead if is_dry_spell else ~is_dead
    if not record.is_testable or kind in (Kind.RAIN, Kind.DIRECTION, Kind.SUNLIGHT):
        return is_dead
    if not len(cuts := np.flatnonzero(np.abs(record.changes) > _DROP * record.usual_change) + 1):
        return is_dead
    firsts, ends = np.append(0, cuts), np.append(cuts, len(record.readings))
    ranges = np.maximum.reduceat(record.readings, firsts) - np.minimum.reduceat(record.readings, firsts)
    is_flat = (ranges == 0) | (np.abs(record.readings[firsts]) <= ranges)  # or noise around zero
    if kind == Kind.STEM:  # at any level, since a stem that was only reset goes on moving
        is_flat |= ends - firsts >= max(2 * record.period, MIN_READINGS)
    for at in np.flatnonzero(is_flat & (ends - firsts >= MIN_RUN)).tolist():
        feedback.check_cancelled()
        if _lies_apart(record, firsts[at], ends[at], ranges[at]):
            is_dead[record.steps[firsts[at]] : record.steps[ends[at] - 1] + 1] = True
    return is_dead


def _lies_apart(record: Record, first: int, end: int, own_range: float) -> bool:
    """From a day's readings before it and after it, which move more than it does."""
    reach = max(record.period, MIN_READINGS)
    sides = [record.readings[max(first - reach, 0) : first], record.readings[end : end + reach]]
    around = np.concatenate(sides)
    low, high = np.quantile(around, [0.05, 0.95])
    distance = max(low - record.readings[first], record.readings[first] - high)
    is_stiller = all(np.ptp(side) > 2 * own_range for side in sides if len(side) > 1)
    return bool(is_stiller and distance > max(_DROP / 2 * record.usual_change, _FLATNESS * own_range))
