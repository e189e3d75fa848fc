"""From a sample to a validated model and its report."""

from __future__ import annotations

from typing import Any

from ..common.inputs import Training
from . import feedback
from .field.plots import Dropped
from .models.file import save_model
from .models.fitting import fit_model
from .models.model import Model
from .models.sample import Sample
from .report.model_report import write_model_report
from .validation.crossvalidation import cross_validate
from .validation.scores import score


def train_and_report(
    sample: Sample,
    dropped: Dropped,
    settings: Training,
    inputs: list[tuple[str, str]],
    model_path: str | None,
    report_path: str | None,
) -> tuple[Model, dict[str, Any]]:
    with feedback.step(0, 0.8, "Cross-validating"):
        validation = cross_validate(sample, dropped.table, settings)
    with feedback.step(0.8, 1, "Fitting the model"):
        model = fit_model(sample, settings)
    scores = score(sample.observed, validation.predicted)
    model.validation = {"scheme": validation.scheme, "plots": len(sample), **scores}
    feedback.info(
        f"{len(sample):,} plots, {validation.scheme}: "
        f"RMSE {scores['rmse']:.4g} {sample.target.unit_label}, R² {scores['r2']:.2f}."
    )
    if model_path:
        save_model(model, model_path)
    if report_path:
        write_model_report(report_path, model, sample, validation, dropped, settings, inputs)
    return model, {"rmse": scores["rmse"], "r2": scores["r2"]}
