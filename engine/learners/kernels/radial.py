"""Learners that compare a case with stored plots."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..learner import Arrays, Learner, require, require_array
from .distances import in_blocks, nearest, radial_sums
from .scaling import check_scaling

_CHUNK = 1 << 14  # cases whose neighbours are held at once


@dataclass(eq=False)
class Centres(Arrays):
    scaling: np.ndarray
    centres: np.ndarray  # scaled, shaped (feature, centre)

    @cached_property
    def blocks(self) -> np.ndarray:
        return in_blocks(self.centres)

    def check(self, features: int) -> None:
        check_scaling(self.scaling, features)
        require_array(self.centres, np.float64, features, None)


@dataclass(eq=False)
class Radial(Centres, Learner):
    """Gaussian bumps on a plane: a support vector machine, or a Gaussian process's mean."""

    kind = "radial"
    weights: np.ndarray
    slopes: np.ndarray
    ending: np.ndarray  # the intercept; 1 if the sum is a square root; what is added after squaring

    def predict(self, features: np.ndarray) -> np.ndarray:
        intercept, is_root, shift = self.ending
        sums = radial_sums(features, self.scaling, self.blocks, self.weights, self.slopes) + intercept
        return np.maximum(sums, 0) ** 2 + shift if is_root else sums

    def check(self, features: int) -> None:
        super().check(features)
        require_array(self.weights, np.float64, self.centres.shape[1])
        require_array(self.slopes, np.float64, features)
        require_array(self.ending, np.float64, 3)


@dataclass(eq=False)
class Neighbours(Centres, Learner):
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
        require(0 < self.count <= min(len(self.observed), 500) and self.weights.min() > 0, "bad neighbours")
