"""Ridge regression (Hoerl and Kennard 1970) with a log link, so that effects multiply as they do in growth.

If the target can be negative, they add. It serves only in the ensemble.
"""

from __future__ import annotations

import numpy as np

from .cases import Cases
from .kernels.network import Network
from .kernels.scaling import standard_scaling
from .learner import Learner, NoSettings, ignore_convergence_warnings

# Our own choices.
_PENALTY_PER_FEATURE = 0.15
_MAX_ESTIMATE = 1.1  # times the greatest plot: an exponential must not run away


def fit(cases: Cases, settings: NoSettings) -> Network:
    from sklearn.linear_model import PoissonRegressor, Ridge

    ignore_convergence_warnings()
    scaling = standard_scaling(cases.features, is_clipped=True)
    features, observed = scaling.apply(cases.features).T, cases.observed
    penalty = _PENALTY_PER_FEATURE * features.shape[1]
    if observed.min() < 0 or not observed.any():
        fitted = Ridge(penalty).fit(features, observed, cases.weights)
        return Network.of(scaling, [np.append(fitted.coef_, fitted.intercept_)[None]])
    mean = observed.mean()
    fitted = PoissonRegressor(alpha=penalty / len(cases), solver="newton-cholesky")
    fitted.fit(features, observed / mean, cases.weights)
    layer = np.append(fitted.coef_, fitted.intercept_ + np.log(mean))[None]
    return Network.of(scaling, [layer], max_log_estimate=np.log(_MAX_ESTIMATE * observed.max()))


LEARNER = Learner(fit, Network, title="Log-linear ridge")
