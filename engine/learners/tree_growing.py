"""What the learners made of trees share."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

from .cases import Cases
from .kernels.tree_kernel import MAX_LEAVES
from .kernels.trees import Trees

FOREST_SEARCH_SPACE: dict[str, list[float]] = {
    "min_leaf": [1, 3, 5, 10, 20],
    "split_share": [0.15, 1 / 3, 0.7],
}
_MIN_TRIAL_TREES = 50


@dataclass(frozen=True)
class TreeSettings:
    """Without limits: each learner overrides what it limits."""

    max_depth: int | None = None
    max_leaves: int | None = None
    min_leaf: int = 1
    min_split: int = 2
    split_share: float = 1.0


def grow(estimator: Any, cases: Cases, settings: TreeSettings, **options: Any) -> Any:
    """Fits one of scikit-learn's classes."""
    features = len(cases.features)
    weights = None if (cases.weights == 1).all() else cases.weights
    return estimator(
        max_depth=settings.max_depth,
        max_leaf_nodes=settings.max_leaves,
        min_samples_leaf=max(settings.min_leaf, math.ceil(len(cases) / MAX_LEAVES)),
        min_samples_split=settings.min_split,
        max_features=max(int(features * settings.split_share), min(features, 2)),  # one is no choice
        random_state=cases.seed,
        **options,
    ).fit(cases.features.T, cases.observed, weights)


def grow_forest(estimator: Any, cases: Cases, settings: TreeSettings, trees: int) -> Trees:
    return Trees.from_sklearn(grow(estimator, cases, settings, n_estimators=trees).estimators_, 1 / trees)


def with_fewer_trees(settings: Any) -> Any:
    """A fifth of a forest's trees is enough to judge it."""
    return replace(settings, trees=min(settings.trees, max(settings.trees // 5, _MIN_TRIAL_TREES)))
