"""A dendrometer's record as cases: what was known at a time, and how the stem then changed."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...common.errors import InputError, listing
from ...common.inputs import GrowthSettings, QualityControl
from ...common.units import HOUR
from ..runtime import feedback
from .kinds import Kind
from .quality import Flag, Quality, check_quality
from .series import Series
from .zero_growth import SHORT_GAP, Stem, zero_growth

# All are our own choice.
_PAST_BINS, _CONCURRENT_BINS = 18, 6
_MIN_CASES, _MAX_CASES = 150, 60_000


@dataclass
class StemCases:
    """What is explained at a case's end is its base plus its change."""

    names: list[str]  # the stem's own past comes first
    starts: np.ndarray  # steps
    ahead: int  # steps
    behind: int  # steps
    windows: np.ndarray  # shaped (case, bin, driver); NaN where nothing was observed
    bases: np.ndarray  # the size or the deficit at the start; 0 for growth
    changes: np.ndarray
    persistence: np.ndarray  # the change that it predicts: none, or as much growth as just before
    increments: np.ndarray  # the change in each step; NaN where it is unknown or a jump


def check_stem(logged: Series, control: QualityControl) -> tuple[Series, Quality]:
    """The series with its first field taken for a stem; and what quality control finds in it."""
    series = replace(logged, kinds={**logged.kinds, logged.fields[0]: Kind.STEM})
    quality = check_quality(series, control)
    if len(jumps := np.flatnonzero(quality.flags[:, 0] == Flag.JUMP)):
        dates = listing(series.times(jumps).astype("datetime64[m]"), 6)
        feedback.warn(
            f"Jumps of “{series.fields[0]}” ({len(jumps):,}) are taken for resets, and not for growth: {dates}."
        )
    return series, quality


def stem_cases(checked: Series, quality: Quality, settings: GrowthSettings) -> StemCases:
    series = replace(checked, values=quality.cleaned).with_direction_components()
    sizes, name = series.values[:, 0], series.fields[0]
    if len(np.unique(sizes[~np.isnan(sizes)])) < 3:
        raise InputError(
            f"“{name}” hardly has values, or never changes. Choose the stem's diameter or radius."
        )
    ahead, behind = (
        max(round(hours * HOUR / series.step), 1) for hours in (settings.horizon, settings.lookback)
    )
    is_jump = quality.flags[:, 0] == Flag.JUMP
    own = {"its own recent change": _increments(sizes, is_jump)}
    levels, is_broken = sizes + quality.offsets[:, 0], is_jump  # as logged
    if settings.response != "size":
        growth, deficit, hides_growth = _growth_and_deficit(checked, quality, settings.settling_days)
        own["its own water deficit"] = deficit
        levels = deficit
        if settings.response == "growth":
            levels, is_broken = growth, is_jump | hides_growth
    starts = _starts(levels, is_broken, series.pauses, ahead, behind, settings.response == "growth")
    _check_enough(len(starts), name, settings)
    starts = starts[:: len(starts) // _MAX_CASES + 1]
    drivers = np.column_stack([*own.values(), series.values[:, 1:]])
    edges = np.unique(np.linspace(1 - behind, 1, _PAST_BINS + 1).round().astype(np.int64))
    windows = _bin_means(drivers, starts[:, None] + edges)
    if settings.concurrent:
        later = np.unique(np.linspace(1, ahead + 1, _CONCURRENT_BINS + 1).round().astype(np.int64))
        during = _bin_means(drivers, starts[:, None] + later)
        during[..., : len(own)] = np.nan  # the stem's own change is what is asked
        windows = np.concatenate([windows, during], axis=1)
    bases, persistence = levels[starts], np.zeros(len(starts))
    if settings.response == "growth":
        bases, persistence = np.zeros(len(starts)), levels[starts] - levels[starts - ahead]
    changes, increments = levels[starts + ahead] - levels[starts], _increments(levels, is_broken)
    names = [*own, *series.fields[1:]]
    return StemCases(names, starts, ahead, behind, windows, bases, changes, persistence, increments)


def _increments(levels: np.ndarray, is_broken: np.ndarray) -> np.ndarray:
    return np.where(is_broken, np.nan, np.diff(levels, prepend=np.nan))


def _growth_and_deficit(
    series: Series, quality: Quality, settling_days: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """At each step, from no later reading; and the steps whose growth a gap hides or has put there."""
    stem = Stem.of(series, quality, 0, series.step_seconds())
    parts = zero_growth(stem, series.step, settling_days, in_hindsight=False)
    growth, deficit = np.full((2, len(series.values)), np.nan)
    growth[stem.steps] = np.where(parts.is_settled, np.cumsum(parts.rises), np.nan)
    deficit[stem.steps] = np.where(parts.after_gaps(SHORT_GAP), np.nan, parts.deficit)
    hides_growth = np.zeros(len(growth), bool)
    hides_growth[stem.steps] = parts.is_unplaced | (stem.missed > SHORT_GAP)
    return growth, deficit, hides_growth


def _starts(
    levels: np.ndarray, is_broken: np.ndarray, pauses: np.ndarray, ahead: int, behind: int, needs_last: bool
) -> np.ndarray:
    """Of the changes that were observed whole. With `needs_last`, the change before must have been so too."""
    earlier = ahead if needs_last else 0
    starts = np.arange(max(behind, earlier), len(levels) - ahead)
    breaks = np.cumsum(is_broken)
    is_whole = breaks[starts - earlier] == breaks[starts + ahead]
    for offset in (-earlier, 0, ahead):
        is_whole &= ~np.isnan(levels[starts + offset])
    for first, after in pauses:
        is_whole &= (starts + ahead < first) | (starts - max(behind, earlier) >= after)
    return starts[is_whole]


def _check_enough(count: int, name: str, settings: GrowthSettings) -> None:
    if count < _MIN_CASES:
        settling = (
            ""
            if settings.response == "size"
            else " Growth and deficit count only once the stem has grown steadily, unless SETTLING_DAYS is 0."
        )
        raise InputError(
            f"“{name}” has {count} pairs of observed values {settings.horizon:g} hours apart, and "
            f"{_MIN_CASES} are needed. Give a longer record, or a shorter HORIZON or LOOKBACK.{settling}"
        )


def _bin_means(columns: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Of observed values only, so that no filled gap brings in what came later."""
    sums, counts = (
        np.diff(np.pad(np.cumsum(part, axis=0), [(1, 0), (0, 0)])[edges], axis=1)
        for part in (np.nan_to_num(columns), ~np.isnan(columns))
    )
    return (sums / np.where(counts, counts, np.nan)).astype(np.float32)
