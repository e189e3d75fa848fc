"""A dendrometer's record as cases: what was known at a time, and how the stem then changed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from sklearn.linear_model import Ridge

from ...common.errors import InputError, listing
from ...common.inputs import GrowthSettings
from ..runtime import feedback
from .series import Series

_BINS, _MAX_CASES, _MIN_CASES = 18, 60_000, 150
_FOLDS, _FIRST_TEST = 3, 0.4

Predictor = Callable[[np.ndarray], np.ndarray]


@dataclass
class StemCases:
    names: list[str]  # the stem's own past comes first
    starts: np.ndarray  # steps
    ahead: int
    windows: np.ndarray  # shaped (case, bin, driver); NaN where nothing was observed
    changes: np.ndarray


def _increments(sizes: np.ndarray, ahead: int, limit: float | None) -> tuple[np.ndarray, np.ndarray]:
    """Each step's change, NaN where it is unknown or a jump; and the steps at which the instrument jumped."""
    known = np.flatnonzero(~np.isnan(sizes))
    changes, spans = np.diff(sizes[known]), np.diff(known)
    moves = np.abs(changes[changes != 0])
    limit = limit or 5 * np.quantile(moves, 0.98)
    # A stem also moves during a gap; and one longer than the horizon lies within no case.
    jumps = known[1:][(np.abs(changes) > limit + (spans - 1) * moves.mean()) & (spans <= ahead)]
    increments = np.full(len(sizes), np.nan)
    increments[known[1:][spans == 1]] = changes[spans == 1]
    increments[jumps] = np.nan
    return increments, jumps


def stem_cases(series: Series, settings: GrowthSettings) -> StemCases:
    sizes, name = series.values[:, 0], series.fields[0]
    if len(np.unique(sizes[~np.isnan(sizes)])) < 3:
        raise InputError(
            f"“{name}” hardly has values, or never changes. Choose the stem's diameter or radius."
        )
    ahead, behind = (
        max(round(hours * 3600 / series.step), 1) for hours in (settings.horizon, settings.lookback)
    )
    increments, jumps = _increments(sizes, ahead, settings.jump)
    if len(jumps):
        dates = listing(series.times(jumps).astype("datetime64[m]"), 6)
        feedback.warn(f"{len(jumps):,} jumps of “{name}” are taken for resets, and not for growth: {dates}.")
    starts = np.arange(behind, len(sizes) - ahead)
    is_smooth = np.searchsorted(jumps, starts, "right") == np.searchsorted(jumps, starts + ahead, "right")
    starts = starts[is_smooth & ~np.isnan(sizes[starts] + sizes[starts + ahead])]
    if len(starts) < _MIN_CASES:
        raise InputError(
            f"“{name}” has {len(starts)} pairs of observed values {settings.horizon:g} hours apart, and "
            f"{_MIN_CASES} are needed. Give a longer record, or a shorter HORIZON or LOOKBACK."
        )
    starts = starts[:: len(starts) // _MAX_CASES + 1]
    drivers = np.column_stack([increments, series.values[:, 1:]])
    edges = np.unique(np.linspace(1 - behind, 1, _BINS + 1).round().astype(np.int64))
    windows = _bin_means(drivers, starts[:, None] + edges)
    if settings.concurrent:
        later = np.unique(np.linspace(1, ahead + 1, _BINS // 3 + 1).round().astype(np.int64))
        during = _bin_means(drivers, starts[:, None] + later)
        during[..., 0] = np.nan  # the stem's own change is what is asked
        windows = np.concatenate([windows, during], axis=1)
    names = ["its own recent change", *series.fields[1:]]
    return StemCases(names, starts, ahead, windows, sizes[starts + ahead] - sizes[starts])


def _bin_means(columns: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Of observed values only, so that no filled gap brings in what came later."""
    sums, counts = (
        np.diff(np.pad(np.cumsum(part, axis=0), [(1, 0), (0, 0)])[edges], axis=1)
        for part in (np.nan_to_num(columns), ~np.isnan(columns))
    )
    return (sums / np.where(counts, counts, np.nan)).astype(np.float32)


def fit_models(cases: StemCases, end: int, settings: GrowthSettings) -> dict[str, Predictor]:
    """From the cases whose change was over by step `end`. Each takes windows and gives changes."""
    from .growth_network import fit_growth

    rows = np.flatnonzero(cases.starts + cases.ahead <= end)
    if len(rows) < _MIN_CASES // 5:
        raise InputError(
            "The record is too short for this HORIZON: nothing is left to learn from before the test."
        )
    flat = cases.windows[rows].reshape(-1, len(cases.names))
    counts = np.maximum(np.isfinite(flat).sum(axis=0), 1)
    centre = np.nansum(flat, axis=0, dtype=float) / counts
    spread = np.sqrt(np.nansum((flat - centre) ** 2, axis=0) / counts)
    drift, size = cases.changes[rows].mean(), cases.changes[rows].std() or 1.0

    def scaled(windows: np.ndarray) -> np.ndarray:
        return (
            np.nan_to_num((windows - centre) / np.where(spread > 0, spread, np.inf))
            .clip(-8, 8)
            .astype(np.float32)
        )

    inputs, wanted = scaled(cases.windows[rows]), (cases.changes[rows] - drift) / size
    # One network's luck is as large as its skill on a real stem. Each of several stops by other stretches of time.
    stretches, networks = np.arange(len(rows)) * 30 // len(rows) % 6, []
    for stretch in (1, 3, 5):
        parts = np.flatnonzero(stretches != stretch), np.flatnonzero(stretches == stretch)
        networks.append(
            fit_growth(inputs, wanted, parts, replace(settings, seed=6 * settings.seed + stretch))
        )

    def network(windows: np.ndarray) -> np.ndarray:
        return np.mean([one(windows) for one in networks], axis=0)

    linear = Ridge(0.02 * len(rows)).fit(inputs.reshape(len(rows), -1), wanted)
    return {
        "lstm": lambda windows: drift + size * network(scaled(windows)),
        "linear": lambda windows: drift + size * linear.predict(scaled(windows).reshape(len(windows), -1)),
        "trend": lambda windows: np.full(len(windows), drift),
        "persistence": lambda windows: np.zeros(len(windows)),
    }


def forward_folds(cases: StemCases) -> list[np.ndarray]:
    """Each is predicted from all that came before it."""
    return np.array_split(np.arange(int(_FIRST_TEST * len(cases.starts)), len(cases.starts)), _FOLDS)
