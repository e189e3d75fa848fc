"""The report on filled gaps."""

from __future__ import annotations

import numpy as np

from ....common.choices import FILL_METHODS
from ....common.inputs import ReportOutput
from ....common.units import HOUR
from ...loggers.filled import Filled, FilledChannel
from ...loggers.filled_tables import summary_table
from ...loggers.hiding import MIN_TESTS
from ...loggers.scores import Errors, is_clear_of_zero, naive_mae, score
from ...loggers.uncertainty import LEVEL
from ...runtime import feedback
from ..document import Report, figure_text, fixed_text
from .gap_methods import describe_filling
from .quality import add_quality, describe_quality
from .record import ERROR_TITLES, MAX_NAMED, NO_MAPE, describe_record, describe_software
from .time_charts import channel_chart

_TITLES = {
    **FILL_METHODS,
    "diurnal": "Kriging around the usual day",
    "regression": "Regression on the other channels",
    "rest": "The same, without a missing closest one",
    "changes": "Boosting of the changes",
}
HOW_SCORED = (
    "Known values were hidden in copies of the real gaps, and filled. “Expected RMSE” is the error to quote: it is that "
    "of hidden gaps like the real ones in length, season and the channels lost together. A gap is filled only if "
    f"{MIN_TESTS} hidden ones were as long."
)
HOW_COMPARED = "MASE is the MAE over the mean change from one step to the next."


def write_gaps_report(output: ReportOutput, filled: Filled) -> None:
    series, totals = filled.logged, summary_table(filled).frame.sum(numeric_only=True)
    report = Report(
        f"Filled gaps of {series.table.name}",
        f"{len(series.table):,} rows · {FILL_METHODS[filled.settings.method]}",
    )
    counts = {
        "Values filled": totals.filled,
        "Left blank": totals.left_blank,
        "Readings rejected": totals.rejected,
    }
    report.headlines((label, f"{count:,.0f}", "") for label, count in counts.items())
    add_gap_counts(report, filled)
    add_quality(report, series, filled.quality, has_charts=False)
    channels = changed_channels(filled)
    for channel in channels:
        report.heading(channel.name)
        add_filled_series(report, filled, channel)
        _add_methods(report, filled, channel)
    describe_record(report.methods, series)
    describe_quality(report.methods, series, filled.quality, filled.checks)
    describe_filling(report.methods, filled)
    describe_software(report.methods, filled.settings.seed, filled.repair.is_refined, has_ridge=False)
    feedback.check_cancelled()
    report.write(output)


def changed_channels(filled: Filled) -> list[FilledChannel]:
    """Those that get a chart."""
    return [
        channel
        for channel in filled.channels
        if len(channel.fill.values)
        or filled.blank_counts(channel.column)
        or filled.quality.flags[:, channel.column].any()
    ][:MAX_NAMED]


def _add_methods(report: Report, filled: Filled, channel: FilledChannel) -> None:
    if not len(channel.fill.values):
        return
    header = ["Method", *ERROR_TITLES]
    rows = [[_TITLES[name], *own] for name, own in trial_errors(filled, channel).items()]
    if channel.fill.weights is not None:
        header.append("Mean weight (%)")
        for row, share in zip(rows, channel.fill.weights):
            row.append(fixed_text(100 * share, 0))
        rows.insert(0, ["The blend", *_errors(filled, channel, channel.fill.tested), ""])
    caption = f"Errors on all hidden values of {channel.name}. {HOW_COMPARED}"
    if not is_clear_of_zero(filled.quality.cleaned[:, channel.column]):
        caption += f" {NO_MAPE}"
    report.table(header, rows, folded="The methods compared", caption=caption)


def trial_errors(filled: Filled, channel: FilledChannel) -> dict[str, Errors]:
    """By method; none if the channel had nothing hidden."""
    if not len((trial := channel.fill.trial).observed):
        return {}
    return {name: _errors(filled, channel, own) for name, own in zip(filled.repair.methods, trial.by_method)}


def _errors(filled: Filled, channel: FilledChannel, estimates: np.ndarray) -> Errors:
    record, hidden = filled.quality.cleaned[:, channel.column], channel.fill.trial.observed
    return score(hidden, estimates, naive_mae(np.diff(record)), is_clear_of_zero(record))


def add_gap_counts(report: Report, filled: Filled) -> None:
    hours = filled.logged.step / HOUR
    if filled.count:
        report.paragraph(HOW_SCORED)
    rows = [
        [
            channel.name,
            len(fill.values),
            len(np.unique(fill.estimates.gap_starts)),
            figure_text(fill.estimates.lengths.max() * hours),
            len(np.unique(fill.trial.gap_ids)),
            figure_text(fill.longest_tested * hours),
            channel.rmse,
            channel.unit,
        ]
        for channel in filled.channels
        if len((fill := channel.fill).values)
    ]
    header = [
        "Channel",
        "Values filled",
        "Gaps filled",
        "Longest (h)",
        "Gaps hidden",
        "Tested up to (h)",
        "Expected RMSE",
        "Unit",
    ]
    if rows:
        width = len(header) if any(row[-1] for row in rows) else -1
        report.table(
            header[:width],
            [row[:width] for row in rows],
            caption="The filled gaps of each channel, and their error.",
        )
    blank = [
        [name, reason, count]
        for column, name in enumerate(filled.logged.names)
        for reason, count in filled.blank_counts(column).items()
    ]
    if blank:
        report.table(
            ["Channel", "Reason", "Values"], blank, caption="What was left blank, since it cannot be known."
        )


def add_filled_series(report: Report, filled: Filled, channel: FilledChannel) -> None:
    caption = f"The record of {channel.name}"
    if len(channel.fill.values):
        caption += f", with its fills and their {LEVEL:.0%} intervals"
    report.figures((channel_chart(filled.logged, filled.quality, channel.column, channel), f"{caption}."))
