"""The area of applicability (Meyer and Pebesma 2021), as in R's CAST.

A cell is inside if its predictors are no further from the plots' than those of held-out plots were.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..learners.arrays import require_array
from ..learners.kernels.distances import in_blocks, nearest
from ..learners.kernels.radial import Centres
from ..learners.kernels.scaling import Scaling, standard_scaling

_MAX_CENTRES = 3000  # each costs time at every cell
_WHISKER = 1.5  # interquartile ranges above the upper quartile, as in CAST
_MIN_THRESHOLD = 0.01  # above the rounding of distances in float32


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
            scaling = scaling.times(importance.clip(0) / importance.max())
        centres = scaling.apply(features)
        distances = np.concatenate(
            [
                _distance_to_nearest(
                    features[:, folds == fold], scaling, in_blocks(centres[:, folds != fold])
                )
                for fold in np.unique(folds)
            ]
        )
        lower, upper = np.quantile(distances, [0.25, 0.75])
        threshold = min(upper + _WHISKER * (upper - lower), distances.max())
        return cls(scaling, centres, np.array(max(threshold, _MIN_THRESHOLD), float))

    def holds(self, features: np.ndarray) -> np.ndarray:
        return _distance_to_nearest(features, self.scaling, self.blocks) <= self.threshold

    def check(self, features: int) -> None:
        super().check(features)
        require_array(self.threshold, np.float64)


def _distance_to_nearest(features: np.ndarray, scaling: Scaling, blocks: np.ndarray) -> np.ndarray:
    _, distances = nearest(features, scaling, blocks, 1)
    return distances[:, 0]
