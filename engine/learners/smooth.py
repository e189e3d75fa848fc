"""Methods that work on scaled features: neighbours, support vectors and networks."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import PoissonRegressor, Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR

from .cases import Cases
from .kernels.network import Network
from .kernels.radial import Neighbours, Radial
from .kernels.scaling import range_scaling, scaled, standard_scaling

# A fit that stops early is still judged by validation.
warnings.filterwarnings("ignore", category=ConvergenceWarning)


def knn(cases: Cases, tuning: Any) -> Neighbours:
    scaling = _scaling(cases.features, tuning.normalisation)
    count = np.array(min(tuning.neighbours, len(cases)), np.int64)
    return Neighbours(scaling, scaled(cases.features, scaling), cases.observed, cases.weights, count)


def _scaling(features: np.ndarray, normalisation: str) -> np.ndarray:
    return range_scaling(features) if normalisation == "range" else standard_scaling(features)


def _centre_and_spread(observed: np.ndarray, normalisation: str = "standard") -> tuple[float, float]:
    _, _, centre, factor = _scaling(observed[None], normalisation)[:, 0]
    return centre, 1 / (factor or 1)


def usual_gamma(cases: Cases, normalisation: str) -> float:
    """One over the mean squared distance between plots."""
    features = scaled(cases.features, _scaling(cases.features, normalisation))
    return 0.5 / (float(features.var(axis=1).sum()) or 1)


def svr(cases: Cases, tuning: Any) -> Radial:
    """C and ε apply to the normalised target."""
    scaling = _scaling(cases.features, tuning.normalisation)
    centre, spread = _centre_and_spread(cases.observed, tuning.normalisation)
    gamma = tuning.gamma or usual_gamma(cases, tuning.normalisation)
    machine = SVR(C=tuning.cost, epsilon=tuning.epsilon, gamma=gamma)
    machine.fit(scaled(cases.features, scaling).T, (cases.observed - centre) / spread, cases.weights)
    return radial_of(machine, scaling, centre, spread)


def radial_of(machine: Any, scaling: np.ndarray, centre: float, spread: float) -> Radial:
    stretch = np.sqrt(2 * machine.gamma)
    return Radial(
        scaling * np.array([[1], [1], [1], [stretch]]),
        machine.support_vectors_.T * stretch,
        machine.dual_coef_[0] * spread,
        np.zeros(scaling.shape[1]),
        np.array([centre + spread * machine.intercept_[0], 0, 0]),
    )


def ann(cases: Cases, tuning: Any) -> Network:
    # Older scikit-learn takes no weights here, so plots are repeated in proportion to theirs.
    cases = cases.take(np.searchsorted(np.cumsum(cases.weights), np.arange(len(cases)) + 0.5))
    scaling = standard_scaling(cases.features, is_fenced=True)
    centre, spread = _centre_and_spread(cases.observed)
    batch = min(len(cases), 200)
    network = MLPRegressor(
        hidden_layer_sizes=[tuning.neurons] * tuning.hidden_layers,
        alpha=tuning.penalty * batch / len(cases),  # it is applied once a batch
        batch_size=batch,
        learning_rate_init=tuning.learning_rate,
        max_iter=1000,
        n_iter_no_change=20,
        tol=1e-3,
        random_state=cases.seed,
    ).fit(scaled(cases.features, scaling).T, (cases.observed - centre) / spread)
    layers = [
        np.column_stack([weights.T, bias]) for weights, bias in zip(network.coefs_, network.intercepts_)
    ]
    layers[-1] *= spread
    layers[-1][0, -1] += centre
    return Network.of(scaling, layers)


def log_linear(cases: Cases, tuning: Any) -> Network:
    """Ridge regression in which effects multiply, as they do in growth; or add, if the target can be negative."""
    scaling = standard_scaling(cases.features, is_fenced=True)
    features, observed = scaled(cases.features, scaling).T, cases.observed
    strength = tuning.penalty * features.shape[1]
    if observed.min() < 0 or not observed.any():
        fitted = Ridge(strength).fit(features, observed, cases.weights)
        return Network.of(scaling, [np.append(fitted.coef_, fitted.intercept_)[None]])
    mean = observed.mean()
    fitted = PoissonRegressor(alpha=strength / len(cases), solver="newton-cholesky")
    fitted.fit(features, observed / mean, cases.weights)
    layer = np.append(fitted.coef_, fitted.intercept_ + np.log(mean))[None]
    return Network.of(scaling, [layer], [np.log(1.1 * observed.max())])
