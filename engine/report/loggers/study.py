"""The report of the sensor study: the tables and figures of “L²” (Forests 16(6), 895, 2025), for the user's record."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ....common.errors import listing
from ....common.inputs import ReportOutput
from ...loggers.filled import Filled
from ...loggers.growth import Growth
from ...loggers.growth_models import BASELINES
from ...loggers.scores import Errors
from ...loggers.variants import FILL_ABLATIONS, FILL_RIVALS, GROWTH_ABLATIONS, GROWTH_RIVALS, RIVAL_NETWORKS
from ...runtime import feedback
from ..document import Report, fixed_text
from .gap_methods import describe_filling
from .gaps import HOW_COMPARED, add_filled_series, add_gap_counts, changed_channels, trial_errors
from .growth import add_drivers, add_growth_errors, add_how_tested, add_tested_changes, growth_headlines
from .growth_methods import describe_growth
from .record import MAX_NAMED, NO_MAPE, describe_record, describe_software
from .study_methods import describe_comparisons
from .time_charts import over_time

Scores = dict[int, dict[str, Errors]]  # by channel and method
_OVER_L2 = "“Over L²” is the geometric mean of the channels' ratios: above 1, L² did better."


def write_study_report(
    output: ReportOutput, filled: Filled, growth: Growth, ablations: bool, rivals: bool
) -> None:
    report = Report(
        f"The sensor study on {filled.logged.table.name}",
        f"{len(filled.logged.table):,} rows · gaps filled and {growth.logged.fields[0]} predicted by L²",
    )
    scores = {
        index: own for index, channel in enumerate(filled.channels) if (own := trial_errors(filled, channel))
    }
    headlines = [("Values filled", f"{filled.count:,}", "")]
    if scores:
        ratio = _relative(scores, "rmse", "l2", "linear")
        headlines.append(("Fill's RMSE ÷ interpolation's", fixed_text(ratio, 2), ""))
    report.headlines([*headlines, *growth_headlines(growth)])
    if ablations or rivals:
        report.paragraph(
            "The figures are for one seed, and another may reorder networks that are close. Run several before "
            "calling one the better."
        )
    report.heading("Gaps")
    add_gap_counts(report, filled)
    for channel in changed_channels(filled):
        add_filled_series(report, filled, channel)
    if scores:
        _add_fill_tables(report, filled, scores, ablations)
        report.figures(*(_hidden_gap(filled, channel) for channel in scores if channel < MAX_NAMED))
    _add_growth_tables(report, growth, ablations, rivals)
    add_tested_changes(report, growth)
    add_drivers(report, growth, " (the study's Figure 5)")
    describe_record(report.methods, filled.logged)
    describe_filling(report.methods, filled)
    describe_growth(report.methods, growth)
    describe_comparisons(report.methods, filled if scores else None, ablations, rivals)
    describe_software(report.methods, growth.settings.seed, has_network=True)
    report.write(output)


def _add_fill_tables(report: Report, filled: Filled, scores: Scores, ablations: bool) -> None:
    def add(measure: str, labels: Mapping[str, str], caption: str) -> None:
        rows = _fill_rows(filled, scores, measure, labels)
        report.table(["Channel", *labels.values(), "Lowest"], rows, caption=caption)

    if worse := [
        filled.channels[channel].name
        for channel, own in scores.items()
        if own["l2"].rmse > own["linear"].rmse
    ]:
        feedback.warn(
            f"Linear interpolation filled the hidden values of {listing(worse)} better than L² did. “Fill sensor "
            "gaps” chooses the method for each channel."
        )
    if not filled.repair.is_refined:
        feedback.warn(
            "The record has too few long gaps to train a filling network. L² is its first stage alone, and the "
            "tables leave out its ablations and the rival networks."
        )
        ablations = False
    parts = {name: own.label for name, own in FILL_ABLATIONS.items()}
    if ablations:
        report.heading("Filling: the network's parts")
        meanings = "; ".join(f"{own.label}: {own.meaning}" for own in FILL_ABLATIONS.values())
        report.paragraph(f"{meanings}. {_OVER_L2}")
        add("rmse", parts, "RMSE of L² and its ablations (the study's Table 1).")
        add("mase", parts, "MASE of L² and its ablations (the study's Table 2).")
    report.heading("Filling: other methods")
    report.paragraph(
        "L² is the method of the filled table, and LRTC-TNN is its first stage alone. Lerp is linear interpolation. "
        f"{HOW_COMPARED} {_OVER_L2}"
    )
    others = {
        name: label
        for name, label in FILL_RIVALS.items()
        if name in filled.repair.methods and (filled.repair.is_refined or name not in RIVAL_NETWORKS)
    }
    labels = {"l2": "L²", **others, "lrtc_tnn": "LRTC-TNN"}
    part = "" if others == FILL_RIVALS else "part of "
    add("rmse", labels, f"RMSE of the filling methods ({part}the study's Table 4).")
    add("mase", labels, f"MASE of the filling methods ({part}the study's Table 5).")
    has_mape = [not np.isnan(own["l2"].mape) for own in scores.values()]
    if any(has_mape):
        if ablations:
            add(
                "mape",
                parts,
                "MAPE (%) of L² and its ablations (what the study's Table 2 seems to hold).",
            )
        add("mape", labels, "MAPE (%) of the filling methods (what the study's Table 5 seems to hold).")
    if not all(has_mape):
        report.paragraph(NO_MAPE)


def _fill_rows(filled: Filled, scores: Scores, measure: str, labels: Mapping[str, str]) -> list[list[Any]]:
    rows: list[list[Any]] = []
    for channel, by_method in scores.items():
        values = [getattr(by_method[name], measure) for name in labels]
        lowest = [label for label, value in zip(labels.values(), values) if value == min(values)]
        rows.append(
            [
                filled.channels[channel].name,
                *values,
                "all alike" if len(lowest) == len(labels) else ", ".join(lowest),
            ]
        )
    return [*rows, ["Over L²", *(_relative(scores, measure, name, "l2") for name in labels), ""]]


def _relative(scores: Scores, measure: str, method: str, reference: str) -> float:
    """The geometric mean of the channels' ratios, which have no unit."""
    pairs = [(getattr(own[method], measure), getattr(own[reference], measure)) for own in scores.values()]
    logs = [np.log(error / base) for error, base in pairs if error > 0 and base > 0]
    return float(np.exp(np.mean(logs))) if logs else np.nan


