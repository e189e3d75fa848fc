"""Fills and screens predictors as learnt from training plots, and makes the cases that a learner is given."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...common.inputs import Screening
from ..learners.cases import Cases
from .encoding import as_features, feature_names
from .sample import Sample
from .screening import Screened, screen_predictors


def _fill_values(sample: Sample) -> np.ndarray:
    """Each predictor's median or commonest class."""

    def fill_value(row: np.ndarray, is_classes: bool) -> float:
        known = np.sort(row[~np.isnan(row)])
        if not len(known):
            return 0.0
        return float(np.bincount(known.astype(np.int64)).argmax() if is_classes else known[len(known) // 2])

    return np.array(
        [fill_value(row, item.is_classes) for row, item in zip(sample.values, sample.recipes.predictors)]
    )


@dataclass
class Preparation:
    """Filling and screening, as learnt from some plots, to be applied to any."""

    fill: np.ndarray
    screened: Screened

    @classmethod
    def fit(cls, sample: Sample, settings: Screening) -> Preparation:
        return cls(_fill_values(sample), screen_predictors(sample, settings))

    def apply(self, sample: Sample) -> Sample:
        filled = np.where(np.isnan(sample.values), self.fill[:, None], sample.values)
        return replace(sample, values=filled).keep(self.screened.is_used)

    def cases(self, sample: Sample, seed: int = 0) -> Cases:
        ready = self.apply(sample)
        features = as_features(ready.values, ready.recipes.predictors, ready.classes)
        names = feature_names(ready.recipes.predictors, ready.classes)
        return Cases(
            features, ready.observed, ready.weights / ready.weights.mean(), ready.groups, seed, names
        )
