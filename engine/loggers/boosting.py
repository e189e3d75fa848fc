"""Stochastic gradient boosting (Friedman 2002) on histograms, for the hundred small fits that one record takes.

scikit-learn spends over ten times as long on each, much of it in Python, where other threads must wait.
All constants are our own choice.
"""

from __future__ import annotations

import numpy as np

from ..runtime.kernels import kernel

_BINS, _FINE_BINS = 32, 2048  # a feature's quantiles are found among so many equal steps of its range
_DEPTH = 5
_MIN_LEAF = 8  # of the rows that a tree's splits are chosen on
_LEAF_PENALTY = 5.0  # rows
_TOTAL_LEARNING_RATE = 7
_FEATURE_SHARE = 0.35
# Of the rows, for a tree's splits. Its leaves' values come from all of them.
_ROW_SHARE, _MIN_ROWS, _MAX_ROWS = 0.15, 2000, 20_000


def boost(features: np.ndarray, target: np.ndarray, trees: int, seed: int) -> np.ndarray:
    """The estimate for every row, learnt from those where `target` is not NaN. `features` are shaped (feature, row)."""
    rng, is_known = np.random.default_rng(seed), ~np.isnan(target)
    known = rng.permutation(np.flatnonzero(is_known))
    order = np.append(known, np.flatnonzero(~is_known))
    sample = min(max(int(_ROW_SHARE * len(known)), _MIN_ROWS), _MAX_ROWS, len(known))
    firsts = rng.integers(len(known) - sample + 1, size=trees)
    tried = rng.random((trees, len(features))).argsort(axis=1)[
        :, : int(np.ceil(_FEATURE_SHARE * len(features)))
    ]
    mean, estimate = target[known].mean(), np.empty(len(target))
    estimate[order] = mean + _boost(
        _binned(features, order),
        target[known] - mean,
        firsts,
        sample,
        tried.copy(),
        _TOTAL_LEARNING_RATE / trees,
    )
    return estimate


@kernel
def _binned(features: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Each value's quantile class, with the rows in this order."""
    rows = len(order)
    bins, fine = np.empty(features.shape, np.uint8), np.empty(rows, np.uint16)
    counts, classes = np.empty(_FINE_BINS, np.int64), np.empty(_FINE_BINS, np.uint8)
    for feature in range(len(features)):
        values = features[feature]
        low = high = values[0]
        for value in values:
            low, high = min(low, value), max(high, value)
        scale = (_FINE_BINS - 1) / (np.float64(high) - low) if high > low else 0.0
        for index in range(_FINE_BINS):
            counts[index] = 0
        for row in range(rows):
            fine[row] = np.uint16((np.float64(values[row]) - low) * scale)
            counts[fine[row]] += 1
        below = 0
        for index in range(_FINE_BINS):
            classes[index] = below * _BINS // (rows + 1)
            below += counts[index]
        for row in range(rows):
            bins[feature, row] = classes[fine[np.uint64(order[row])]]
    return bins


@kernel
def _boost(
    bins: np.ndarray, residuals: np.ndarray, firsts: np.ndarray, sample: int, tried: np.ndarray, rate: float
) -> np.ndarray:
    """The rows of `residuals` come first in `bins`. A tree's splits are chosen on `sample` rows from its first."""
    rows, leaves = bins.shape[1], 1 << _DEPTH
    estimate, nodes = np.zeros(rows), np.zeros(rows, np.uint8)
    features, cuts = np.zeros(leaves, np.uint32), np.zeros(leaves, np.uint8)
    for tree in range(len(firsts)):
        first, last = firsts[tree], firsts[tree] + sample
        for row in range(rows):
            nodes[row] = 0
        for level in range(_DEPTH):
            _split(
                bins,
                first,
                nodes[first:last],
                residuals[first:last],
                tried[tree],
                features[: 1 << level],
                cuts,
            )
            for row in range(rows):
                node = nodes[row]
                nodes[row] = 2 * node + (bins[features[node], row] > cuts[node])
        sums, counts = np.zeros(leaves), np.zeros(leaves)
        for row in range(len(residuals)):
            sums[nodes[row]] += residuals[row]
            counts[nodes[row]] += 1
        for leaf in range(leaves):
            sums[leaf] *= rate / (counts[leaf] + _LEAF_PENALTY)
        for row in range(rows):
            estimate[row] += sums[nodes[row]]
        for row in range(len(residuals)):
            residuals[row] -= sums[nodes[row]]
    return estimate


@kernel
def _split(
    bins: np.ndarray,
    first: int,
    nodes: np.ndarray,
    residuals: np.ndarray,
    tried: np.ndarray,
    features: np.ndarray,
    cuts: np.ndarray,
) -> None:
    """Fills in the best feature and cut of each node of a level. One that cannot be split sends all its rows left."""
    count = len(features)
    histogram, gains = np.zeros((count * _BINS, 2)), np.zeros(count)
    totals, sizes = np.zeros(count), np.zeros(count)
    for row in range(len(nodes)):
        totals[nodes[row]] += residuals[row]
        sizes[nodes[row]] += 1
    for node in range(count):
        cuts[node], gains[node] = _BINS, totals[node] ** 2 / (sizes[node] + _LEAF_PENALTY)
    for feature in tried:
        own = bins[feature, first:]
        for row in range(len(nodes)):
            cell = np.uint64(nodes[row]) * np.uint64(_BINS) + np.uint64(own[row])
            histogram[cell, 0] += residuals[row]
            histogram[cell, 1] += 1
        for node in range(count):
            total = size = 0.0
            for cut in range(_BINS):
                cell = np.uint64(node * _BINS + cut)
                total, size = total + histogram[cell, 0], size + histogram[cell, 1]
                histogram[cell, 0] = histogram[cell, 1] = 0
                if min(size, sizes[node] - size) >= _MIN_LEAF:
                    gain = total**2 / (size + _LEAF_PENALTY)
                    gain += (totals[node] - total) ** 2 / (sizes[node] - size + _LEAF_PENALTY)
                    if gain > gains[node]:
                        gains[node], features[node], cuts[node] = gain, feature, cut