def _hidden_gap(filled: Filled, channel: int) -> tuple[Any, str]:
    trial, name = filled.channels[channel].fill.trial, filled.channels[channel].name
    is_shown = trial.gap_ids == np.bincount(trial.gap_ids).argmax()
    hidden, record = trial.steps[is_shown], filled.quality.cleaned[:, filled.channels[channel].column]
    margin = max(len(hidden) // 5, filled.logged.period // 2)
    steps = np.arange(max(hidden[0] - margin, 0), min(hidden[-1] + margin + 1, len(record)))
    lines = {"Observed": record[steps]}
    for method, label in [("l2", "L²"), ("linear", FILL_RIVALS["linear"])]:
        lines[label] = np.full(len(steps), np.nan)
        lines[label][hidden - steps[0]] = trial.by_method[filled.repair.methods.index(method), is_shown]
    return over_time(
        filled.logged.times(steps), lines, name, is_narrow=True
    ), f"The longest hidden gap of {name}."


def _add_growth_tables(report: Report, growth: Growth, ablations: bool, rivals: bool) -> None:
    report.heading("Stem growth")
    report.paragraph(
        "Unlike the study, the models saw the record as it was logged: a filled value is made from later values too, "
        "and would show a forecast its future."
    )
    add_how_tested(report, growth)
    if ablations:
        labels = {name: f"{own.label}: {own.meaning}" for name, own in GROWTH_ABLATIONS.items()}
        add_growth_errors(
            report, growth, labels, "The growth network and its ablations (the study's Table 3)."
        )
    labels = {"network": "L²", **(GROWTH_RIVALS if rivals else {}), **BASELINES}
    part = "" if rivals else "part of "
    add_growth_errors(
        report, growth, labels, f"The growth models and three baselines ({part}the study's Table 6)."
    )
