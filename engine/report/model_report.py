"""The report on a trained model."""

from __future__ import annotations

from ...common.choices import METHODS, PRESETS
from ...common.inputs import Training
from ...common.units import HECTARE
from ..inventory.footprints import typical_area
from ..inventory.plots import Plots
from ..modelling.pipeline import Fit
from ..modelling.sample import Sample
from ..modelling.validation import Validation
from . import accuracy, charts, fitted
from .document import Report, figure_text
from .inputs import add_left_out


def write_model_report(
    path: str,
    fit: Fit,
    sample: Sample,
    validation: Validation,
    plots: Plots,
    settings: Training,
    inputs: list[tuple[str, str]],
) -> None:
    model, plan = fit.model, validation.plan
    unit, scores = model.quantity.unit_label, model.validation
    noun = "stands" if sample.is_stands else "plots"
    method = METHODS[model.method] + " with kriged residuals" * bool(model.kriged)
    report = Report(
        f"Model of {model.quantity.label}", f"{method} on {len(sample):,} {noun}, validated with {plan.name}"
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
        f"on all of them. {_scale(sample)} {plan.reason}"
    )
    is_tested = plan.is_test[0]
    report.figures(
        (
            charts.observed_against_predicted(
                sample.observed[is_tested], validation.predicted[0, is_tested], unit
            ),
            f"Held-out {noun}{' of the first repeat' * (len(plan.rounds) > 1)}.",
        ),
        (
            charts.ranking(
                sample.recipes.names, validation.importance, charts.with_unit("Rise in RMSE", unit)
            ),
            f"Importance: what shuffling a predictor costs on held-out {noun}. Predictors that repeat each other "
            "share theirs.",
        ),
    )
    accuracy.add_scores(report, sample, validation)
    classes = plots.table.labels(settings.class_field)[sample.rows] if settings.class_field else None
    accuracy.add_bias(report, sample, validation, settings.class_field, classes)
    fitted.add_kriging(report, fit, validation, settings)
    fitted.add_learners(report, fit, sample, settings)
    fitted.add_predictors(report, fit, sample, validation, settings)
    add_left_out(report, plots)
    report.heading("Inputs and settings")
    cell_size = model.recipes.cell_size
    rows = [
        *inputs,
        ("Cell size", f"{cell_size:.4g} m" if cell_size else ""),
        ("Preset", PRESETS[settings.preset] * (settings.preset != "none")),
        ("Weights", "By area" * bool((sample.weights != 1).any())),
        ("Seed", str(settings.seed)),
    ]
    report.table([], [row for row in rows if row[1]])
    report.write(path)


def _scale(sample: Sample) -> str:
    area = typical_area(sample.areas)
    if sample.is_stands:
        return f"They are errors of a stand's mean, over typically {figure_text(area / HECTARE, 2)} ha; a cell's are larger."
    size = f", typically {area:,.0f} m²" if area else ""
    return f"They hold for areas of a plot's size{size}, and include the error of the field measurement."
