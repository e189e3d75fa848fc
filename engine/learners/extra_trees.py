"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006)."""

from __future__ import annotations

from dataclasses import dataclass

from .cases import Cases
from .kernels.trees import Trees
from .learner import Learner
from .tree_growing import FOREST_SEARCH_SPACE, TreeSettings, grow_forest, with_fewer_trees


@dataclass(frozen=True)
class Settings(TreeSettings):
    trees: int = 300
    min_leaf: int = 2
    split_share: float = 0.4


def fit(cases: Cases, settings: Settings) -> Trees:
    from sklearn.ensemble import ExtraTreesRegressor

    return grow_forest(ExtraTreesRegressor, cases, settings, settings.trees)


LEARNER = Learner(fit, Trees, Settings, FOREST_SEARCH_SPACE, trial_settings=with_fewer_trees)
