"""From a sample to a finished model. Nothing is written."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ...common.inputs import Training
from .. import geo
from ..inventory.footprints import typical_area
from ..learners.folds import inner_folds
from ..predictors.area_sample import AreaSample, as_stored
from ..predictors.recipe import Recipes
from ..runtime import feedback
from ..runtime.threads import in_threads
from ..tables.table import Table
from .applicability import Applicability
from .contents import model_id
from .encoding import feature_counts
from .folds import NEVER, plan_validation
from .model import Model
from .pipeline import Pipeline, fit_pipeline
from .sample import Sample
from .tuning import warn_of_unused_settings
from .validation import Scoring, Validation, check_feasible, fold_tasks, pool_folds

_MAX_PROBES = 500


@dataclass
class Fit:
    """A finished model, and what a report needs to say how it came about."""

    model: Model
    sample: Sample
    settings: Training
    pipeline: Pipeline  # as fitted on all plots
    validation: Validation


def fit(sample: Sample, table: Table, settings: Training) -> Fit:
    """Validates the settings, and fits them on all plots. `table` has the fields that name folds or groups."""
    warn_of_unused_settings([settings.method], settings.tuning)
    check_feasible(sample, settings)
    plan = plan_validation(sample, table, settings.fold_settings, settings.seed)
    scoring = Scoring.of(sample, table, settings)
    sample = plan.grouped(sample)
    # The fit on all plots does not depend on the folds, so it shares their threads.
    tasks: list[Callable[[], Any]] = [
        partial(fit_pipeline, sample, settings),
        *fold_tasks(sample, plan, settings, ~scoring.is_outlier),
    ]
    pipeline, *folds = in_threads(lambda task: task(), tasks)
    validation = pool_folds(sample, plan, scoring, folds)
    model = replace(
        pipeline.model,
        recipes=_recipes(pipeline),
        applicability=_applicability(pipeline, validation),
        validation=_summary(sample, validation),
    )
    model.quantity = replace(model.quantity, model=model_id(model))
    _log_outcome(model, sample)
    return Fit(model, sample, settings, pipeline, validation)


def _recipes(pipeline: Pipeline) -> Recipes:
    """Kriged residuals must know their sources again. Without a sample of the area, the plots serve."""
    recipes, sample = pipeline.model.recipes, pipeline.sample
    if recipes.area_sample or not (pipeline.model.kriged and sample.space):
        return recipes
    chosen = np.random.default_rng(0).permutation(len(sample))[:_MAX_PROBES]
    columns = {
        item.name: as_stored(row[chosen])
        for item, row in zip(sample.recipes.predictors, sample.values)
        if not item.is_classes
    }
    crs, area = geo.wkt_of(geo.spatial_reference(sample.space.crs)), typical_area(sample.areas) or None
    return replace(recipes, area_sample=AreaSample(crs, sample.centres[chosen], area, columns, is_plots=True))


def _applicability(pipeline: Pipeline, validation: Validation) -> Applicability:
    counts = feature_counts(pipeline.model.recipes.predictors, pipeline.model.classes)
    importance = np.repeat(validation.importance[pipeline.preparation.screened.is_used] / counts, counts)
    sample, folds = pipeline.sample, validation.plan.folds[0, ~validation.is_outlier]
    if (folds == NEVER).any() or not np.ptp(folds):  # a hold-out leaves most plots without a fold
        folds = inner_folds(sample.groups, 0)
    return Applicability.fit(pipeline.preparation.cases(sample).features, sample.observed, importance, folds)


def _summary(sample: Sample, validation: Validation) -> dict[str, Any]:
    """What a model keeps of its validation."""
    return {
        "scheme": validation.plan.name,
        "weighted_by": validation.weights.source,
        "plots": int((~validation.is_outlier).sum()),
        "plot_area": typical_area(sample.areas),
        "is_stands": sample.is_stands,
        **validation.scores(),
        "coverage": validation.coverage,
        "importance": dict(zip(sample.recipes.names, validation.importance.tolist())),
    }


def _log_outcome(model: Model, sample: Sample) -> None:
    summary = model.validation
    text = (
        f"{summary['plots']:,} {sample.noun}, {summary['scheme']}: "
        f"RMSE {summary['rmse']:.4g} {model.quantity.unit_label}, R² {summary['r2']:.2f}."
    )
    if summary["weighted_by"]:
        text += f" The {sample.noun} are weighted by {summary['weighted_by']}."
    if model.kriged:
        text += " Kriged residuals are added."
    feedback.info(text)
    if not summary["r2"] > 0:
        feedback.warn("The model predicts no better than the plots' mean. Do not rely on its map.")
