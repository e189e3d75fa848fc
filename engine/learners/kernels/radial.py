"""Regressors that compare a case with stored plots."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..arrays import Arrays, Predictions, Regressor, are_equal, require, require_array
from .distances import SUMMED_CENTRES, in_blocks, nearest, radial_sums
from .scaling import Scaling

_CHUNK = 1 << 14  # cases whose neighbours are held at once
_MAX_NEIGHBOURS = 500


@dataclass(eq=False)
class Centres(Arrays):
    scaling: Scaling
    centres: np.ndarray  # scaled, shaped (feature, centre)

    @cached_property
    def blocks(self) -> np.ndarray:
        return in_blocks(self.centres)

    def check(self, features: int) -> None:
        self.scaling.check(features)
        require_array(self.centres, np.float64, features, None)


@dataclass(eq=False)
class Radial(Centres, Regressor):
    """Radial basis functions plus a linear trend: a support vector machine, or a Gaussian process's mean."""

    kind = "radial"
    weights: np.ndarray
    slopes: np.ndarray
    intercept: np.ndarray
    is_square_root: np.ndarray = field(default_factory=lambda: np.array(False))  # of the estimate
    bias_correction: np.ndarray = field(default_factory=lambda: np.array(0.0))  # added after squaring

    @cached_property
    def _alone(self) -> Predictions:
        return self.together([self])

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self._alone(features)[0]

    @classmethod
    def together(cls, regressors: Sequence[Radial]) -> Predictions:
        centres, scalings = [one.centres for one in regressors], [one.scaling.packed for one in regressors]
        if not (are_equal(centres) and are_equal(scalings)):
            return super().together(regressors)
        blocks = in_blocks(centres[0], SUMMED_CENTRES)
        weights, slopes = (
            np.array([one.weights for one in regressors]),
            np.array([one.slopes for one in regressors]),
        )

        def predict(features: np.ndarray) -> np.ndarray:
            sums = radial_sums(features, regressors[0].scaling, blocks, weights, slopes)
            for one, row in zip(regressors, sums):
                row += one.intercept
                if one.is_square_root:
                    row[:] = np.maximum(row, 0) ** 2 + one.bias_correction
            return sums

        return predict

    def check(self, features: int) -> None:
        super().check(features)
        require_array(self.weights, np.float64, self.centres.shape[1])
        require_array(self.slopes, np.float64, features)
        require_array(self.intercept, np.float64)
        require_array(self.is_square_root, np.bool_)
        require_array(self.bias_correction, np.float64)


@dataclass(eq=False)
class Neighbours(Centres, Regressor):
    """The weighted mean of the nearest plots."""

    kind = "neighbours"
    observed: np.ndarray
    weights: np.ndarray
    count: np.ndarray

    def predict(self, features: np.ndarray) -> np.ndarray:
        means = np.empty(features.shape[1])
        for start in range(0, len(means), _CHUNK):
            chunk = slice(start, start + _CHUNK)
            which, _ = nearest(features[:, chunk], self.scaling, self.blocks, int(self.count))
            means[chunk] = np.average(self.observed[which], axis=1, weights=self.weights[which])
        return means

    def check(self, features: int) -> None:
        super().check(features)
        require_array(self.observed, np.float64, self.centres.shape[1])
        require_array(self.weights, np.float64, len(self.observed))
        require_array(self.count, np.int64)
        require(
            0 < self.count <= min(len(self.observed), _MAX_NEIGHBOURS) and self.weights.min() > 0,
            "bad neighbours",
        )
