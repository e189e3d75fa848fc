"""Sums of decision trees."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...runtime.kernels import kernel
from ..arrays import Predictions, Regressor, are_equal, require, require_array
from .tree_kernel import MAX_LEAVES, compile_trees, run_trees


@dataclass(eq=False)
class Trees(Regressor):
    """Nodes are in preorder, tree after tree, so that no links between them need storing or trusting."""

    kind = "trees"
    feature: np.ndarray  # -1 at a leaf
    value: np.ndarray  # a split's threshold, or a leaf's share of the prediction
    starts: np.ndarray  # each tree's first node, and then the number of nodes

    @classmethod
    def from_sklearn(cls, estimators: Sequence[Any], weight: float, intercept: float = 0.0) -> Trees:
        """For the intercept plus the weight times the sum of the trees."""
        trees = [estimator.tree_ for estimator in estimators]
        starts = np.cumsum([0, *(tree.node_count for tree in trees)], dtype=np.int64)
        left, right, feature, threshold, value = (
            np.concatenate([getattr(tree, name).ravel() for tree in trees])
            for name in ("children_left", "children_right", "feature", "threshold", "value")
        )
        value = np.where(feature < 0, value * weight + intercept / len(trees), threshold)
        order = preorder(left, right, starts)
        return cls(np.maximum(feature, -1).astype(np.int32)[order], value[order], starts)

    @cached_property
    def _alone(self) -> Predictions:
        return self.together([self])

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self._alone(features)[0]

    @classmethod
    def together(cls, regressors: Sequence[Trees]) -> Predictions:
        first, thresholds = regressors[0], [one.value[one.feature >= 0] for one in regressors]
        if not (are_equal([one.feature for one in regressors]) and are_equal(thresholds)):
            return super().together(regressors)
        # Trees compare float32 features with float64 thresholds; rounding down decides alike.
        near = first.value.astype(np.float32)
        threshold = np.where(near > first.value, np.nextafter(near, np.float32(-np.inf)), near)
        values = np.array([one.value for one in regressors])
        program = compile_trees(first.feature, threshold, values, first.starts)
        return lambda features: run_trees(np.ascontiguousarray(features, np.float32), *program)

    def check(self, features: int) -> None:
        require_array(self.feature, np.int32, None)
        require_array(self.value, np.float64, len(self.feature))
        require_array(self.starts, np.int64, None)
        require(
            len(self.starts) > 1 and self.starts[0] == 0 and self.starts[-1] == len(self.feature), "no trees"
        )
        require(
            0 <= self.starts.min() <= self.starts.max() <= len(self.feature), "trees lie beyond their nodes"
        )
        sizes = np.diff(self.starts)
        require(0 < sizes.min() <= sizes.max() < 2 * MAX_LEAVES, "a tree is empty or too large")
        require(-1 <= self.feature.min() <= self.feature.max() < features, "a tree uses an unknown predictor")
        # A tree ends at the first node where its leaves outnumber its splits.
        surplus_leaves = np.cumsum(np.where(self.feature < 0, 1, -1))
        finished_trees = np.maximum.accumulate(surplus_leaves.clip(0))
        ends = np.flatnonzero(np.diff(finished_trees, prepend=0)) + 1
        require(np.array_equal(ends, self.starts[1:]), "a tree is broken")


@kernel
def preorder(left: np.ndarray, right: np.ndarray, starts: np.ndarray) -> np.ndarray:
    order, waiting = np.empty(len(left), np.int64), np.zeros(len(left) + 1, np.int64)
    for tree in range(len(starts) - 1):
        waiting[0], depth = 0, 0
        for position in range(starts[tree], starts[tree + 1]):
            node = order[position] = starts[tree] + waiting[depth]
            if left[node] < 0:
                depth -= 1
            else:
                waiting[depth], waiting[depth + 1] = right[node], left[node]
                depth += 1
    return order
