"""Regression kriging on a learner's out-of-fold residuals, and whether it helps."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..kriging.surface import Surface
from ..kriging.variogram import Lags, fit_variogram, measure_lags
from .intervals import Intervals
from .model import KrigedResiduals
from .sample import Sample

# Our own choices.
_MIN_LAGS = 3  # a variogram has three parameters
_MAX_VARIANCES = 100  # in a fold: enough for their mean
_MIN_GAIN = 0.01  # of the mean squared error
_MIN_EVIDENCE = 1.28  # standard errors: one-sided 10%


@dataclass
class ResidualKriging:
    kriged: KrigedResiduals
    lags: Lags
    helps: bool


def krige_residuals(
    sample: Sample, predicted: np.ndarray, folds: np.ndarray, family: str
) -> ResidualKriging | None:
    """None where there are too few places for a variogram."""
    if not sample.space:
        return None
    residuals = sample.observed - predicted
    lags = measure_lags(sample.places, residuals)
    if len(lags.pairs) < _MIN_LAGS:
        return None
    variogram = fit_variogram(lags, family, near_first=False)
    corrected, variances = predicted.copy(), []
    for fold in np.unique(folds):
        others = Surface(sample.places[folds != fold], residuals[folds != fold], variogram)
        corrected[folds == fold] += others.estimate(sample.places[folds == fold])
        tried = np.flatnonzero(folds == fold)[:_MAX_VARIANCES]
        variances.append(others.variance(sample.places[tried]))
    if sample.never_negative:
        corrected = corrected.clip(0)
    gains = residuals**2 - (sample.observed - corrected) ** 2
    needed = max(_MIN_GAIN * np.mean(residuals**2), _MIN_EVIDENCE * gains.std() / np.sqrt(len(gains)))
    surface = Surface(sample.places, residuals, variogram)
    near, far = np.concatenate(variances).mean(), variogram.sill
    if variogram.range > lags.distance[-1]:  # the residuals have shown only a part of the sill
        far = min(far, residuals.var())
    intervals = Intervals.fit(sample.observed, corrected)
    kriged = KrigedResiduals(sample.space, surface, intervals, (float(near), float(max(far, near))))
    return ResidualKriging(kriged, lags, bool(gains.mean() > needed))
