"""k nearest neighbours: the mean of the plots whose predictors are most alike."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .cases import Cases
from .kernels.radial import Neighbours
from .kernels.scaling import SCALINGS
from .learner import Learner


@dataclass(frozen=True)
class Settings:
    neighbours: int = 7
    normalisation: str = "standard"


def fit(cases: Cases, settings: Settings) -> Neighbours:
    scaling = SCALINGS[settings.normalisation](cases.features)
    count = np.array(min(settings.neighbours, len(cases)), np.int64)
    return Neighbours(scaling, scaling.apply(cases.features), cases.observed, cases.weights, count)


LEARNER = Learner(
    fit, Neighbours, Settings, {"neighbours": [1, 3, 5, 8, 12, 20, 30, 50]}, default_search="grid"
)
