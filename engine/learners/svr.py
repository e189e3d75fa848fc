"""ε-support vector regression (Vapnik 1995), with the kernel exp(−γ d²)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from .cases import Cases
from .kernels.radial import Radial
from .kernels.scaling import SCALINGS, Scaling, centre_and_spread
from .learner import Learner


@dataclass(frozen=True)
class Settings:
    """C and ε apply to the normalised target."""

    cost: float = 1.0
    epsilon: float = 0.2
    gamma: float | None = None  # by default `typical_gamma`
    normalisation: str = "standard"


def typical_gamma(cases: Cases, settings: Settings) -> float:
    """One over the mean squared distance between plots."""
    features = SCALINGS[settings.normalisation](cases.features).apply(cases.features)
    return 0.5 / (float(features.var(axis=1).sum()) or 1)


def fit(cases: Cases, settings: Settings) -> Radial:
    from sklearn.svm import SVR

    scaling = SCALINGS[settings.normalisation](cases.features)
    centre, spread = centre_and_spread(cases.observed, settings.normalisation)
    gamma = settings.gamma or typical_gamma(cases, settings)
    machine = SVR(C=settings.cost, epsilon=settings.epsilon, gamma=gamma)
    machine.fit(scaling.apply(cases.features).T, (cases.observed - centre) / spread, cases.weights)
    return as_radial(machine, scaling, centre, spread)


def as_radial(machine: Any, scaling: Scaling, centre: float, spread: float) -> Radial:
    """From scikit-learn's SVR, which was fitted to (target − centre) / spread."""
    inverse_length = np.sqrt(2 * machine.gamma)
    return Radial(
        scaling.times(inverse_length),
        centres=machine.support_vectors_.T * inverse_length,
        weights=machine.dual_coef_[0] * spread,
        slopes=np.zeros(len(scaling.factor)),
        intercept=np.array(centre + spread * machine.intercept_[0]),
    )


LEARNER = Learner(
    fit,
    Radial,
    Settings,
    {"cost": [0.3, 1, 4, 16], "epsilon": [0.1, 0.4], "gamma": [0.1, 0.4, 1.6]},
    default_search="grid",
    max_search_plots=800,  # a fit's time grows with the square of the plots
    search_scales=lambda cases, settings: {"gamma": typical_gamma(cases, settings)},
)
