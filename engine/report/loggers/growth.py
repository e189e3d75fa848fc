"""The report on stem growth."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from itertools import groupby

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import rankdata

from ....common.inputs import ReportOutput
from ...loggers.growth import MODEL_NAMES, Growth, ranked_drivers
from ...loggers.growth_models import BASELINES
from .. import charts
from ..document import Report, figure_text, fixed_text
from .growth_methods import describe_growth, response_name
from .quality import add_quality, describe_quality
from .record import ERROR_TITLES, NO_MAPE, describe_record, describe_software, duration
from .time_charts import over_time

_MAX_RANKED_DRIVERS, _MAX_DEPENDENCE_CHARTS = 12, 6
_LABELS = {"network": "LSTM network", **BASELINES}


def write_growth_report(output: ReportOutput, growth: Growth) -> None:
    ahead, stem = duration(growth.cases.ahead * growth.logged.step), growth.logged.fields[0]
    subject = stem if growth.settings.response == "size" else f"the {response_name(growth)} of {stem}"
    report = Report(f"What drives {subject}", f"{ahead} ahead · {len(growth.forecasts):,} tests")
    labels = {name: label for name, label in _LABELS.items() if name in growth.errors}
    is_chosen = growth.settings.model == "auto"
    report.headlines(
        [("Best model" if is_chosen else "Model", labels[growth.model], ""), *growth_headlines(growth)]
    )
    add_how_tested(report, growth)
    if is_chosen:
        report.paragraph(_how_chosen(growth))
        labels = {"predicted": "The best so far, in each fold", **labels}
    add_growth_errors(report, growth, labels, "Errors of the forecasts.")
    add_tested_changes(report, growth)
    add_drivers(report, growth)
    add_quality(report, growth.checked, growth.quality)
    describe_record(report.methods, growth.logged)
    describe_quality(report.methods, growth.checked, growth.quality, growth.control)
    describe_growth(report.methods, growth)
    describe_software(report.methods, growth.settings.seed, has_network="network" in growth.errors)
    report.write(output)


def _how_chosen(growth: Growth) -> str:
    winner = f"Over all folds, {MODEL_NAMES[growth.model]} did best."
    if set(growth.fold_models) == {growth.model}:
        return f"{winner} It was also chosen before each fold began, so its error is not flattered by the choice."
    chosen = ", then ".join(MODEL_NAMES[name] for name, _ in groupby(growth.fold_models))
    return (
        f"{winner} A winner's own score is flattered by the choice, so the RMSE above and the predicted values are "
        f"those of the model that led before each fold began: {chosen}."
    )


def _skill(growth: Growth, name: str) -> float:
    persistence = growth.errors["persistence"].rmse
    return 1 - (growth.errors[name].rmse / persistence) ** 2 if persistence else np.nan


def growth_headlines(growth: Growth) -> list[tuple[str, str, str]]:
    unit = growth.logged.units[growth.logged.fields[0]]
    return [
        (f"RMSE of the stem's {response_name(growth)}", figure_text(growth.errors["predicted"].rmse), unit),
        ("Skill over persistence", fixed_text(_skill(growth, "predicted"), 2), ""),
    ]


def add_how_tested(report: Report, growth: Growth) -> None:
    behind = duration(growth.cases.behind * growth.logged.step)
    concurrent = " and the weather during it" if growth.settings.concurrent else ""
    mape = NO_MAPE
    if not np.isnan(growth.errors["predicted"].mape):
        mape = "MAPE is a share of the stem's whole size, so it is small for any model."
    report.paragraph(
        f"The models predict the {response_name(growth)} from the {behind} before{concurrent}. Each was tested on "
        "later times than it learnt from, and only where both ends were observed with no jump between. Skill is the "
        "share of persistence's squared error that a model removes. MASE is the MAE over the mean change in one step, "
        f"so it grows with the horizon. {mape}"
    )


def add_growth_errors(report: Report, growth: Growth, labels: Mapping[str, str], caption: str) -> None:
    rows = [
        [label, *growth.errors[name], fixed_text(_skill(growth, name), 3)] for name, label in labels.items()
    ]
    report.table(["Model", *ERROR_TITLES, "Skill"], rows, caption=caption)


def add_tested_changes(report: Report, growth: Growth) -> None:
    forecasts, cases = growth.forecasts, growth.cases
    lines = pd.DataFrame({"Observed": forecasts.observed, "Predicted": forecasts.predicted})
    if growth.settings.response == "size":
        lines = lines.sub(forecasts.persistence, axis=0)
    times = growth.logged.times(np.arange(cases.starts[-len(lines)], cases.starts[-1] + 1) + cases.ahead)
    lines = lines.set_axis(forecasts.time).reindex(times).ffill(limit=int(np.diff(cases.starts).min()))
    name, stem = response_name(growth), growth.logged.fields[0]
    label = charts.with_unit(name.capitalize(), growth.logged.units[stem])
    chart = over_time(times, {key: lines[key].to_numpy() for key in lines}, label)
    report.figures((chart, f"The tested {name} of {stem}."))


def _with_few_ticks(chart: Figure) -> Figure:
    """A stem's changes are small numbers, whose long labels would run into each other."""
    chart.axes[0].locator_params(axis="x", nbins=4)
    return chart


def add_drivers(report: Report, growth: Growth, answers_to: str = "") -> None:
    """`answers_to` ends the captions of the two summary charts."""
    cases, effects = growth.cases, growth.effects
    report.heading("Drivers")
    if effects is None:
        report.paragraph(
            f"No driver explains anything here: no model that used them did better than {MODEL_NAMES[growth.model]}. "
            "Try other drivers, another HORIZON, or CONCURRENT."
        )
        return
    report.paragraph(
        f"SHAP values of {MODEL_NAMES[growth.model]}, trained on the whole record. They describe the model, not causes."
    )
    ranking = ranked_drivers(cases, effects)
    top = ranking[:_MAX_RANKED_DRIVERS]
    names, values = top.driver.tolist(), effects.values[top.index]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # a driver may be missing throughout a window
        levels = np.nanmean(cases.windows[effects.cases], axis=1).T[top.index]
    shades = rankdata(levels, axis=1, nan_policy="omit") / len(effects.cases)
    bars = charts.ranking(names, top.mean_abs_shap.to_numpy(), "Mean |SHAP|")
    report.figures((_with_few_ticks(bars), f"The drivers' importance{answers_to}."))
    swarm = charts.beeswarm(names, values, shades, "SHAP value")
    report.figures((swarm, f"Each case's SHAP values, coloured by the driver's mean{answers_to}."))
    report.figures(
        *(
            (_with_few_ticks(charts.dependence(name, level, own, "SHAP value")), f"The effect of {name}.")
            for name, level, own in zip(names[:_MAX_DEPENDENCE_CHARTS], levels, values)
        )
    )
    report.table(
        ["Driver", "Mean |SHAP|"],
        ranking.itertuples(index=False),
        folded="The importance of every driver",
        caption="The drivers' mean absolute SHAP values.",
    )
