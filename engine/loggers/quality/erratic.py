"""Bursts of noise in a channel that should be smooth, as from a loose wire or a wet plug."""

from __future__ import annotations

import numpy as np

from .record import Record

# All are our own choice.
LEAP_FACTOR, LEAP_QUANTILE = 20, 0.75  # of the changes from step to step
MIN_TURNS = 6
_LONGEST_LULL = 12  # readings


def find_erratic(record: Record) -> np.ndarray:
    """By step: where the readings leap up and down again and again."""
    is_erratic = np.zeros(len(record.values), bool)
    if not record.is_testable:
        return is_erratic
    leaps = np.flatnonzero(np.abs(record.changes) > LEAP_FACTOR * record.move(LEAP_QUANTILE))
    bursts = np.split(leaps, np.flatnonzero(np.diff(leaps) > _LONGEST_LULL) + 1)
    ends = [
        (burst[0] + 1, burst[-1])
        for burst in bursts
        if np.count_nonzero(np.diff(np.sign(record.changes[burst]))) >= MIN_TURNS
        and 2 * len(burst) > burst[-1] - burst[0]
    ]
    for first, last in ends:
        is_erratic[record.steps[first] : record.steps[last] + 1] = True
    return is_erratic
