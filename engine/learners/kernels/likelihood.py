"""A Gaussian process's marginal likelihood, in one call that lets other threads run.

The notation and the equations' numbers are those of `gaussian_process`.
"""

from __future__ import annotations

import numpy as np

from ...runtime.fast_maths import exp64
from ...runtime.kernels import fused_kernel, summing_kernel

MIN_EXPONENT = -60.0  # nothing smaller counts, and subnormal numbers are slow
_BLOCK = 32  # rows that are swept at once, by matrix products


@summing_kernel
def negative_log_likelihood(
    Z: np.ndarray,
    XX: np.ndarray,
    log_signal_variance: float,
    trend_variance: float,
    noise: np.ndarray,
    y: np.ndarray,
) -> tuple[float, float, float, float, np.ndarray]:
    """−log p(y | X, θ) without its constant (5.8), as the mean over y's rows; and its derivatives (5.9).

    Z is X over the length scales, and XX is XᵀX. The derivatives are by the logarithms of σf², σl², σn² and each 1 / ℓd.
    """
    plots = len(noise)
    K_signal, K = np.dot(np.ascontiguousarray(Z.T), Z), np.empty((plots, plots))
    halves = np.empty(plots)
    for plot in range(plots):
        halves[plot] = (K_signal[plot, plot] - log_signal_variance) / 2
    for plot in range(plots):
        _exponentiate(K_signal[plot], halves, halves[plot])
        for other in range(plots):
            K[plot, other] = K_signal[plot, other] + trend_variance * XX[plot, other] + 1
        K[plot, plot] += noise[plot]
    log_determinant = _invert(K)
    alpha = np.dot(y, K)

    # Each derivative is ½ tr(W ∂K/∂θj), with W = K⁻¹ − ααᵀ.
    outer, sums = np.dot(np.ascontiguousarray(alpha.T), alpha), np.empty(plots)
    fit = by_signal = by_trend = by_noise = 0.0
    share = 1 / len(y)
    for plot in range(plots):
        total = 0.0
        for other in range(plots):
            W = K[plot, other] - share * outer[plot, other]
            by_trend += W * XX[plot, other]
            K_signal[plot, other] *= W
            total += K_signal[plot, other]
        sums[plot] = total
        by_signal += total
        by_noise += (K[plot, plot] - share * outer[plot, plot]) * noise[plot]
        for attribute in range(len(y)):
            fit += share * y[attribute, plot] * alpha[attribute, plot]
    products, by_feature = np.dot(Z, K_signal), np.zeros(len(Z))
    for feature in range(len(Z)):
        for plot in range(plots):
            by_feature[feature] += Z[feature, plot] * (
                products[feature, plot] - Z[feature, plot] * sums[plot]
            )
    return (fit + log_determinant) / 2, by_signal / 2, trend_variance * by_trend / 2, by_noise / 2, by_feature


@fused_kernel
def _exponentiate(products: np.ndarray, halves: np.ndarray, half: float) -> None:
    for other in range(len(products)):
        products[other] = exp64(max(products[other] - halves[other] - half, MIN_EXPONENT))


@fused_kernel
def _invert(K: np.ndarray) -> float:
    """A positive definite matrix, in place, by Gauss-Jordan elimination in blocks. Returns its log determinant."""
    size, log_determinant = len(K), 0.0
    update = np.empty((size, size))
    for start in range(0, size, _BLOCK):
        count = min(_BLOCK, size - start)
        pivot, columns = np.empty((count, count)), np.empty((size, count))
        for row in range(size):
            for place in range(count):
                columns[row, place], K[row, start + place] = K[row, start + place], 0
        for row in range(count):
            for place in range(count):
                pivot[row, place], columns[start + row, place] = columns[start + row, place], 0
            K[start + row, start + row] = 1
        log_determinant += _invert_small(pivot)
        rows = np.dot(pivot, K[start : start + count])
        np.dot(columns, rows, update)
        for row in range(size):
            own, change = K[row], update[row]
            for other in range(size):
                own[other] -= change[other]
        for row in range(count):
            for other in range(size):
                K[start + row, other] = rows[row, other]
    return log_determinant


@fused_kernel
def _invert_small(K: np.ndarray) -> float:
    """As `_invert`, a row at a time."""
    log_determinant, scaled = 0.0, np.empty(len(K))
    for place in range(len(K)):
        pivot, K[place, place] = K[place, place], 1
        log_determinant += np.log(pivot)
        for other in range(len(K)):
            scaled[other] = K[place, other] / pivot
        for row in range(len(K)):
            own = K[row]
            share, own[place] = own[place], 0
            for other in range(len(own)):
                own[other] -= share * scaled[other]
        for other in range(len(K)):
            K[place, other] = scaled[other]
    return log_determinant
