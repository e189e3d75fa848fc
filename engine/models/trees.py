"""Sums of decision trees."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .learner import Learner, require, require_array
from .tree_kernel import MOST_LEAVES, Program, compile_trees, run_trees


@dataclass(eq=False)
class Trees(Learner):
    """Nodes are in preorder, tree after tree, so that no links between them need storing or trusting."""

    kind = "trees"
    feature: np.ndarray  # -1 at a leaf
    number: np.ndarray  # a split's threshold, or a leaf's share of the prediction
    starts: np.ndarray

    @classmethod
    def from_sklearn(cls, estimators: Sequence[Any], weight: float) -> Trees:
        """From trees that were grown depth first, which leaves their nodes in preorder."""
        trees = [estimator.tree_ for estimator in estimators]
        feature = np.concatenate([tree.feature for tree in trees])
        threshold = np.concatenate([tree.threshold for tree in trees])
        value = np.concatenate([tree.value[:, 0, 0] for tree in trees])
        starts = np.cumsum([0, *(tree.node_count for tree in trees)], dtype=np.int64)
        return cls(
            np.maximum(feature, -1).astype(np.int32), np.where(feature < 0, value * weight, threshold), starts
        )

    @cached_property
    def _program(self) -> Program:
        # scikit-learn compares float32 features with float64 thresholds; rounding down decides alike.
        near = self.number.astype(np.float32)
        threshold = np.where(near > self.number, np.nextafter(near, np.float32(-np.inf)), near)
        return compile_trees(self.feature, threshold, self.number, self.starts)

    def predict(self, features: np.ndarray) -> np.ndarray:
        return run_trees(np.ascontiguousarray(features, np.float32), *self._program)

    def check(self, features: int) -> None:
        require_array(self.feature, np.int32, None)
        require_array(self.number, np.float64, len(self.feature))
        require_array(self.starts, np.int64, None)
        require(
            len(self.starts) > 1 and self.starts[0] == 0 and self.starts[-1] == len(self.feature), "no trees"
        )
        require(
            0 <= self.starts.min() <= self.starts.max() <= len(self.feature), "trees lie beyond their nodes"
        )
        sizes = np.diff(self.starts)
        require(0 < sizes.min() <= sizes.max() < 2 * MOST_LEAVES, "a tree is empty or too large")
        require(-1 <= self.feature.min() <= self.feature.max() < features, "a tree uses an unknown predictor")
        # A tree ends at the first node where its leaves outnumber its splits.
        lows = np.maximum.accumulate(np.cumsum(np.where(self.feature < 0, 1, -1)).clip(0))
        require(
            np.array_equal(np.flatnonzero(np.diff(lows, prepend=0)) + 1, self.starts[1:]), "a tree is broken"
        )
