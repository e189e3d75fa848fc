"""A model report's sections on what was fitted."""

from __future__ import annotations

from typing import Any

from ...common.choices import CORRELATIONS, METHODS
from ...common.inputs import Screening, Training
from ..learners.cases import Cases
from ..learners.kernels.recurrent import Recurrent
from ..learners.least_squares import coefficients
from ..learners.methods import METHODS as DEFINITIONS
from ..modelling.encoding import feature_names
from ..modelling.pipeline import Fit
from ..modelling.sample import Sample
from ..modelling.tuning import Tuned
from ..modelling.validation import Validation
from ..predictors.kinds.series import split_name
from . import charts
from .accuracy import SCORE_NAMES, score_row
from .document import Report
from .variogram import add_variogram

_TREE_LIMITS = ["max_depth", "max_leaves", "min_split", "split_share"]


def add_kriging(report: Report, fit: Fit, validation: Validation, settings: Training) -> None:
    if not fit.kriging:
        return
    report.heading("Residual kriging")
    verdict = "Kriged residuals are added to the estimates"
    if settings.kriging == "auto":
        verdict = (
            f"{verdict}, since they helped"
            if fit.model.kriged
            else "Kriging is not used, since it did not clearly help"
        )
        verdict += (
            ". Each fold chose for itself, from its own training plots, and "
            f"{validation.kriged_share:.0%} of them kept it"
        )
    report.paragraph(f"{verdict}.")
    rows = [
        score_row("Never kriged", validation.scores(validation.plain)),
        score_row("Always kriged", validation.scores(validation.kriged)),
    ]
    report.table(["Test", *SCORE_NAMES.values()], rows)
    add_variogram(report, fit.kriging.lags, fit.kriging.kriged.surface.variogram, "the out-of-fold residuals")


def _settings_text(tuned: Tuned) -> str:
    method = DEFINITIONS[tuned.method]
    names = [*method.defaults, *(_TREE_LIMITS if "min_leaf" in method.defaults else [])]
    names += ["gamma", "normalisation"] * ("cost" in method.defaults)
    values = {name: getattr(tuned.tuning, name) for name in names}
    parts = [
        f"{name.upper()} {value if isinstance(value, str) else format(value, '.3g')}"
        for name, value in values.items()
        if value not in (None, "auto")
    ]
    found = f" ({', '.join(tuned.searched).upper()} by {tuned.search} search)" * bool(tuned.searched)
    return ", ".join(parts) + found


def add_learners(report: Report, fit: Fit, sample: Sample, settings: Training) -> None:
    report.heading("Learners" if len(fit.tuned) > 1 else "Learner")
    rows = [
        [METHODS.get(tuned.method, "Log-linear ridge"), round(100 * weight), error, _settings_text(tuned)]
        for tuned, weight, error in zip(fit.tuned, fit.weights, fit.inner_rmse)
    ]
    report.table(["Method", "Weight (%)", "Inner RMSE", "Settings"], rows)
    if history := fit.tuned[0].convergence:
        report.figures(
            (charts.convergence(history, sample.quantity.unit_label), "The pigeon-inspired search.")
        )
    if isinstance(network := fit.model.members[0].learner, Recurrent):
        _add_network(report, network, fit.preparation.cases(sample, 0).at_most(1000))
    if settings.method == "linear":
        _add_coefficients(report, fit, sample)


def _add_network(report: Report, network: Recurrent, cases: Cases) -> None:
    figures = [(charts.loss_curve(network.history), "The weights with the least stopping loss were kept.")]
    if len(network.filters):
        names = [[cases.names[index] for index in step if index >= 0] for step in network.layout]
        dates = [next(filter(None, map(split_name, step)), ("", 0))[1] for step in names]
        is_dated = len(set(dates) - {0}) > 1
        spans = [(f"t{date}",) * 2 if is_dated else (step[0], step[-1]) for date, step in zip(dates, names)]
        labels = [f"{spans[at][0]} – {spans[at : at + 2][-1][1]}" for at in range(0, len(spans), 2)]
        weights = network.attend(cases.features)[1].mean(axis=1)
        figures.append(
            (charts.ranking(labels, weights, "Mean attention"), "Over the sequence's steps, in pairs.")
        )
    report.figures(*figures)


def _add_coefficients(report: Report, fit: Fit, sample: Sample) -> None:
    found = coefficients(fit.preparation.cases(sample, 0))
    if not found:
        report.paragraph(
            "There are no more plots than terms, so coefficients mean nothing. Screen the predictors."
        )
        return
    names = feature_names(fit.model.recipes.predictors, fit.model.classes)
    terms = ["Intercept", *(names[index] for index in found.terms)]
    low, high = found.estimate - found.margin, found.estimate + found.margin
    rows = zip(terms, found.estimate, found.error, low, high, found.p, found.vif)
    report.table(["Term", "Coefficient", "Standard error", "95% from", "to", "p", "VIF"], rows)
    if aliased := [name for name in names if name not in terms]:
        report.paragraph(f"Implied by the other terms, and so left out: {', '.join(aliased)}.")


def screening_text(settings: Screening) -> str:
    limits = {
        "|r| ≥": settings.min_r,
        "p <": settings.max_p,
        "mutual |r| ≤": settings.max_mutual_r,
        "VIF ≤": settings.max_vif,
    }
    rules = [f"{rule} {limit:g}" for rule, limit in limits.items() if limit is not None]
    return f"{CORRELATIONS[settings.correlation]} correlation: {', '.join(rules)}" if rules else ""


def add_predictors(
    report: Report, fit: Fit, sample: Sample, validation: Validation, settings: Training
) -> None:
    report.heading("Predictors")
    screened, rules = fit.preparation.screened, screening_text(settings.screening)
    if rules:
        report.paragraph(f"Screened by {rules}; each fold screened its own training plots.")
    rows: list[list[Any]] = [
        [item.name, item.group, *([r, p] if rules else []), importance, reason or "yes"]
        for item, r, p, importance, reason in zip(
            sample.recipes.predictors, screened.r, screened.p, validation.importance, screened.reasons
        )
    ]
    report.table(
        ["Predictor", "Group", *(["r", "p"] if rules else []), "Rise in RMSE", "Used"],
        sorted(rows, key=lambda row: (row[-1] != "yes", -row[-2])),
        folded=f"The model uses {screened.is_used.sum()} of {len(rows)}",
    )
