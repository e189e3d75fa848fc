"""Puts features on one scale. A scaling is an array of four rows: lowest, highest, centre and factor."""

from __future__ import annotations

import numpy as np

from ...runtime.kernels import kernel
from ..learner import require_array

_UNLIMITED = 1e30


def standard_scaling(features: np.ndarray, is_fenced: bool = False) -> np.ndarray:
    """Fences keep a wild value, such as a ratio's spike or a cloud, from being extrapolated."""
    low, high = np.full((2, len(features)), [[-_UNLIMITED], [_UNLIMITED]])
    if is_fenced:
        least, lower, upper, most = np.quantile(features, [0, 0.02, 0.98, 1], axis=1)
        reach = np.where(upper > lower, upper - lower, most - least)
        low = np.maximum(least - reach / 8, lower - reach)
        high = np.minimum(most + reach / 8, upper + reach)
        features = features.clip(low[:, None], high[:, None])
    # A rare class would otherwise lie many deviations from all the rest.
    is_indicator = ((features == 0) | (features == 1)).all(axis=1)
    spread = np.where(is_indicator, 0.5, features.std(axis=1))
    return np.array([low, high, features.mean(axis=1), _inverse(spread, features)])


def range_scaling(features: np.ndarray) -> np.ndarray:
    scaling = standard_scaling(features)
    scaling[2:] = features.min(axis=1), _inverse(np.ptp(features, axis=1), features)
    return scaling


def _inverse(spread: np.ndarray, features: np.ndarray) -> np.ndarray:
    """A feature that does not vary gets no say."""
    return np.divide(1, spread, out=np.zeros(len(spread)), where=np.ptp(features, axis=1) > 0)


def check_scaling(scaling: np.ndarray, features: int) -> None:
    require_array(scaling, np.float64, 4, features)


def scaled(features: np.ndarray, scaling: np.ndarray) -> np.ndarray:
    result = np.empty(features.shape)
    scale_into(np.ascontiguousarray(features), 0, scaling, result)
    return result


@kernel
def scale_into(features: np.ndarray, start: int, scaling: np.ndarray, out: np.ndarray) -> None:
    """For as many cases from `start` on as fit in `out`."""
    for feature in range(len(features)):
        low, high, centre, factor = scaling[:, feature]
        cases, target = features[feature, start : start + out.shape[1]], out[feature]
        for case in range(len(cases)):
            target[case] = (min(max(cases[case], low), high) - centre) * factor
