"""Variograms. Lags and their fit follow gstat's defaults; the range is the practical one, as in PyKrige."""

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
_LAGS, _SPLITS = 15, 64
_ENOUGH_PAIRS = 400
_MAX_POINTS = 20_000


@fused_kernel
def correlate(family: int, squares: np.ndarray) -> None:
    """Turns squared distances, in ranges, into correlations."""
    if family == 0:
        for index in range(len(squares)):
            square = min(squares[index], 1.0)
            squares[index] = 1 - np.sqrt(square) * (1.5 - 0.5 * square)
    elif family == 1:
        for index in range(len(squares)):
            squares[index] = exp64(-3 * np.sqrt(squares[index]))
    else:
        for index in range(len(squares)):
            squares[index] = exp64(-49 / 16 * squares[index])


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
        shares = (distances / self.range) ** 2
        correlate(FAMILIES.index(self.family), shares)
        return self.sill - self.partial_sill * shares


class Lags(NamedTuple):
    pairs: np.ndarray
    distance: np.ndarray
    semivariance: np.ndarray


def measure_lags(places: np.ndarray, values: np.ndarray) -> Lags:
    """15 lags to a third of the diagonal. The first is halved while it is crowded, to show short ranges."""
    chosen = np.random.default_rng(0).permutation(len(values))[:_MAX_POINTS]
    diagonal = float(np.hypot(*np.ptp(flattened(places), axis=0)))
    for cutoff in (0.33333 * diagonal, 1.0001 * diagonal):  # few points leave the first too empty
        fine = _sum_pairs(np.ascontiguousarray(places[chosen].T), values[chosen], cutoff, _LAGS * _SPLITS)
        starts = list(range(0, _LAGS * _SPLITS, _SPLITS))
        while starts[1] > 1 and fine[0, : starts[1] // 2].sum() >= _ENOUGH_PAIRS:
            starts.insert(1, starts[1] // 2)
        sums = np.add.reduceat(fine, starts, axis=1)
        pairs, distances, squares = sums[:, sums[0] > 0]
        if len(pairs) >= 4:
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
            if 1e-3 < distances[other] < cutoff:
                lag = min(int(distances[other] * (bins / cutoff)), bins - 1)
                sums[0, lag] += 1
                sums[1, lag] += distances[other]
                sums[2, lag] += (values[one] - values[other]) ** 2
    return sums


def fit_variogram(lags: Lags, family: str, near_first: bool = True) -> Variogram:
    """By least squares, weighted by pairs / distance². Noisy values want pairs / distance instead."""
    roots = np.sqrt(lags.pairs / (lags.distance / lags.distance[-1]) ** (1 + near_first))
    usual = float(lags.semivariance.mean()) or 1.0
    measured = roots * lags.semivariance / usual

    def attempt(name: str, log_range: float) -> tuple[float, Variogram]:
        # A Gaussian variogram with no nugget makes kriging swing wildly.
        least_nugget = 0.01 * (name == "gaussian")
        shape = Variogram(name, least_nugget, 1, float(np.exp(log_range)))
        design = np.column_stack([roots, roots * shape.at(lags.distance)])
        sills = non_negative_least_squares(design, measured)
        misfit = float(np.linalg.norm(design @ sills - measured))
        nugget, partial_sill = (sills * usual).tolist()
        return misfit, Variogram(name, nugget + least_nugget * partial_sill, partial_sill, shape.range)

    def best(name: str) -> tuple[float, Variogram]:
        trials = np.linspace(np.log(lags.distance[0]), np.log(3 * lags.distance[-1]), 25)
        place = int(np.argmin([attempt(name, trial)[0] for trial in trials]))
        bounds = trials[max(place - 1, 0)], trials[min(place + 1, len(trials) - 1)]
        return attempt(
            name, minimize_scalar(lambda x: attempt(name, x)[0], bounds=bounds, method="bounded").x
        )

    return min(map(best, FAMILIES if family == "auto" else [family]), key=lambda pair: pair[0])[1]
