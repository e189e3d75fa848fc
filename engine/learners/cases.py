"""What a learner is given: complete features of the predictors that passed screening."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass
class Cases:
    features: np.ndarray  # shaped (feature, case)
    observed: np.ndarray
    weights: np.ndarray
    groups: np.ndarray
    seed: int
    names: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.observed)

    def take(self, chosen: np.ndarray) -> Cases:
        weights = self.weights[chosen]
        return Cases(
            self.features[:, chosen],
            self.observed[chosen],
            weights / weights.mean(),
            self.groups[chosen],
            self.seed,
            self.names,
        )

    def at_most(self, count: int) -> Cases:
        if len(self) <= count:
            return self
        return self.take(np.random.default_rng(self.seed).choice(len(self), count, replace=False))
