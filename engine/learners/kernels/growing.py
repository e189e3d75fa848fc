"""Grows the trees of a forest, for one attribute or several at once (De'ath 2002).

scikit-learn spends most of a small forest's time in Python, where other threads must wait for it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...runtime.kernels import kernel

LEAF = -1
_MIN_GAIN = 1e-12  # of standardised attributes: less is rounding
_ROW_BITS = 32  # a sort key is a plot's rank, and then its row
_ROW_MASK = (1 << _ROW_BITS) - 1


class Limits(NamedTuple):
    max_depth: int
    max_leaves: int
    min_leaf: int
    min_split: int
    tried_features: int  # at each node


class Nodes(NamedTuple):
    """Tree after tree. Children are numbered within their tree, and the right one follows the left."""

    left: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    means: np.ndarray  # shaped (node, attribute)
    starts: np.ndarray


def grow_trees(
    features: np.ndarray,
    ranks: np.ndarray | None,
    targets: np.ndarray,
    weights: np.ndarray,
    limits: Limits,
    seed: int,
) -> Nodes:
    """A tree for each row of `weights`, in which 0 leaves a plot out.

    `features` are float32. With their `ranks` a node takes the best threshold, and without them a random one.
    `targets` are standardised, and shaped (plot, attribute).
    """
    size = min(2 * int(np.count_nonzero(weights)) // limits.min_leaf + len(weights), 2 * weights.size)
    nodes = Nodes(
        np.zeros(size, np.int64),
        np.zeros(size, np.int32),
        np.zeros(size),
        np.zeros((size, targets.shape[1])),
        np.zeros(len(weights) + 1, np.int64),
    )
    _grow(
        features,
        np.empty((0, 0), np.int64) if ranks is None else ranks,
        targets,
        weights,
        limits,
        seed,
        nodes,
    )
    used = slice(nodes.starts[-1])
    return Nodes(
        nodes.left[used], nodes.feature[used], nodes.threshold[used], nodes.means[used], nodes.starts
    )


@kernel
def _grow(
    features: np.ndarray,
    ranks: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    limits: Limits,
    seed: int,
    nodes: Nodes,
) -> None:
    np.random.seed(seed)  # numba's generator, of which each thread has its own
    plots = len(targets)
    rows, order = np.empty(plots, np.int64), np.arange(len(features))
    deviations, sums = np.empty(targets.shape), np.empty(targets.shape[1])
    keys, values = np.empty(plots, np.int64), np.empty(plots, np.float32)
    # For each node of one tree: its run of `rows`, its depth, its parent, and what its split gains.
    begins, ends = np.zeros(2 * plots, np.int64), np.zeros(2 * plots, np.int64)
    depths, parents = np.zeros(2 * plots, np.int64), np.zeros(2 * plots, np.int64)
    gains, waiting = np.zeros(2 * plots), np.empty(plots, np.int64)
    for tree in range(len(weights)):
        first, own = nodes.starts[tree], weights[tree]
        left, feature = nodes.left[first:], nodes.feature[first:]
        threshold, means = nodes.threshold[first:], nodes.means[first:]
        ends[0] = 0
        for plot in range(plots):
            rows[ends[0]] = plot
            ends[0] += own[plot] > 0
        is_limited = limits.max_leaves < ends[0]
        count, examined, pending = 1, 0, 0
        while True:
            for node in range(examined, count):
                run = rows[begins[node] : ends[node]]
                total = _centre(targets, own, run, means[parents[node]], means[node], deviations)
                left[node], gains[node] = LEAF, _MIN_GAIN
                if depths[node] >= limits.max_depth or len(run) < max(limits.min_split, 2 * limits.min_leaf):
                    continue
                tried = 0
                for place in range(len(order)):
                    drawn = place + int(np.random.random() * (len(order) - place))
                    order[place], order[drawn] = order[drawn], order[place]
                    column = features[order[place]]
                    if len(ranks):
                        gain, cut = _best_cut(
                            column, ranks[order[place]], run, own, total, deviations, limits, keys, sums
                        )
                    else:
                        gain, cut = _random_cut(column, run, own, total, deviations, limits, values, sums)
                    if gain > gains[node]:
                        gains[node], feature[node], threshold[node] = gain, order[place], cut
                    tried += gain >= 0
                    if tried == limits.tried_features:
                        break
                if gains[node] > _MIN_GAIN:
                    waiting[pending], pending = node, pending + 1
            examined = count
            if not pending or count >= 2 * limits.max_leaves - 1:
                break
            pending -= 1
            if is_limited:  # the node that gains most goes first
                for place in range(pending):
                    if gains[waiting[place]] > gains[waiting[pending]]:
                        waiting[place], waiting[pending] = waiting[pending], waiting[place]
            node = waiting[pending]
            run = rows[begins[node] : ends[node]]
            middle = begins[node] + _partition(features[feature[node]], threshold[node], run)
            left[node] = count
            begins[count], ends[count] = begins[node], middle
            begins[count + 1], ends[count + 1] = middle, ends[node]
            depths[count] = depths[count + 1] = depths[node] + 1
            parents[count] = parents[count + 1] = node
            count += 2
        nodes.starts[tree + 1] = first + count


@kernel
def _centre(
    targets: np.ndarray,
    weights: np.ndarray,
    run: np.ndarray,
    parents: np.ndarray,
    means: np.ndarray,
    deviations: np.ndarray,
) -> float:
    """Fills in a node's means and its plots' weighted deviations, and returns its weight.

    A plot that lacks an attribute does not deviate in it. If all lack it, the parent's mean stands.
    """
    for attribute in range(len(means)):
        amount = known = 0.0
        for plot in run:
            if not np.isnan(targets[plot, attribute]):
                amount += weights[plot] * targets[plot, attribute]
                known += weights[plot]
        mean = means[attribute] = amount / known if known else parents[attribute]
        for plot in run:
            value = targets[plot, attribute]
            deviations[plot, attribute] = 0.0 if np.isnan(value) else weights[plot] * (value - mean)
    total = 0.0
    for plot in run:
        total += weights[plot]
    return total


@kernel
def _gain(sums: np.ndarray, below: float, total: float) -> float:
    """The fall in the sum of squares, from the sums of the deviations on one side and that side's weight."""
    squares = 0.0
    for amount in sums:
        squares += amount * amount
    return squares * total / (below * (total - below))


