"""One regression tree: CART (Breiman, Friedman, Olshen and Stone 1984)."""

from __future__ import annotations

from dataclasses import dataclass

from .cases import Cases
from .kernels.trees import Trees
from .learner import Learner
from .tree_growing import TreeSettings, grow


@dataclass(frozen=True)
class Settings(TreeSettings):
    min_leaf: int = 10


def fit(cases: Cases, settings: Settings) -> Trees:
    from sklearn.tree import DecisionTreeRegressor

    return Trees.from_sklearn([grow(DecisionTreeRegressor, cases, settings)], 1)


LEARNER = Learner(fit, Trees, Settings, {"min_leaf": [2, 5, 10, 20, 40, 80]}, default_search="grid")
