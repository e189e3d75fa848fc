"""Spikes: a few readings that leave their neighbours' level and come back to it.

As in Papale et al. (2006), a reading is set against both its neighbours, and judged by the 13 days around it. They
part day from night and use the median deviation, which rejects much ordinary turbulence and cloud. We use the same
hours of the day and a high quantile of the changes.
"""

from __future__ import annotations

import numpy as np

from ....common.units import HOUR
from ...runtime import feedback
from ..kinds import Kind
from .record import Record, row_quantiles

WINDOW_DAYS = 13
# The others are our own choice.
MAX_WIDTH = 6  # readings
USUAL_QUANTILE = 0.9  # of the changes: the “usual change”
_SHORT_WIDTH, _WIDE_FACTOR = 3, 2  # a wider spike must be this much higher
_WINDOW_HOURS = 2  # before and after the time of day
_WINDOW_STEPS = 30  # before and after, in a daily or rarer record
_NEAR_READINGS = 6  # before and after
_MIN_SAMPLE = 8
_FLOOR_QUANTILE = 0.7
_PASSES = 3  # a spike may hide a smaller one near it
_CHUNK = 4096
_ERRATIC_FACTOR, _ERRATIC_TURNS = 20, 6


def find_spikes(record: Record, kind: Kind, threshold: float) -> np.ndarray:
    """By step. `threshold` is in usual changes."""
    is_spike = np.zeros(len(record.values), bool)
    for _ in range(_PASSES):
        if not record.is_testable:
            break
        found = np.zeros_like(is_spike)
        for width in range(1, MAX_WIDTH + 1):
            least = threshold * (1 if width <= _SHORT_WIDTH else _WIDE_FACTOR)
            firsts, signs = _candidates(record, width, least)
            for start in range(0, len(firsts), _CHUNK):
                feedback.check_cancelled()
                some = firsts[start : start + _CHUNK]
                some = some[_scores(record, kind, some, width, signs[start : start + _CHUNK]) > least]
                # A wider run that holds a spike is left for the next pass.
                is_new = ~found[record.steps[some[:, None] + np.arange(width)]].any(axis=1)
                found |= record.mask(some[is_new], some[is_new] + width - 1)
        if not found.any():
            break
        is_spike |= found
        record = Record(np.where(found, np.nan, record.values), record.step)
    return is_spike


def _candidates(record: Record, width: int, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    """The first readings of the runs that are entered and left by large changes, and 1 for a peak or −1 for a dip."""
    least = threshold / 2 * record.move(_FLOOR_QUANTILE)
    changes = np.concatenate([[np.nan], record.changes, [np.nan]])
    entries, exits = changes[:-width], -changes[width:]
    signs = np.sign(np.where(np.isnan(entries), exits, entries))
    firsts = np.flatnonzero(np.fmin(entries * signs, exits * signs) > least)
    return firsts, signs[firsts]


def _window(record: Record) -> np.ndarray:
    """The steps by which a reading is judged, counted from its own."""
    if record.period == 1:
        return np.arange(-_WINDOW_STEPS, _WINDOW_STEPS + 1)
    hours = np.unique(np.round(np.linspace(-1, 1, 9) * _WINDOW_HOURS * HOUR / record.step).astype(int))
    reach = WINDOW_DAYS // 2 * (1 if len(hours) > 1 else 3)
    return (np.arange(-reach, reach + 1)[:, None] * record.period + hours).ravel()


def _scores(record: Record, kind: Kind, firsts: np.ndarray, width: int, signs: np.ndarray) -> np.ndarray:
    """The height of each run over its neighbours, plus that over the window's readings, in usual changes."""
    count, lasts, up = len(record.readings), firsts + width - 1, signs[:, None]
    level = (record.readings[firsts[:, None] + np.arange(width)] * up).min(axis=1)
    window = _window(record)
    floor = np.maximum(record.move(_FLOOR_QUANTILE), _unrest(record, firsts, lasts))
    heights, usuals, excesses = [], [], []
    for ends, side in ((firsts, -1), (lasts, 1)):
        neighbours = np.clip(ends + side, 0, count - 1)
        span = np.abs(record.steps[neighbours] - record.steps[ends])
        steps = record.steps[ends, None] + window
        is_own = (steps >= record.steps[firsts, None] - 1) & (steps <= record.steps[lasts, None] + 1)
        around = np.where(is_own, np.nan, record.at(steps)) * up
        changes = np.abs(around - record.at(steps + side * span[:, None]) * up)
        usual = row_quantiles(changes, USUAL_QUANTILE)[0]
        is_scarce = (~np.isnan(changes)).sum(axis=1) < _MIN_SAMPLE
        usual[is_scarce] = np.fmax(usual, record.move(USUAL_QUANTILE) * np.sqrt(span))[is_scarce]
        heights.append(np.where(span > 0, level - record.readings[neighbours] * signs, np.nan))
        usuals.append(np.maximum(usual, floor))
        excesses.append(level - row_quantiles(around, 0.98)[0])
    height, excess = np.fmin(*heights), np.nan_to_num(np.fmin(*excesses))
    scores = np.fmin(*(
        (own + np.clip(excess, 0, np.maximum(own, 0))) / usual for own, usual in zip(heights, usuals)
    ))  # fmt: skip
    # After a wetting front or a thaw, the channel does not come back to where it was.
    stays_away = np.abs(heights[0] - heights[1]) > np.maximum(height / 3, 2 * np.maximum(*usuals))
    # At the record's ends, a spike is told from such a front only by its size.
    scores[np.isnan(heights[0] + heights[1])] /= _WIDE_FACTOR
    if kind == Kind.SUNLIGHT:  # clouds and gaps in them give anything between twilight and full sun
        stays_away |= np.where(signs > 0, excess < height / 5, -level > height / 50)
    return np.where(stays_away, 0, scores)


def _unrest(record: Record, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
    """The upper quartile of the changes just before and after each run: a storm is not judged by a calm fortnight."""
    reach = np.arange(1, _NEAR_READINGS + 1)
    near = np.hstack([firsts[:, None] - 1 - reach, lasts[:, None] + reach])
    is_inside = (near >= 0) & (near < len(record.changes))
    sizes = np.where(is_inside, np.abs(record.changes.take(near, mode="clip")), np.nan)
    return np.nan_to_num(row_quantiles(sizes, 0.7)[0])


def find_erratic(record: Record) -> np.ndarray:
    """By step: where a channel that should be smooth leaps up and down again and again, as with a loose wire."""
    if not record.is_testable:
        return np.zeros(len(record.values), bool)
    leaps = np.flatnonzero(np.abs(record.changes) > _ERRATIC_FACTOR * record.move(0.75))
    bursts = np.split(leaps, np.flatnonzero(np.diff(leaps) > 2 * MAX_WIDTH) + 1)
    ends = [
        (burst[0] + 1, burst[-1])
        for burst in bursts
        if np.count_nonzero(np.diff(np.sign(record.changes[burst]))) >= _ERRATIC_TURNS
        and 3 * len(burst) > burst[-1] - burst[0]
    ]
    return record.mask(*np.array(ends, int).reshape(-1, 2).T)
