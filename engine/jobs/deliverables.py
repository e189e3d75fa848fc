"""Writes what training delivers: the model, its report, the validated plots and the variogram."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...common.choices import METHODS
from ...common.inputs import Deliverables, TableOutput, Training
from ...common.style import LayerStyle
from ..inventory.plots import Plots
from ..inventory.validated import AREA_COLUMN, METHOD_COLUMN, SCHEME_COLUMN, SCORE_WEIGHT_COLUMN
from ..inventory.visits import CLUSTER_COLUMN, OUTLIER_COLUMN, PLOT_COLUMN, WEIGHT_COLUMN
from ..modelling.file import save_model
from ..modelling.fitting import Fit, fit
from ..modelling.folds import NEVER
from ..modelling.model import Model
from ..modelling.residuals import ResidualKriging
from ..modelling.sample import Sample
from ..modelling.second_opinion import second_opinion
from ..report.model_report import write_model_report
from ..runtime import feedback, staging
from ..tables.geopackage import MAX_FIELDS
from ..tables.table import Table
from ..tables.writing import check_writable, write_table

_RESULTS = ("observed", "predicted", "lower", "upper", "residual", "fitted", "fold", OUTLIER_COLUMN)
_MAX_ADDED_FIELDS = 24  # those, the quantity's and the design's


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
) -> tuple[Model, dict[str, Any]]:
    """Returns the model, and the job's result."""
    # These come first, so that a wrong name or format does not wait until after training.
    rows = _own_fields(plots.table, sample, outputs.validated) if outputs.validated else plots.table
    if outputs.lags:
        check_writable(outputs.lags, _variogram_table(None).fields)
    classes = plots.table.labels(settings.class_field)[sample.rows] if settings.class_field else None
    with feedback.step(0, 0.8, "Fitting and validating"):
        fitted = fit(sample, plots.table, settings)
    if outputs.model:
        save_model(fitted.model, outputs.model)
    if outputs.report:
        with feedback.step(0.8, 1, "Writing the report"):
            second = second_opinion(sample, plots.table, settings, fitted.validation)
        write_model_report(outputs.report, fitted, second, plots, classes, inputs)
    if outputs.validated:
        write_table(_validated_plots(rows, fitted), outputs.validated)
    if outputs.lags:
        write_table(_variogram_table(fitted.pipeline.kriging), outputs.lags)
    scores = fitted.model.validation
    styles = {"validated": LayerStyle(f"{plots.table.name}: validated")}
    return fitted.model, {"rmse": scores["rmse"], "r2": scores["r2"], "styles": styles}


def _variogram_table(kriging: ResidualKriging | None) -> Table:
    pairs = distance = semivariance = fitted = np.empty(0)
    if kriging:
        pairs, distance, semivariance = kriging.lags.pairs, kriging.lags.distance, kriging.lags.semivariance
        fitted = kriging.kriged.surface.variogram.at(distance)
    columns = {"pairs": pairs, "distance_m": distance, "semivariance": semivariance, "fitted": fitted}
    return Table("variogram", pd.DataFrame(columns))


def _own_fields(table: Table, sample: Sample, output: TableOutput) -> Table:
    """The plots as they go into the validated plots: without their predictors, if the format has no room."""
    if output.driver != "CSV" and len(table.fields) + _MAX_ADDED_FIELDS > MAX_FIELDS:
        table = replace(table, frame=table.frame.drop(columns=sample.recipes.names, errors="ignore"))
    check_writable(output, table.with_columns(dict.fromkeys(_RESULTS, np.nan), "_plot").fields)
    return table


def _validated_plots(table: Table, fitted: Fit) -> Table:
    """With the first repeat's predictions: a mean over repeats would be better than any one model."""
    sample, validation = fitted.sample, fitted.validation
    folds, predicted = validation.plan.folds[0], validation.predicted[0]
    columns = {
        "observed": sample.observed,
        "predicted": predicted,
        "lower": validation.lower[0],
        "upper": validation.upper[0],
        "residual": sample.observed - predicted,
        "fitted": fitted.pipeline.predict(sample),
        "fold": pd.array(np.where(folds == NEVER, np.nan, folds + 1), dtype="Int64"),
        OUTLIER_COLUMN: validation.is_outlier.astype(np.int64),
        PLOT_COLUMN: sample.visits + 1,
        AREA_COLUMN: sample.areas,
        SCORE_WEIGHT_COLUMN: validation.weights.values,
        METHOD_COLUMN: np.full(len(sample), METHODS[fitted.model.method], object),
        SCHEME_COLUMN: np.full(len(sample), validation.plan.name, object),
        **fitted.model.quantity.as_columns(len(sample)),
    }
    settings = fitted.settings.fold_settings
    if settings.cluster_field:
        columns[CLUSTER_COLUMN] = table.labels(settings.cluster_field)[sample.rows]
    if settings.weight_field:
        columns[WEIGHT_COLUMN] = validation.weights.values
    return table.typed().take(sample.rows).with_columns(columns, "_plot")
