"""A trained model: everything that is needed to apply it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..inventory.quantity import CHANGE, MEAN, Quantity
from ..kriging.space import Space
from ..kriging.surface import Surface
from ..learners.arrays import Regressor
from ..predictors.recipe import Recipes
from .applicability import Applicability
from .encoding import Classes, as_features, feature_names
from .intervals import Intervals, by_distance
from .vegetation import at_cover, has_no_vegetation

_MOSTLY = 0.93  # copying the complete cases costs about as much as predicting the other 7%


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
    # The kriging variance at which those hold, and that at which the learners' own do. Format 1 has none.
    variances: tuple[float, float] | None = None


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
    min_cover: float = 0.0  # the most open plot's, in LiDAR; below it, stock falls in step with cover
    validation: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def plot_values(self) -> dict[str, np.ndarray]:
        """The plots' numeric predictors by name. A model of format 1 lacks those that it found unimportant."""
        if not self.applicability:
            return {}
        rows = zip(feature_names(self.recipes.predictors, self.classes), self.applicability.plot_values)
        numeric = {item.name for item in self.recipes.predictors if not (item.is_classes or item.is_angle)}
        return {name: row for name, row in rows if name in numeric and np.ptp(row) > 0}

    def _where_complete(self, values: np.ndarray, compute: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        is_complete = ~np.isnan(values.max(axis=0))
        if np.count_nonzero(is_complete) > _MOSTLY * len(is_complete):  # quicker than taking the others out
            return np.where(
                is_complete, compute(as_features(values, self.recipes.predictors, self.classes)), np.nan
            )
        results = np.full(len(is_complete), np.nan)
        results[is_complete] = compute(
            as_features(values.compress(is_complete, axis=1), self.recipes.predictors, self.classes)
        )
        return results

    def _clipped(self, estimates: np.ndarray) -> np.ndarray:
        return np.maximum(estimates, 0) if self.never_negative else estimates

    def predict(self, values: np.ndarray, places: np.ndarray | None = None) -> np.ndarray:
        """With `places`, in the kriged residuals' space, those residuals are added."""

        def weighted_sum(features: np.ndarray) -> Any:
            return sum(
                member.weight * self._clipped(member.regressor.predict(features)) for member in self.members
            )

        closed, shares = at_cover(values, self.recipes.predictors, self.min_cover)
        estimates = self._where_complete(closed, weighted_sum)
        if self.kriged and places is not None:
            known = ~np.isnan(estimates)
            estimates[known] += self.kriged.surface.estimate(places[known])
        estimates *= shares
        if (is_bare := self.is_bare(values)).any():
            estimates[is_bare & ~np.isnan(estimates)] = 0
        return self._clipped(estimates)

    @property
    def is_of_stock(self) -> bool:
        """Of something that there is none of without trees, unlike a mean or a change."""
        return self.never_negative and self.quantity.kind not in (MEAN, CHANGE)

    def is_bare(self, values: np.ndarray) -> np.ndarray:
        """Where a scan shows that there is no stock."""
        return has_no_vegetation(values, self.recipes.predictors) & self.is_of_stock

    def bounds(
        self, estimates: np.ndarray, variances: np.ndarray | None = None, margins: np.ndarray | float = 0.0
    ) -> np.ndarray:
        """The lower and upper ends of the prediction intervals, each widened by its margin.

        Estimates with kriged residuals come with their kriging `variances`.
        """
        if not self.intervals:
            return np.full((2, len(estimates)), np.nan)
        widths = self.intervals.widths(estimates)
        if self.kriged and variances is not None:
            near = self.kriged.intervals.widths(estimates)
            widths = (
                by_distance(near, widths, variances, *self.kriged.variances)
                if self.kriged.variances
                else near
            )
        widths += margins
        widths[0] *= -1
        return self._clipped(estimates + widths)
