"""The models of a stem's change, and the folds that test them forward in time."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from sklearn.linear_model import Ridge

from ...common.errors import InputError
from ...common.inputs import GrowthSettings
from .stems import StemCases

# All are our own choice.
_FOLDS, _FIRST_TESTED_SHARE = 3, 0.4
_MIN_TRAINING_CASES = 30
_MAX_Z_SCORE = 8
_RIDGE_PER_CASE = 0.02
# Time is cut into stretches, which go to the groups in turn. Each network stops early by another group.
_STRETCHES, _GROUPS, _STOPPING_GROUPS = 30, 6, (1, 3, 5)

Forecaster = Callable[[np.ndarray], np.ndarray]  # from windows to changes


def fit_models(cases: StemCases, end: int, settings: GrowthSettings) -> dict[str, Forecaster]:
    """From the cases whose change was over by step `end`."""
    from .growth_network import fit_growth  # loads torch

    rows = np.flatnonzero(cases.starts + cases.ahead <= end)
    if len(rows) < _MIN_TRAINING_CASES:
        raise InputError(
            "The record is too short for this HORIZON: nothing is left to learn from before the test."
        )
    flat = cases.windows[rows].reshape(-1, len(cases.names))
    counts = np.maximum(np.isfinite(flat).sum(axis=0), 1)
    centre = np.nansum(flat, axis=0, dtype=float) / counts
    spread = np.sqrt(np.nansum((flat - centre) ** 2, axis=0) / counts)
    drift, scale = cases.changes[rows].mean(), cases.changes[rows].std() or 1.0

    def scaled(windows: np.ndarray) -> np.ndarray:
        z_scores = np.nan_to_num((windows - centre) / np.where(spread > 0, spread, np.inf))
        return z_scores.clip(-_MAX_Z_SCORE, _MAX_Z_SCORE).astype(np.float32)

    inputs, targets = scaled(cases.windows[rows]), (cases.changes[rows] - drift) / scale
    # Several networks are averaged, since on a real stem one's variance between seeds is as large as its skill.
    groups, networks = np.arange(len(rows)) * _STRETCHES // len(rows) % _GROUPS, []
    for group in _STOPPING_GROUPS:
        split = np.flatnonzero(groups != group), np.flatnonzero(groups == group)
        networks.append(
            fit_growth(inputs, targets, split, replace(settings, seed=_GROUPS * settings.seed + group))
        )

    def network(windows: np.ndarray) -> np.ndarray:
        return np.mean([one(windows) for one in networks], axis=0)

    linear = Ridge(_RIDGE_PER_CASE * len(rows)).fit(inputs.reshape(len(rows), -1), targets)
    return {
        "lstm": lambda windows: drift + scale * network(scaled(windows)),
        "linear": lambda windows: drift + scale * linear.predict(scaled(windows).reshape(len(windows), -1)),
        "trend": lambda windows: np.full(len(windows), drift),
        "persistence": lambda windows: np.zeros(len(windows)),
    }


def forward_folds(cases: StemCases) -> list[np.ndarray]:
    """Each is predicted from all that came before it."""
    return np.array_split(np.arange(int(_FIRST_TESTED_SHARE * len(cases.starts)), len(cases.starts)), _FOLDS)
