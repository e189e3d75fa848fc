"""Weighted least squares, and its statistics."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import stats

from .cases import Cases
from .kernels.network import Network
from .kernels.scaling import standard_scaling
from .learner import Learner, NoSettings

_ALIASED = 1e-4  # of a feature's spread: above the rounding of predictors that were stored as float32


def _independent(standardised: np.ndarray) -> np.ndarray:
    """As in R, a feature that the ones before it already make up is left out. By Gram-Schmidt."""
    basis = np.zeros((min(standardised.shape), standardised.shape[1]))
    kept: list[int] = []
    for index, feature in enumerate(standardised):
        rest = feature - (basis[: len(kept)] @ feature) @ basis[: len(kept)]
        if len(kept) < len(basis) and np.linalg.norm(rest) > _ALIASED * np.linalg.norm(feature):
            basis[len(kept)] = rest / np.linalg.norm(rest)
            kept.append(index)
    return np.array(kept, np.int64)


def fit(cases: Cases, settings: NoSettings) -> Network:
    """With no more plots than terms, the smallest coefficients that fit."""
    scaling = standard_scaling(cases.features)
    features = scaling.apply(cases.features)
    kept = _independent(features)
    if len(kept) + 1 >= len(cases):
        kept = np.arange(len(features))
    root_weights = np.sqrt(cases.weights)
    design = np.vstack([features[kept], np.ones(len(cases))]) * root_weights
    layer = np.zeros((1, len(features) + 1))
    layer[0, [*kept, -1]] = np.linalg.lstsq(design.T, cases.observed * root_weights, rcond=None)[0]
    return Network.of(scaling, [layer])


LEARNER = Learner(fit, Network)


@dataclass
class Coefficients:
    """In the predictors' own units. The intercept comes first."""

    terms: np.ndarray  # the features that were not aliased
    estimate: np.ndarray
    standard_error: np.ndarray
    margin: np.ndarray  # half the 95% interval
    p: np.ndarray
    vif: np.ndarray


def coefficients(cases: Cases) -> Coefficients | None:
    """None if there are no more plots than terms."""
    scaling = standard_scaling(cases.features)
    features = scaling.apply(cases.features)
    kept = _independent(features)
    degrees_of_freedom = len(cases) - len(kept) - 1
    if degrees_of_freedom < 1:
        return None
    root_weights = np.sqrt(cases.weights)
    design = (np.vstack([np.ones(len(cases)), features[kept]]) * root_weights).T
    response = cases.observed * root_weights
    pseudoinverse = np.linalg.pinv(design)
    residuals = response - design @ (pseudoinverse @ response)
    to_own_units = np.diag([1, *scaling.factor[kept]])
    to_own_units[0, 1:] = -scaling.centre[kept] * scaling.factor[kept]
    estimator = to_own_units @ pseudoinverse
    estimate = estimator @ response
    error = np.linalg.norm(estimator, axis=1) * np.sqrt(residuals @ residuals / degrees_of_freedom)
    vif = np.linalg.inv(np.atleast_2d(np.corrcoef(features[kept]))).diagonal()
    with np.errstate(divide="ignore", invalid="ignore"):
        p = 2 * stats.t.sf(np.abs(estimate / error), degrees_of_freedom)
    margin = error * stats.t.ppf(0.975, degrees_of_freedom)
    return Coefficients(kept, estimate, error, margin, p, np.append(np.nan, vif))
