"""From a sample to a validated model, its report and the validated plots."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ...common.inputs import Deliverables, LayerStyle, Training
from ..inventory.footprints import typical_area
from ..inventory.plots import Plots
from ..learners.folds import inner_folds
from ..modelling.applicability import Applicability
from ..modelling.encoding import feature_counts
from ..modelling.file import save_model
from ..modelling.folds import NEVER, Domain, plan_validation
from ..modelling.model import Model
from ..modelling.pipeline import Fit
from ..modelling.sample import Sample
from ..modelling.validation import Validation, check_feasible, cross_validate
from ..report.model_report import write_model_report
from ..runtime import feedback, staging
from ..tables.table import Table
from ..tables.writing import write_table


def claim_deliverables(outputs: Deliverables) -> None:
    staging.claim(
        outputs.model, outputs.report, *(table.path for table in (outputs.validated, outputs.lags) if table)
    )


def train_and_report(
    sample: Sample,
    plots: Plots,
    settings: Training,
    inputs: list[tuple[str, str]],
    outputs: Deliverables,
    domain: Domain | None = None,
) -> tuple[Model, dict[str, Any]]:
    """Returns the model, and the job's result."""
    check_feasible(sample, settings)
    if settings.class_field:
        plots.table.find(settings.class_field)
    plan = plan_validation(sample, plots.table, settings.fold_settings, settings.seed, domain)
    with feedback.step(0, 0.95, "Fitting and validating"):
        validation, fit = cross_validate(sample, plan, settings)
    model, scores = fit.model, validation.scores()
    model.applicability = _applicability(fit, sample, validation)
    model.validation = {
        "scheme": plan.name,
        "plots": len(sample),
        "plot_area": typical_area(sample.areas),
        "is_stands": sample.is_stands,
        **scores,
        "coverage": float(validation.is_covered.mean()),
        "importance": dict(zip(sample.recipes.names, validation.importance.tolist())),
    }
    feedback.info(
        f"{len(sample):,} {'stands' if sample.is_stands else 'plots'}, {plan.name}: "
        f"RMSE {scores['rmse']:.4g} {sample.quantity.unit_label}, R² {scores['r2']:.2f}."
        + " Kriged residuals are added."
        * bool(model.kriged)
    )
    if not scores["r2"] > 0:
        feedback.warn("The model predicts no better than the plots' mean. Do not rely on its map.")
    if outputs.model:
        save_model(model, outputs.model)
    if outputs.report:
        write_model_report(outputs.report, fit, sample, validation, plots, settings, inputs)
    if outputs.validated:
        write_table(_validated_plots(plots.table, sample, validation, fit), outputs.validated)
    if outputs.lags:
        write_table(_variogram_table(fit), outputs.lags)
    styles = {"validated": LayerStyle(f"{plots.table.name}: validated")}
    return model, {"rmse": scores["rmse"], "r2": scores["r2"], "styles": styles}


def _applicability(fit: Fit, sample: Sample, validation: Validation) -> Applicability:
    counts = feature_counts(fit.model.recipes.predictors, fit.model.classes)
    importance = np.repeat(validation.importance[fit.preparation.screened.is_used], counts)
    folds = validation.plan.rounds[0]
    if (folds == NEVER).any():
        folds = inner_folds(validation.plan.groups, 0)
    return Applicability.fit(fit.preparation.cases(sample, 0).features, importance, folds)


def _variogram_table(fit: Fit) -> Table:
    columns: Any = np.empty((4, 0))
    if fit.kriging:
        columns = [*fit.kriging.lags, fit.kriging.kriged.surface.variogram.at(fit.kriging.lags.distance)]
    return Table(
        "variogram", pd.DataFrame(dict(zip(["pairs", "distance_m", "semivariance", "fitted"], columns)))
    )


def _validated_plots(table: Table, sample: Sample, validation: Validation, fit: Fit) -> Table:
    """With the first repeat's predictions: a mean over repeats would be better than any one model."""
    folds, predicted = validation.plan.rounds[0], validation.predicted[0]
    columns = {
        "observed": sample.observed,
        "predicted": predicted,
        "lower": validation.lower[0],
        "upper": validation.upper[0],
        "residual": sample.observed - predicted,
        "fitted": fit.predict(sample),
        "fold": pd.array(np.where(folds == NEVER, np.nan, folds + 1), dtype="Int64"),
        **fit.model.quantity.as_columns(len(sample)),
    }
    return table.typed().take(sample.rows).with_columns(columns, "_plot")
