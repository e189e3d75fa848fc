"""Linear regression, and its statistics."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import stats

from ...common.inputs import Tuning
from .cases import Cases
from .kernels.network import Network
from .kernels.scaling import scaled, standard_scaling

_ALIASED = 1e-4  # of a feature's spread: above the rounding of predictors that were stored as float32


def _independent(standardised: np.ndarray) -> np.ndarray:
    """As in R, a feature that the ones before it already make up is left out."""
    basis = np.zeros((min(standardised.shape), standardised.shape[1]))
    kept: list[int] = []
    for index, feature in enumerate(standardised):
        rest = feature - (basis[: len(kept)] @ feature) @ basis[: len(kept)]
        if len(kept) < len(basis) and np.linalg.norm(rest) > _ALIASED * np.linalg.norm(feature):
            basis[len(kept)] = rest / np.linalg.norm(rest)
            kept.append(index)
    return np.array(kept, np.int64)


def linear(cases: Cases, tuning: Tuning) -> Network:
    """With no more plots than terms, the smallest coefficients that fit."""
    scaling = standard_scaling(cases.features)
    features = scaled(cases.features, scaling)
    kept = _independent(features)
    if len(kept) + 1 >= len(cases):
        kept = np.arange(len(features))
    roots = np.sqrt(cases.weights)
    design = np.vstack([features[kept], np.ones(len(cases))]) * roots
    layer = np.zeros((1, len(features) + 1))
    layer[0, [*kept, -1]] = np.linalg.lstsq(design.T, cases.observed * roots, rcond=None)[0]
    return Network.of(scaling, [layer])


@dataclass
class Coefficients:
    """In the predictors' own units. The intercept comes first."""

    terms: np.ndarray  # the features that were not aliased
    estimate: np.ndarray
    error: np.ndarray
    margin: np.ndarray  # half the 95% interval
    p: np.ndarray
    vif: np.ndarray


def coefficients(cases: Cases) -> Coefficients | None:
    """None if there are no more plots than terms."""
    scaling = standard_scaling(cases.features)
    features = scaled(cases.features, scaling)
    kept = _independent(features)
    spare = len(cases) - len(kept) - 1
    if spare < 1:
        return None
    roots = np.sqrt(cases.weights)
    design = (np.vstack([np.ones(len(cases)), features[kept]]) * roots).T
    solver = np.linalg.pinv(design)
    residuals = cases.observed * roots - design @ (solver @ (cases.observed * roots))
    centres, factors = scaling[2:, kept]
    unscale = np.diag([1, *factors])
    unscale[0, 1:] = -centres * factors
    solver = unscale @ solver
    estimate = solver @ (cases.observed * roots)
    error = np.linalg.norm(solver, axis=1) * np.sqrt(residuals @ residuals / spare)
    vif = np.linalg.inv(np.atleast_2d(np.corrcoef(features[kept]))).diagonal()
    with np.errstate(divide="ignore", invalid="ignore"):
        p = 2 * stats.t.sf(np.abs(estimate / error), spare)
    return Coefficients(kept, estimate, error, error * stats.t.ppf(0.975, spare), p, np.append(np.nan, vif))
