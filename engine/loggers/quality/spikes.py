"""Spikes: a few readings that leave their neighbours' level and come back to it.

As in Papale et al. (2006), a reading is set against both its neighbours, and judged by the 13 days around it. They
part day from night and use the median deviation, which rejects much ordinary turbulence and cloud. We use the same
hours of the day and a high quantile of the changes.
"""

from __future__ import annotations

import numpy as np
from scipy.ndimage import maximum_filter1d

from ....common.units import HOUR
from ...runtime import feedback
from ..kinds import Kind
from .record import USUAL_QUANTILE, Record, row_quantiles

WINDOW_DAYS = 13
# The others are our own choice.
MAX_WIDTH = 6  # readings
SHORT_WIDTH, _WIDE_FACTOR = 3, 2  # a wider spike must be this much higher
WINDOW_SECONDS = 2 * HOUR  # before and after the time of day
_WINDOW_STEPS = 30  # before and after, in a daily or rarer record
_NEAR_READINGS = 6  # before and after
_MIN_SAMPLE = 8
_LEAST_SHARE = 0.2  # of the range of the window's readings
_FLICKER_SECONDS = HOUR / 2  # longer means smooth out sunflecks
_PASSES = 3  # a spike may hide a smaller one near it
_CHUNK = 4096


def find_spikes(record: Record, kind: Kind, threshold: float) -> np.ndarray:
    """By step. `threshold` is in usual changes."""
    is_spike, is_open = np.zeros(len(record.values), bool), np.ones(len(record.values), bool)
    for _ in range(_PASSES):
        if not record.is_testable or not (found := _search(record, kind, threshold, is_open)).any():
            break
        is_spike |= found
        is_open = maximum_filter1d(found, 4 * MAX_WIDTH + 1)
        record = Record(np.where(found, np.nan, record.values), record.step)
    return is_spike


def _search(record: Record, kind: Kind, threshold: float, is_open: np.ndarray) -> np.ndarray:
    """By step: the spikes that begin where `is_open`."""
    found = np.zeros(len(record.values), bool)
    for width in range(1, MAX_WIDTH + 1):
        least = threshold * (1 if width <= SHORT_WIDTH else _WIDE_FACTOR)
        # A run's height counts at most twice in its score.
        firsts, signs = _candidates(record, width, least / 2 * _least_change(record, kind))
        is_wanted = is_open[record.steps[firsts]]
        if kind == Kind.SUNLIGHT:
            is_wanted &= _may_be_no_cloud(record, firsts, signs)
        firsts, signs = firsts[is_wanted], signs[is_wanted]
        for start in range(0, len(firsts), _CHUNK):
            feedback.check_cancelled()
            some = slice(start, start + _CHUNK)
            spikes = firsts[some][_scores(record, kind, firsts[some], width, signs[some]) > least]
            steps = record.steps[spikes[:, None] + np.arange(width)]
            # A wider run that holds a spike waits for the next pass.
            found[steps[~found[steps].any(axis=1)]] = True
    return found


