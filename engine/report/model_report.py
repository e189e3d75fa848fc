"""The report on a trained model."""

from __future__ import annotations

import numpy as np

from ...common.choices import METHODS, PRESETS
from ...common.units import HECTARE
from ..inventory.footprints import typical_area
from ..inventory.plots import Plots
from ..modelling.fitting import Fit
from ..modelling.sample import Sample
from ..modelling.second_opinion import SecondOpinion
from . import accuracy, charts, fitted
from .document import Report, figure_text
from .inputs import add_left_out


def write_model_report(
    path: str,
    fit: Fit,
    second: SecondOpinion | None,
    plots: Plots,
    classes: np.ndarray | None,
    inputs: list[tuple[str, str]],
) -> None:
    """`classes` are the sample's labels in CLASS_FIELD."""
    model, sample, settings, validation = fit.model, fit.sample, fit.settings, fit.validation
    plan, scores = validation.plan, model.validation
    unit, noun = model.quantity.unit_label, sample.noun
    method = METHODS[model.method]
    if model.kriged:
        method += " with kriged residuals"
    report = Report(
        f"Model of {model.quantity.label}",
        f"{method} on {scores['plots']:,} {noun}, validated with {plan.name}",
    )
    report.headlines(
        [
            ("R²", f"{scores['r2']:.2f}".replace("-", "−"), ""),
            ("RMSE", figure_text(scores["rmse"]), unit),
            ("Relative RMSE", figure_text(scores["relative_rmse"]), "%"),
            ("MAE", figure_text(scores["mae"]), unit),
            ("Bias", figure_text(scores["bias"], 2), unit),
        ]
    )
    report.paragraph(
        f"These are errors on {noun} that played no part in any step of fitting; the model itself was then fitted "
        f"on all of them. {_scale(sample)} {plan.reason} {accuracy.weighting_text(validation)}"
    )
    is_tested = validation.is_scored[0]
    report.figures(
        (
            charts.observed_against_predicted(
                sample.observed[is_tested], validation.predicted[0, is_tested], unit
            ),
            f"Held-out {noun} of the first repeat." if len(plan.folds) > 1 else f"Held-out {noun}.",
        ),
        (
            charts.ranking(
                sample.recipes.names, validation.importance, charts.with_unit("Rise in RMSE", unit)
            ),
            f"Importance: what shuffling a predictor costs on held-out {noun}. Predictors that repeat each other "
            "share theirs.",
        ),
    )
    accuracy.add_second_opinion(report, validation, second)
    accuracy.add_scores(report, sample, validation)
    accuracy.add_outliers(report, sample, validation, plots.table)
    accuracy.add_bias(report, sample, validation, settings.class_field, classes)
    fitted.add_kriging(report, fit)
    fitted.add_learners(report, fit)
    fitted.add_predictors(report, fit)
    add_left_out(report, plots)
    report.heading("Inputs and settings")
    rows = list(inputs)
    if model.recipes.cell_size:
        rows.append(("Cell size", f"{model.recipes.cell_size:.4g} m"))
    if settings.preset != "none":
        rows.append(("Preset", PRESETS[settings.preset]))
    if sample.is_weighted:
        rows.append(("Weights", "By area"))
    rows += [("Seed", str(settings.seed)), ("Model id", model.quantity.model)]
    report.table([], [(label, text) for label, text in rows if text])
    report.write(path)


def _scale(sample: Sample) -> str:
    area = typical_area(sample.areas)
    if sample.is_stands:
        return f"They are errors of a stand's mean, over typically {figure_text(area / HECTARE, 2)} ha; a cell's are larger."
    size = f", typically {area:,.0f} m²" if area else ""
    return f"They hold for areas of a plot's size{size}, and include the error of the field measurement."
