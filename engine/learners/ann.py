"""A multilayer perceptron with ReLU units and an L2 penalty, trained with Adam (Kingma and Ba 2015)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .cases import Cases
from .kernels.network import Network
from .kernels.scaling import centre_and_spread, standard_scaling
from .learner import Learner, ignore_convergence_warnings

_MAX_BATCH = 200  # as in scikit-learn


@dataclass(frozen=True)
class Settings:
    hidden_layers: int = 2
    neurons: int = 50
    learning_rate: float = 0.01
    penalty: float = 5.0


def fit(cases: Cases, settings: Settings) -> Network:
    from sklearn.neural_network import MLPRegressor

    ignore_convergence_warnings()
    # Older scikit-learn takes no weights here, so plots are repeated in proportion to theirs.
    cases = cases.take(np.searchsorted(np.cumsum(cases.weights), np.arange(len(cases)) + 0.5))
    scaling = standard_scaling(cases.features, is_clipped=True)
    centre, spread = centre_and_spread(cases.observed, "standard")
    batch = min(len(cases), _MAX_BATCH)
    network = MLPRegressor(
        hidden_layer_sizes=[settings.neurons] * settings.hidden_layers,
        alpha=settings.penalty * batch / len(cases),  # it is applied once a batch
        batch_size=batch,
        learning_rate_init=settings.learning_rate,
        max_iter=1000,
        n_iter_no_change=20,
        tol=1e-3,
        random_state=cases.seed,
    ).fit(scaling.apply(cases.features).T, (cases.observed - centre) / spread)
    layers = [
        np.column_stack([weights.T, bias]) for weights, bias in zip(network.coefs_, network.intercepts_)
    ]
    output = layers[-1]
    output *= spread
    output[0, -1] += centre
    return Network.of(scaling, layers)


LEARNER = Learner(fit, Network, Settings, {"penalty": [0.3, 1.5, 5.0, 15.0], "neurons": [15, 50]})