def _may_be_no_cloud(record: Record, firsts: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """A dip in sunlight must reach darkness, and a peak must pass the same time on the days before and after."""
    levels, steps = record.readings[firsts], record.steps[firsts]
    brightest = np.fmax(record.at(steps - record.period), record.at(steps + record.period))
    return np.where(signs > 0, ~(levels < brightest), levels < 0.002 * record.spread)


def _least_change(record: Record, kind: Kind) -> float:
    """The usual change is never taken to be less, however still the channel. Sunlight's moves are all by day."""
    return record.move(0.2 if kind == Kind.SUNLIGHT else 0.7)


def _candidates(record: Record, width: int, least: float) -> tuple[np.ndarray, np.ndarray]:
    """The first readings of the runs that are entered and left by large changes, and 1 for a peak or −1 for a dip."""
    changes = np.concatenate([[np.nan], record.changes, [np.nan]])
    entries, exits = changes[:-width], -changes[width:]
    signs = np.sign(np.where(np.isnan(entries), exits, entries))
    firsts = np.flatnonzero(np.fmin(entries * signs, exits * signs) > least)
    return firsts, signs[firsts]


def _window(record: Record) -> np.ndarray:
    """The steps by which a reading is judged, counted from its own."""
    if record.period == 1:
        return np.arange(-_WINDOW_STEPS, _WINDOW_STEPS + 1)
    hours = np.unique(np.round(np.linspace(-1, 1, 9) * WINDOW_SECONDS / record.step).astype(np.int64))
    reach = WINDOW_DAYS // 2 * (1 if len(hours) > 1 else 3)
    return (np.arange(-reach, reach + 1)[:, None] * record.period + hours).ravel()


def _scores(record: Record, kind: Kind, firsts: np.ndarray, width: int, signs: np.ndarray) -> np.ndarray:
    """The height of each run over its neighbours, plus that over the window's readings, in usual changes.

    Dips are turned over by their `signs`, so that all are peaks.
    """
    lasts, up = firsts + width - 1, signs[:, None]
    level = (record.readings[firsts[:, None] + np.arange(width)] * up).min(axis=1)
    steps = record.steps[firsts + width // 2, None] + _window(record)
    is_own = (steps >= record.steps[firsts, None] - 1) & (steps <= record.steps[lasts, None] + 1)
    around = np.where(is_own, np.nan, record.at(steps))
    lowest, highest = row_quantiles(around * up, 0.03, 0.97)
    excess = np.nan_to_num(level - highest)
    near_level, near_change = _neighbourhood(record, firsts, lasts)
    heights, usuals = np.zeros((2, 2, len(firsts)))
    for row, (ends, side) in enumerate([(firsts, -1), (lasts, 1)]):
        neighbours = np.clip(ends + side, 0, len(record.readings) - 1)
        spans = np.abs(record.steps[neighbours] - record.steps[ends])  # a neighbour may lie beyond a gap
        changes = np.abs(around - record.at(steps + side * spans[:, None]))
        usual = row_quantiles(changes, USUAL_QUANTILE)[0]
        is_scarce = (~np.isnan(changes)).sum(axis=1) < _MIN_SAMPLE
        usual[is_scarce] = np.fmax(usual, record.usual_change * np.sqrt(spans))[is_scarce]
        usuals[row] = np.maximum(usual, np.maximum(near_change, _least_change(record, kind)))
        heights[row] = np.where(spans > 0, level - record.readings[neighbours] * signs, np.nan)
    height = np.fmin(*heights)
    scores = np.fmin(*((heights + np.clip(excess, 0, np.maximum(heights, 0))) / usuals))
    # At the record's ends, only its size tells a spike from the start of a front.
    scores[np.isnan(heights).any(axis=0)] /= _WIDE_FACTOR
    # After wetting or a thaw, the channel does not come back to where it was. Soil may drain most of the way.
    slack = height * np.where((kind == Kind.SOIL_WATER) & (signs > 0), 0.05, 1 / 3)
    is_real = np.abs(heights[0] - heights[1]) > np.maximum(slack, 2 * usuals.max(axis=0))
    is_real |= height < _LEAST_SHARE * (highest - lowest)
    is_real |= level - near_level * signs < height / 2  # a sound reading between two spikes
    if kind == Kind.SOIL_WATER:  # the top of a front, whose neighbours are raised too
        is_real |= (signs > 0) & (level - near_level > 1.2 * height)
    if kind == Kind.SUNLIGHT:  # gaps in the clouds or the crowns give anything up to full sun
        is_real |= (signs > 0) & (excess < height / 5)
        if record.step < _FLICKER_SECONDS:
            is_real |= (signs > 0) & (highest > 0.05 * record.spread) & (level < 1.3 * record.peak)
    return np.where(is_real, 0, scores)


def _neighbourhood(record: Record, firsts: np.ndarray, lasts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The median of the readings beside each run, and a large change among them: a storm is not judged by a calm."""
    reach = np.arange(1, _NEAR_READINGS + 2)
    near = np.stack([firsts[:, None] - reach, lasts[:, None] + reach], axis=1)
    is_inside = (near >= 0) & (near < len(record.readings))
    readings = np.where(is_inside, record.readings.take(near, mode="clip"), np.nan)
    changes = np.abs(np.diff(readings)).reshape(len(firsts), -1)
    level = row_quantiles(readings.reshape(len(firsts), -1), 0.5)[0]
    return level, np.nan_to_num(row_quantiles(changes, 0.7)[0])
