"""What the plots say about the map's error at any place: its trend, its size, and how it goes together in space."""

from __future__ import annotations

import numpy as np
from scipy import stats

from ..modelling.intervals import Intervals
from .correlation import COMPONENTS, INDEPENDENT, SPATIAL, STAND, candidates, log_likelihoods, per_plot
from .patches import correlations, exponential, own_correlations, sampled_pairs, summed
from .regression import Regression, variance_at
from .residuals import Residuals

# All of these are our own choices, tried on simulated forests.
_DRAWS = 24
_MAX_PULL = 0.5
_MIN_SIZE = 0.2  # of the mean size of a residual
_MIN_SEEN = 0.3  # of the residuals' variance: the trend may have taken up the rest


class ErrorModel:
    """The truth less the map is a line in the map's local mean, plus `size` times a field of the components."""

    def __init__(self, residuals: Residuals) -> None:
        self.residuals = residuals
        plots, count = residuals.plots, len(residuals.observed)
        self._intervals = Intervals.fit(residuals.observed, residuals.predicted)
        self._usual_size = float(self._intervals.widths(residuals.predicted).sum(axis=0).mean())
        self._centre, self._spread = residuals.around.mean(), residuals.observed.std() or 1.0
        self.sizes = self.size(residuals.predicted)
        terms = self.terms(residuals.around)
        self.trend = Regression.fit(terms, residuals.observed - residuals.predicted, self.sizes**-2.0)
        # A plot outside the stands shares a stand's effect with no other.
        lone = np.where(residuals.stands < 0, -1 - np.arange(count), residuals.stands)
        self.plot_stands = np.unique(lone, return_inverse=True)[1]
        self.trend_covariance = self._trend_covariance()

        plain = Regression.fit(terms, residuals.observed - residuals.plain, self.sizes**-2.0)
        standard = plain.residuals / self.sizes
        shares, prior = candidates(residuals.is_stands)
        variances = shares * per_plot(residuals.plot_area)
        likelihoods = log_likelihoods(variances, plots, self.plot_stands, standard)
        weights = prior * np.exp(likelihoods - likelihoods.max())
        self.correlated_share = float(np.average(1 - shares[:, INDEPENDENT], weights=weights))
        own = self._models_own_error(standard)
        variances = variances * (1 - own.sum()) + own

        # Each candidate is scaled to the variance that the plots show around the trend.
        at_plots = np.r_[np.mean(1 / plots.areas), 1, own_correlations(plots.areas).mean(axis=0)]
        taken_up = variance_at(terms / self.sizes[:, None], self.trend_covariance).mean(axis=0)
        seen = np.maximum(variances @ (at_plots - taken_up), _MIN_SEEN * variances @ at_plots)
        variances *= np.mean(standard**2) / seen[:, None]
        self.mean_variances = np.average(variances, axis=0, weights=weights)
        self.variances = _drawn(variances, weights)  # shaped (draw, component), and equally likely
        # Satterthwaite (1946): heavy tails make the residuals' size less certain.
        self.degrees_of_freedom = 2 * (count - 2) / max(stats.kurtosis(standard) + 2, 2)

    def size(self, estimates: np.ndarray) -> np.ndarray:
        """Of the residuals at these estimates, relative to their usual size."""
        if not self._usual_size > 0:
            return np.ones(len(estimates))
        return np.maximum(self._intervals.widths(estimates).sum(axis=0) / self._usual_size, _MIN_SIZE)

    def terms(self, means: np.ndarray) -> np.ndarray:
        """The trend's, for areas with these means on the map."""
        return np.column_stack([np.ones(len(means)), (means - self._centre) / self._spread])

    @property
    def influence(self) -> np.ndarray:
        """Of the field at each plot on the trend's coefficients, shaped (plot, term)."""
        return (self.trend.influence * self.sizes).T

    def _trend_covariance(self) -> np.ndarray:
        """Shaped (term, term, component)."""
        plots, influence = self.residuals.plots, self.influence
        covariance = np.zeros((2, 2, COMPONENTS))
        covariance[..., INDEPENDENT] = self.trend.covariance(self.sizes**2 / plots.areas)
        by_stand = summed(influence, self.plot_stands, self.plot_stands.max() + 1)
        covariance[..., STAND] = by_stand.T @ by_stand
        first, second, factors = sampled_pairs(np.zeros(len(influence), int))
        between = correlations(plots.take(first), plots.take(second)) * factors[:, None]
        for one, other, alike in [
            (influence, influence, own_correlations(plots.areas)),
            (influence[first], influence[second], between),
        ]:
            covariance[..., SPATIAL] += np.tensordot(one[:, :, None] * other[:, None], alike, (0, 0))
        return covariance

    def _models_own_error(self, standard: np.ndarray) -> np.ndarray:
        """The share of each component that comes from fitting the learners to these few plots.

        Residuals cannot show it, since each was predicted from the other plots. A plot's pull on its own fitted value
        counts the model's effective parameters, and each adds 1/n of the residual variance. They are taken as the
        terms of a polynomial in two predictors that vary as the map does: the k + 1 terms of order k then have the
        map's correlation to the power of k. The trend holds the intercept and one term.
        """
        residuals, count = self.residuals, len(standard)
        refits = (residuals.fitted - residuals.plain) / self.sizes
        left = count * float(np.clip(refits @ standard / (standard @ standard), 0, _MAX_PULL)) - 2
        shares, order = np.zeros(COMPONENTS), 1
        while left > 0:
            terms = min(left, order + 1 if order > 1 else 1)
            alike = residuals.texture.share**order * exponential(residuals.texture.length / order)
            shares[SPATIAL] += terms / count * alike
            left, order = left - terms, order + 1
        return shares


def _drawn(variances: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The means of equally likely slices of the candidates, in the order of their effect on a stand of 10 ha."""
    effects = variances @ np.r_[1e-5, 1, own_correlations(np.array([1e5]))[0]]
    order = np.argsort(effects)
    ends = np.cumsum(weights[order]) / weights.sum() * _DRAWS
    covered = (ends - np.arange(_DRAWS)[:, None]).clip(0, 1)
    return np.diff(covered, prepend=0, axis=1) @ variances[order]
