"""Methods made of decision trees."""

from __future__ import annotations

import math
from typing import Any

from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from ...common.inputs import Tuning
from .cases import Cases
from .kernels.tree_kernel import MAX_LEAVES
from .kernels.trees import Trees


def _grow(kind: Any, cases: Cases, tuning: Any, **options: Any) -> Any:
    features = len(cases.features)
    return kind(
        max_depth=tuning.max_depth,
        max_leaf_nodes=tuning.max_leaves,
        min_samples_leaf=max(tuning.min_leaf, math.ceil(len(cases) / MAX_LEAVES)),
        min_samples_split=tuning.min_split or 2,
        max_features=max(int(features * (tuning.split_share or 1)), min(features, 2)),  # one is no choice
        random_state=cases.seed,
        **options,
    ).fit(cases.features.T, cases.observed, None if (cases.weights == 1).all() else cases.weights)


def decision_tree(cases: Cases, tuning: Tuning) -> Trees:
    return Trees.from_sklearn([_grow(DecisionTreeRegressor, cases, tuning)], 1)


def _forest(kind: Any, cases: Cases, tuning: Tuning) -> Trees:
    trees = _grow(kind, cases, tuning, n_estimators=tuning.trees).estimators_
    return Trees.from_sklearn(trees, 1 / len(trees))


def random_forest(cases: Cases, tuning: Tuning) -> Trees:
    return _forest(RandomForestRegressor, cases, tuning)


def extra_trees(cases: Cases, tuning: Tuning) -> Trees:
    return _forest(ExtraTreesRegressor, cases, tuning)


def gradient_boosting(cases: Cases, tuning: Tuning) -> Trees:
    rate = tuning.learning_rate or min(5 / (tuning.trees or 1), 0.5)  # fewer trees must take longer steps
    options = {"n_estimators": tuning.trees, "learning_rate": rate, "subsample": 0.6}
    boosted = _grow(GradientBoostingRegressor, cases, tuning, **options)
    return Trees.from_sklearn(
        boosted.estimators_[:, 0], boosted.learning_rate, boosted.init_.constant_.item()
    )
