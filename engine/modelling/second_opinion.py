"""Validates again with the other kind of folds, spatial or random, and says which figure to quote."""

from __future__ import annotations

from dataclasses import dataclass

from ...common.inputs import Training
from ..tables.table import Table
from .folds import is_map_far_from_plots, second_plan
from .sample import Sample
from .validation import Scoring, Validation, cross_validate

_DISAGREEMENT = 1.1  # the ratio of two RMSEs; our own choice


@dataclass
class SecondOpinion:
    validation: Validation
    is_spatial_right: bool  # for this map

    def disagrees_with(self, first: Validation) -> bool:
        low, high = sorted(one.scores()["rmse"] for one in (first, self.validation))
        return high > _DISAGREEMENT * low


def second_opinion(
    sample: Sample, table: Table, settings: Training, first: Validation
) -> SecondOpinion | None:
    """None where the two kinds would be alike, or the user gave the folds."""
    plan = second_plan(sample, table, settings.fold_settings, settings.seed, first.plan)
    if not plan:
        return None
    validation = cross_validate(sample, plan, Scoring(first.weights, first.is_outlier), settings)
    return SecondOpinion(validation, is_map_far_from_plots(sample, table, settings.fold_settings))
