"""Validates again with the other kind of folds, spatial or random, and says which figure to quote."""

from __future__ import annotations

from dataclasses import dataclass

from ...common.inputs import Training
from ..tables.table import Table
from .folds import Plan, is_map_far_from_plots, second_plan
from .sample import Samples
from .validation import Scoring, Validation, cross_validate

_DISAGREEMENT = 1.1  # the ratio of two RMSEs; our own choice


@dataclass
class SecondOpinion:
    validation: Validation
    is_spatial_right: bool  # for this map

    def disagrees_with(self, first: Validation) -> bool:
        low, high = sorted(one.scores()["rmse"] for one in (first, self.validation))
        return high > _DISAGREEMENT * low


def second_opinions(
    samples: Samples, table: Table, settings: Training, plan: Plan, scoring: Scoring
) -> list[SecondOpinion | None]:
    """For each attribute. None where the two kinds would be alike, or the user gave the folds."""
    second = second_plan(samples, table, settings.fold_settings, settings.seed, plan)
    if not second:
        return [None] * len(samples.observed)
    is_spatial_right = is_map_far_from_plots(samples.plots, table, settings.fold_settings)
    return [
        SecondOpinion(one, is_spatial_right) for one in cross_validate(samples, second, scoring, settings)
    ]
