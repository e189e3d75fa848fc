"""What the learners made of trees share."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..runtime import feedback
from .cases import Cases
from .kernels.growing import LEAF, Limits, grow_trees
from .kernels.tree_kernel import MAX_LEAVES
from .kernels.trees import Trees, preorder

FOREST_SEARCH_SPACE: dict[str, list[float]] = {
    "min_leaf": [1, 3, 5, 10, 20],
    "split_share": [0.15, 1 / 3, 0.7],
}
_MIN_TRIAL_TREES = 50
_BATCH = 200_000  # trees × plots that are grown in one call


@dataclass(frozen=True)
class TreeSettings:
    """Without limits: each learner overrides what it limits."""

    max_depth: int | None = None
    max_leaves: int | None = None
    min_leaf: int = 1
    min_split: int = 2
    split_share: float = 1.0


def _limits(cases: Cases, settings: TreeSettings) -> Limits:
    features = len(cases.features)
    return Limits(
        max_depth=settings.max_depth or len(cases),
        max_leaves=settings.max_leaves or len(cases),
        min_leaf=max(settings.min_leaf, math.ceil(len(cases) / MAX_LEAVES)),
        min_split=settings.min_split,
        tried_features=max(int(features * settings.split_share), min(features, 2)),  # one is no choice
    )


def grow(estimator: Any, cases: Cases, settings: TreeSettings, **options: Any) -> Any:
    """Fits one of scikit-learn's classes."""
    limits = _limits(cases, settings)
    weights = None if (cases.weights == 1).all() else cases.weights
    return estimator(
        max_depth=settings.max_depth,
        max_leaf_nodes=settings.max_leaves,
        min_samples_leaf=limits.min_leaf,
        min_samples_split=limits.min_split,
        max_features=limits.tried_features,
        random_state=cases.seed,
        **options,
    ).fit(cases.features.T, cases.observed, weights)


def grow_forest(cases: Cases, settings: TreeSettings, trees: int, is_bagged: bool) -> list[Trees]:
    """For each attribute, with the same splits.

    Bagged trees take the best thresholds on bootstrap samples, and others random ones on all plots.
    """
    features = np.ascontiguousarray(cases.features, np.float32)
    ranks = np.argsort(np.argsort(features, kind="stable")).astype(np.int64) if is_bagged else None
    standard, centres, spreads = cases.standardised()
    say = (
        np.isfinite(standard).mean(axis=1) ** -0.5
    )  # an attribute that few plots have must steer the splits too
    targets, spreads, limits = np.ascontiguousarray(standard.T * say), spreads / say, _limits(cases, settings)
    rng, plots = np.random.default_rng(cases.seed), len(cases)
    feature, value, sizes = [], [], []
    for batch in np.array_split(range(trees), min(math.ceil(trees * plots / _BATCH), trees)):
        weights = np.tile(cases.weights, (len(batch), 1))
        if is_bagged:
            weights *= rng.multinomial(plots, np.full(plots, 1 / plots), len(batch))
        nodes = grow_trees(features, ranks, targets, weights, limits, int(rng.integers(1 << 31)))
        order = preorder(nodes.left, nodes.left + 1, nodes.starts)
        is_leaf, shares = nodes.left == LEAF, (nodes.means * spreads + centres).T / trees
        feature.append(np.where(is_leaf, np.int32(LEAF), nodes.feature)[order])
        value.append(np.where(is_leaf, shares, nodes.threshold)[:, order])
        sizes.append(np.diff(nodes.starts))
        feedback.check_cancelled()
    splits, starts = np.concatenate(feature), np.cumsum(np.concatenate([[0], *sizes]), dtype=np.int64)
    return [Trees(splits, np.ascontiguousarray(own), starts) for own in np.hstack(value)]


def with_fewer_trees(settings: Any) -> Any:
    """A fifth of a forest's trees is enough to judge it."""
    return replace(settings, trees=min(settings.trees, max(settings.trees // 5, _MIN_TRIAL_TREES)))
