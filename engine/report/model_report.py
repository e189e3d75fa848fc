"""The report on a trained model."""

from __future__ import annotations

from ...common.choices import METHODS
from ...common.inputs import Training
from ..field.plots import Dropped
from ..models.model import Model
from ..models.sample import Sample
from ..validation.crossvalidation import Validation
from . import charts
from .document import Report, figure_text


def write_model_report(
    path: str,
    model: Model,
    sample: Sample,
    validation: Validation,
    dropped: Dropped,
    settings: Training,
    inputs: list[tuple[str, str]],
) -> None:
    unit, scores = model.target.unit_label, model.validation
    report = Report(
        f"Model of {model.target.label}",
        f"{METHODS[model.method]} on {len(sample):,} plots, validated with {validation.scheme}",
    )
    report.headlines(
        [
            ("R²", f"{scores['r2']:.2f}", ""),
            ("RMSE", figure_text(scores["rmse"]), unit),
            ("Relative RMSE", figure_text(scores["relative_rmse"]), "%"),
            ("MAE", figure_text(scores["mae"]), unit),
            ("Bias", figure_text(scores["bias"], 2), unit),
        ]
    )
    report.figures(
        (
            charts.observed_against_predicted(sample.observed, validation.predicted, unit),
            "Observed against predicted.",
        ),
        (
            charts.ranking(
                sample.recipes.names, validation.importance, charts.with_unit("Rise in RMSE", unit)
            ),
            "Importance.",
        ),
    )
    if dropped.by_reason():
        report.heading("Plots left out")
        report.table(["Reason", "Plots", "Which"], dropped.by_reason(200))
    report.heading("Inputs and settings")
    report.table([], [*inputs, ("Trees", str(settings.trees)), ("Seed", str(settings.seed))])
    report.write(path)
