"""A trained model: everything that is needed to apply it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..inventory.quantity import Quantity
from ..kriging.space import Space
from ..kriging.surface import Surface
from ..learners.arrays import Regressor
from ..predictors.recipe import Recipes
from .applicability import Applicability
from .encoding import Classes, as_features
from .intervals import Intervals


@dataclass
class Member:
    method: str
    weight: float
    regressor: Regressor


@dataclass
class KrigedResiduals:
    space: Space
    surface: Surface
    intervals: Intervals  # narrower than the learners' own


@dataclass
class Model:
    """Its methods take `encoding.as_values`, and give NaN for a case that lacks any predictor."""

    quantity: Quantity
    recipes: Recipes
    classes: Classes
    method: str
    members: list[Member]
    never_negative: bool = False
    intervals: Intervals | None = None
    kriged: KrigedResiduals | None = None
    applicability: Applicability | None = None
    validation: dict[str, Any] = field(default_factory=dict)

    def _where_complete(self, values: np.ndarray, compute: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        is_complete = ~np.isnan(values).any(axis=0)
        complete = values if is_complete.all() else values.compress(is_complete, axis=1)
        results = np.full(len(is_complete), np.nan)
        results[is_complete] = compute(as_features(complete, self.recipes.predictors, self.classes))
        return results

    def _clipped(self, estimates: np.ndarray) -> np.ndarray:
        return np.maximum(estimates, 0) if self.never_negative else estimates

    def predict(self, values: np.ndarray, places: np.ndarray | None = None) -> np.ndarray:
        """With `places`, in the kriged residuals' space, those residuals are added."""

        def weighted_sum(features: np.ndarray) -> Any:
            return sum(
                member.weight * self._clipped(member.regressor.predict(features)) for member in self.members
            )

        estimates = self._where_complete(values, weighted_sum)
        if self.kriged and places is not None:
            known = ~np.isnan(estimates)
            estimates[known] += self.kriged.surface.estimate(places[known])
        return self._clipped(estimates)

    def bounds(self, estimates: np.ndarray, is_kriged: bool) -> np.ndarray:
        """The lower and upper ends of the prediction intervals."""
        intervals = self.kriged.intervals if self.kriged and is_kriged else self.intervals
        if not intervals:
            return np.full((2, len(estimates)), np.nan)
        return self._clipped(intervals.around(estimates))

    def applies(self, values: np.ndarray) -> np.ndarray:
        """1 inside the area of applicability, and 0 outside."""
        if not self.applicability:
            return np.full(values.shape[1], np.nan)
        return self._where_complete(values, self.applicability.holds)
