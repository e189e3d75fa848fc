"""Random forest (Breiman 2001)."""

from __future__ import annotations

from dataclasses import dataclass

from .cases import Cases
from .kernels.trees import Trees
from .learner import Learner, for_one
from .tree_growing import FOREST_SEARCH_SPACE, TreeSettings, grow_forest, with_fewer_trees


@dataclass(frozen=True)
class Settings(TreeSettings):
    trees: int = 500
    min_leaf: int = 5
    split_share: float = 1 / 3


def fit_together(cases: Cases, settings: Settings) -> list[Trees]:
    return grow_forest(cases, settings, settings.trees, is_bagged=True)


fit = for_one(fit_together)
LEARNER = Learner(
    fit, Trees, Settings, FOREST_SEARCH_SPACE, trial_settings=with_fewer_trees, fit_together=fit_together
)