@kernel
def _random_cut(
    column: np.ndarray,
    run: np.ndarray,
    weights: np.ndarray,
    total: float,
    deviations: np.ndarray,
    limits: Limits,
    values: np.ndarray,
    sums: np.ndarray,
) -> tuple[float, float]:
    """Its gain and its threshold. The gain is −1 if the feature does not vary."""
    low = high = column[run[0]]
    for place in range(len(run)):
        value = values[place] = column[run[place]]
        low, high = min(low, value), max(high, value)
    if low == high:
        return -1.0, 0.0
    cut, count, below = low + np.random.random() * (np.float64(high) - low), 0, 0.0
    for place in range(len(run)):
        count += values[place] <= cut
        below += weights[run[place]] * (values[place] <= cut)
    if min(count, len(run) - count) < limits.min_leaf:
        return 0.0, 0.0
    for attribute in range(len(sums)):
        amount = 0.0
        for place in range(len(run)):
            amount += deviations[run[place], attribute] * (values[place] <= cut)
        sums[attribute] = amount
    return _gain(sums, below, total), cut


@kernel
def _best_cut(
    column: np.ndarray,
    ranks: np.ndarray,
    run: np.ndarray,
    weights: np.ndarray,
    total: float,
    deviations: np.ndarray,
    limits: Limits,
    keys: np.ndarray,
    sums: np.ndarray,
) -> tuple[float, float]:
    """As `_random_cut`. The threshold lies midway between two plots."""
    keys = keys[: len(run)]
    for place in range(len(run)):
        keys[place] = ranks[run[place]] << _ROW_BITS | run[place]
    keys.sort()
    if column[keys[0] & _ROW_MASK] == column[keys[-1] & _ROW_MASK]:
        return -1.0, 0.0
    best, cut, below = 0.0, 0.0, 0.0
    for attribute in range(len(sums)):
        sums[attribute] = 0
    for place in range(len(run) - limits.min_leaf):
        plot, following = keys[place] & _ROW_MASK, keys[place + 1] & _ROW_MASK
        below += weights[plot]
        for attribute in range(len(sums)):
            sums[attribute] += deviations[plot, attribute]
        if place + 1 >= limits.min_leaf and column[plot] < column[following]:
            gain = _gain(sums, below, total)
            if gain > best:
                best, cut = gain, (np.float64(column[plot]) + column[following]) / 2
    return best, cut


@kernel
def _partition(column: np.ndarray, threshold: float, run: np.ndarray) -> int:
    """Moves the plots that go left to the front, and returns their number."""
    count = 0
    for place in range(len(run)):
        if column[run[place]] <= threshold:
            run[count], run[place] = run[place], run[count]
            count += 1
    return count
