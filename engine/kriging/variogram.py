"""Variograms, by Matheron's (1963) estimator and weighted least squares.

The lags and their weights follow gstat's defaults (Pebesma 2004). The range is the practical one, as in PyKrige.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from ..runtime.fast_maths import exp64
from ..runtime.kernels import fused_kernel, kernel
from ..runtime.solvers import non_negative_least_squares
from .space import flattened

FAMILIES = ("spherical", "exponential", "gaussian")
SPHERICAL, EXPONENTIAL, GAUSSIAN = range(len(FAMILIES))  # for kernels
# As in PyKrige: each leaves a correlation of about 5% at the range.
_EXPONENTIAL_DECAY, _GAUSSIAN_DECAY = 3, (7 / 4) ** 2

_LAGS, _CUTOFF = 15, 0.33333  # gstat's; the cutoff is a share of the points' diagonal
# The rest are our own choices.
_WIDE_CUTOFF, _MIN_LAGS = 1.0001, 4  # for points so few that the usual cutoff leaves fewer lags than this
_BINS_PER_LAG = 64
_MIN_PAIRS_TO_HALVE = 400
_MAX_POINTS = 20_000
_SAME_PLACE = 1e-3  # metres
_MIN_GAUSSIAN_NUGGET = 0.01  # of the partial sill: with none, a Gaussian variogram makes kriging swing wildly
_TRIAL_RANGES, _MAX_RANGE = 25, 3  # from the first lag's distance to this many times the last's

_PAIRS, _DISTANCES, _SQUARES = range(3)  # rows of the sums over pairs


@fused_kernel
def correlate(family: int, squares: np.ndarray) -> None:
    """Turns squared distances, in ranges, into correlations."""
    if family == SPHERICAL:
        for index in range(len(squares)):
            square = min(squares[index], 1.0)
            squares[index] = 1 - np.sqrt(square) * (1.5 - 0.5 * square)
    elif family == EXPONENTIAL:
        for index in range(len(squares)):
            squares[index] = exp64(-_EXPONENTIAL_DECAY * np.sqrt(squares[index]))
    else:
        for index in range(len(squares)):
            squares[index] = exp64(-_GAUSSIAN_DECAY * squares[index])


@dataclass(frozen=True)
class Variogram:
    family: str
    nugget: float
    partial_sill: float
    range: float  # metres

    @property
    def sill(self) -> float:
        return self.nugget + self.partial_sill

    def at(self, distances: np.ndarray) -> np.ndarray:
        """The semivariance."""
        correlations = (distances / self.range) ** 2
        correlate(FAMILIES.index(self.family), correlations)
        return self.sill - self.partial_sill * correlations


class Lags(NamedTuple):
    pairs: np.ndarray
    distance: np.ndarray
    semivariance: np.ndarray


def measure_lags(places: np.ndarray, values: np.ndarray) -> Lags:
    """The empirical variogram. The first lag is halved while it is crowded, to show short ranges."""
    chosen = np.random.default_rng(0).permutation(len(values))[:_MAX_POINTS]
    diagonal = float(np.hypot(*np.ptp(flattened(places), axis=0)))
    axes = np.ascontiguousarray(places[chosen].T)
    for cutoff in (_CUTOFF, _WIDE_CUTOFF):
        bins = _sum_pairs(axes, values[chosen], cutoff * diagonal, _LAGS * _BINS_PER_LAG)
        starts = list(range(0, _LAGS * _BINS_PER_LAG, _BINS_PER_LAG))
        while starts[1] > 1 and bins[_PAIRS, : starts[1] // 2].sum() >= _MIN_PAIRS_TO_HALVE:
            starts.insert(1, starts[1] // 2)
        sums = np.add.reduceat(bins, starts, axis=1)
        pairs, distances, squares = sums[:, sums[_PAIRS] > 0]
        if len(pairs) >= _MIN_LAGS:
            break
    return Lags(pairs, distances / pairs, squares / pairs / 2)


@kernel
def _sum_pairs(axes: np.ndarray, values: np.ndarray, cutoff: float, bins: int) -> np.ndarray:
    sums, distances = np.zeros((3, bins)), np.empty(len(values))
    x, y, z = axes[0], axes[1], axes[2]
    for one in range(len(values)):
        for other in range(one):
            distances[other] = np.sqrt(
                (x[one] - x[other]) ** 2 + (y[one] - y[other]) ** 2 + (z[one] - z[other]) ** 2
            )
        for other in range(one):
            if _SAME_PLACE < distances[other] < cutoff:
                lag = min(int(distances[other] * (bins / cutoff)), bins - 1)
                sums[_PAIRS, lag] += 1
                sums[_DISTANCES, lag] += distances[other]
                sums[_SQUARES, lag] += (values[one] - values[other]) ** 2
    return sums


class _Fit(NamedTuple):
    variogram: Variogram
    misfit: float


def fit_variogram(lags: Lags, family: str, near_first: bool = True) -> Variogram:
    """Weighted by pairs / distance² if `near_first`, and else by pairs / distance, which suits noisy values."""
    power = 2 if near_first else 1
    root_weights = np.sqrt(lags.pairs / (lags.distance / lags.distance[-1]) ** power)
    scale = float(lags.semivariance.mean()) or 1.0
    measured = root_weights * lags.semivariance / scale

    def fit_sills(name: str, log_range: float) -> _Fit:
        """At a given range, the nugget and the partial sill are a linear problem."""
        min_nugget = _MIN_GAUSSIAN_NUGGET if name == "gaussian" else 0.0
        shape = Variogram(name, min_nugget, 1, float(np.exp(log_range)))
        design = np.column_stack([root_weights, root_weights * shape.at(lags.distance)])
        sills = non_negative_least_squares(design, measured)
        misfit = float(np.linalg.norm(design @ sills - measured))
        nugget, partial_sill = (sills * scale).tolist()
        return _Fit(Variogram(name, nugget + min_nugget * partial_sill, partial_sill, shape.range), misfit)

    def fit_range(name: str) -> _Fit:
        """A coarse search first, since the misfit may have several minima."""
        trials = np.linspace(np.log(lags.distance[0]), np.log(_MAX_RANGE * lags.distance[-1]), _TRIAL_RANGES)
        best = int(np.argmin([fit_sills(name, trial).misfit for trial in trials]))
        bounds = trials[max(best - 1, 0)], trials[min(best + 1, len(trials) - 1)]
        refined = minimize_scalar(
            lambda trial: fit_sills(name, trial).misfit, bounds=bounds, method="bounded"
        )
        return fit_sills(name, refined.x)

    fits = map(fit_range, FAMILIES if family == "auto" else [family])
    return min(fits, key=lambda fit: fit.misfit).variogram
