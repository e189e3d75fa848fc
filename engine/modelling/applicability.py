"""The area of applicability, as in R's CAST: where a cell is no stranger to the plots than test plots were."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..learners.kernels.distances import in_blocks, nearest
from ..learners.kernels.radial import Centres
from ..learners.kernels.scaling import scaled, standard_scaling
from ..learners.learner import require_array

_MAX_CENTRES = 3000


@dataclass(eq=False)
class Applicability(Centres):
    threshold: np.ndarray

    @classmethod
    def fit(cls, features: np.ndarray, importance: np.ndarray, folds: np.ndarray) -> Applicability:
        """CAST divides distances and threshold by the mean distance between plots, which changes no verdict."""
        chosen = np.random.default_rng(0).permutation(len(folds))[:_MAX_CENTRES]
        features, folds = features[:, chosen], folds[chosen]
        scaling = standard_scaling(features)
        if importance.max() > 0:
            scaling[3] *= importance.clip(0) / importance.max()
        centres = scaled(features, scaling)
        apart = np.concatenate(
            [
                nearest(features[:, folds == fold], scaling, in_blocks(centres[:, folds != fold]), 1)[1]
                for fold in np.unique(folds)
            ]
        )
        lower, upper = np.quantile(apart, [0.25, 0.75])
        threshold = min(upper + 1.5 * (upper - lower), apart.max())
        return cls(scaling, centres, np.array(max(threshold, 0.01), float))  # the floor is for rounding

    def holds(self, features: np.ndarray) -> np.ndarray:
        return nearest(features, self.scaling, self.blocks, 1)[1][:, 0] <= self.threshold

    def check(self, features: int) -> None:
        super().check(features)
        require_array(self.threshold, np.float64)
