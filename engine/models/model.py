"""A trained model: everything that is needed to apply it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..field.target import Target
from ..predictors.recipe import Recipes
from .encoding import Classes, as_features
from .learner import Learner


@dataclass
class Model:
    target: Target
    recipes: Recipes
    classes: Classes
    method: str
    learner: Learner
    validation: dict[str, Any] = field(default_factory=dict)

    def predict(self, values: np.ndarray) -> np.ndarray:
        """For `encoding.as_values`. A case with any predictor missing gets NaN."""
        is_complete = ~np.isnan(values).any(axis=0)
        complete = values if is_complete.all() else values.compress(is_complete, axis=1)
        estimates = np.full(len(is_complete), np.nan)
        estimates[is_complete] = self.learner.predict(
            as_features(complete, self.recipes.predictors, self.classes)
        )
        return estimates
