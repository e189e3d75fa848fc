"""The models of a stem's change, and the folds that test them forward in time."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from sklearn.linear_model import Ridge

from ...common.errors import InputError
from ...common.inputs import GrowthSettings
from .stems import StemCases
from .variants import GROWTH_ABLATIONS, GROWTH_RIVALS

BASELINES = {"linear": "Linear model", "trend": "Steady trend", "persistence": "Persistence"}
DRIVERLESS = ("persistence", "trend")
# All are our own choice.
_FOLDS, _FIRST_TESTED_SHARE, _FIRST_TRIED_SHARE = 3, 0.4, 0.25
_MIN_TRAINING_CASES = 30
_MAX_Z_SCORE = 8
_RIDGE_PER_CASE = 0.02
# Time is cut into stretches, which go to the groups in turn. Each network stops early by another group.
_STRETCHES, _GROUPS, STOPPING_GROUPS = 30, 6, (1, 3, 5)

Forecaster = Callable[[np.ndarray], np.ndarray]  # from windows to changes
Split = tuple[np.ndarray, np.ndarray]  # the cases to learn from, and those to stop by


def ended_by(cases: StemCases, end: int) -> np.ndarray:
    return np.flatnonzero(cases.starts + cases.ahead <= end)


class Training:
    """The cases whose change was over by step `end`, scaled by their own means and spreads."""

    def __init__(self, cases: StemCases, end: int) -> None:
        rows = ended_by(cases, end)
        if len(rows) < _MIN_TRAINING_CASES:
            raise InputError(
                "The record is too short for this HORIZON: nothing is left to learn from before the test."
            )
        flat = cases.windows[rows].reshape(-1, len(cases.names))
        counts = np.maximum(np.isfinite(flat).sum(axis=0), 1)
        self._centre = np.nansum(flat, axis=0, dtype=float) / counts
        self._spread = np.sqrt(np.nansum((flat - self._centre) ** 2, axis=0) / counts)
        self._drift, self._scale = cases.changes[rows].mean(), cases.changes[rows].std() or 1.0
        self._inputs = self._scaled(cases.windows[rows])
        self._targets = (cases.changes[rows] - self._drift) / self._scale

    def _scaled(self, windows: np.ndarray) -> np.ndarray:
        z_scores = np.nan_to_num((windows - self._centre) / np.where(self._spread > 0, self._spread, np.inf))
        return z_scores.clip(-_MAX_Z_SCORE, _MAX_Z_SCORE).astype(np.float32)

    def fit(self, name: str, settings: GrowthSettings) -> Forecaster:
        """Any model but persistence, which learns nothing."""
        model = self._fit_scaled(name, settings)
        return lambda windows: self._drift + self._scale * model(self._scaled(windows))

    def _fit_scaled(self, name: str, settings: GrowthSettings) -> Forecaster:
        if name == "trend":
            return lambda inputs: np.zeros(len(inputs))
        if name == "linear":
            return _fit_ridge(self._inputs, self._targets)
        if name in GROWTH_RIVALS:
            return self._fit_rival(name, settings.seed)
        from .growth_network import fit_growth  # loads torch

        own = replace(settings, **GROWTH_ABLATIONS[name].settings)
        return self._averaged(
            lambda split, seed: fit_growth(self._inputs, self._targets, split, replace(own, seed=seed)),
            settings.seed,
        )

    def _fit_rival(self, name: str, seed: int) -> Forecaster:
        from .growth_rivals import rival  # loads torch

        def networks(targets: np.ndarray) -> Forecaster:
            return self._averaged(
                rival(name, self._inputs, targets, self._split(STOPPING_GROUPS[0]), seed), seed
            )

        if name != "arima_lstm":
            return networks(self._targets)
        # The first driver is the differenced stem, and the network learns what its autoregression leaves (Zhang 2003).
        autoregression = _fit_ridge(self._inputs[..., :1], self._targets)
        rest = networks(self._targets - autoregression(self._inputs[..., :1]))
        return lambda inputs: autoregression(inputs[..., :1]) + rest(inputs)

    def _split(self, group: int) -> Split:
        groups = np.arange(len(self._targets)) * _STRETCHES // len(self._targets) % _GROUPS
        return np.flatnonzero(groups != group), np.flatnonzero(groups == group)

    def _averaged(self, fit: Callable[[Split, int], Forecaster], seed: int) -> Forecaster:
        """Several networks, since on a real stem one's variance between seeds is as large as its skill."""
        networks = [fit(self._split(group), _GROUPS * seed + group) for group in STOPPING_GROUPS]
        return lambda inputs: np.mean([network(inputs) for network in networks], axis=0)


def _fit_ridge(inputs: np.ndarray, targets: np.ndarray) -> Forecaster:
    ridge = Ridge(_RIDGE_PER_CASE * len(inputs)).fit(inputs.reshape(len(inputs), -1), targets)
    return lambda windows: ridge.predict(windows.reshape(len(windows), -1))


def forward_folds(cases: StemCases) -> list[np.ndarray]:
    """Each is predicted from all that came before it."""
    return np.array_split(np.arange(int(_FIRST_TESTED_SHARE * len(cases.starts)), len(cases.starts)), _FOLDS)


def trial_fold(cases: StemCases, first_tested: int) -> np.ndarray:
    """Cases from before the first fold, by which its model is chosen. None, if there are too few to learn from."""
    first = int(_FIRST_TRIED_SHARE * len(cases.starts))
    rows = ended_by(cases, cases.starts[first_tested])[first:]
    return rows if len(ended_by(cases, cases.starts[first])) >= _MIN_TRAINING_CASES else rows[:0]
