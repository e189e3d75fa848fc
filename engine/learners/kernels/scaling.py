"""Puts features on one scale."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...runtime.kernels import kernel
from ..arrays import Arrays, require_array

_UNLIMITED = 1e30
# Our own choices. A feature's robust range leaves out this share at each end. Values are clipped at a share
# of that range beyond the extreme plots, or at one whole range beyond its ends if that is nearer.
_TAIL, _MARGIN = 0.02, 1 / 8
_INDICATOR_SPREAD = 0.5  # by its own deviation, a rare class would lie far from all the rest


@dataclass(eq=False)
class Scaling(Arrays):
    """A feature is clipped to its minimum and maximum, and becomes (value − centre) × factor."""

    minimum: np.ndarray
    maximum: np.ndarray
    centre: np.ndarray
    factor: np.ndarray

    @cached_property
    def packed(self) -> np.ndarray:
        """As kernels take it."""
        return np.array([self.minimum, self.maximum, self.centre, self.factor])

    def apply(self, features: np.ndarray) -> np.ndarray:
        result = np.empty(features.shape)
        scale_into(np.ascontiguousarray(features), 0, self.packed, result)
        return result

    def times(self, factors: np.ndarray | float) -> Scaling:
        return replace(self, factor=self.factor * factors)

    def check(self, features: int) -> None:
        for array in self.arrays().values():
            require_array(array, np.float64, features)


def standard_scaling(features: np.ndarray, is_clipped: bool = False) -> Scaling:
    """Clipping keeps a wild value, such as a ratio's spike or a cloud, from being extrapolated."""
    minimum, maximum = np.full(len(features), -_UNLIMITED), np.full(len(features), _UNLIMITED)
    if is_clipped:
        lowest, lower, upper, highest = np.quantile(features, [0, _TAIL, 1 - _TAIL, 1], axis=1)
        robust_range = np.where(upper > lower, upper - lower, highest - lowest)
        minimum = np.maximum(lowest - _MARGIN * robust_range, lower - robust_range)
        maximum = np.minimum(highest + _MARGIN * robust_range, upper + robust_range)
        features = features.clip(minimum[:, None], maximum[:, None])
    is_indicator = ((features == 0) | (features == 1)).all(axis=1)
    spread = np.where(is_indicator, _INDICATOR_SPREAD, features.std(axis=1))
    return Scaling(minimum, maximum, features.mean(axis=1), _inverse(spread, features))


def range_scaling(features: np.ndarray) -> Scaling:
    """From 0 to 1."""
    unlimited = np.full(len(features), _UNLIMITED)
    return Scaling(-unlimited, unlimited, features.min(axis=1), _inverse(np.ptp(features, axis=1), features))


# By the options of NORMALISATION.
SCALINGS: dict[str, Callable[[np.ndarray], Scaling]] = {"standard": standard_scaling, "range": range_scaling}


def centre_and_spread(target: np.ndarray, normalisation: str) -> tuple[float, float]:
    scaling = SCALINGS[normalisation](target[None])
    return scaling.centre.item(), 1 / (scaling.factor.item() or 1)


def _inverse(spread: np.ndarray, features: np.ndarray) -> np.ndarray:
    """A feature that does not vary gets no say."""
    return np.divide(1, spread, out=np.zeros(len(spread)), where=np.ptp(features, axis=1) > 0)


@kernel
def scale_into(features: np.ndarray, start: int, scaling: np.ndarray, out: np.ndarray) -> None:
    """For as many cases from `start` on as fit in `out`. `scaling` is packed."""
    for feature in range(len(features)):
        low, high, centre, factor = scaling[:, feature]
        cases, target = features[feature, start : start + out.shape[1]], out[feature]
        for case in range(len(cases)):
            target[case] = (min(max(cases[case], low), high) - centre) * factor
