"""What quality control found, and how."""

from __future__ import annotations

from typing import Any

import numpy as np

from ....common.inputs import QualityControl
from ...inventory.equation_use import counted
from ...loggers.quality import REASONS, Flag, Quality, erratic, jumps, rests, spikes, stuck
from ...loggers.quality.record import USUAL_QUANTILE
from ...loggers.series import Series
from ..citing import Methods
from ..document import Report, fixed_text
from ..methods.words import in_brackets, joined, number, quoted, was
from .record import MAX_NAMED, duration, time_text
from .time_charts import MARKS, channel_chart

_MAX_EPISODES = 500
_MAX_CHARTS = 12


def add_quality(report: Report, series: Series, quality: Quality, has_charts: bool = True) -> None:
    """A section with each channel's flags; none if nothing was checked."""
    if not quality.checked:
        return
    report.heading("Quality control")
    counts = np.array([np.bincount(flags, minlength=len(Flag)) for flags in quality.flags.T])
    found = [flag for flag in REASONS if counts[:, flag].any()]
    report.paragraph(_summary(counts.sum(axis=0), found))
    rows = []
    for column, name in enumerate(series.names):
        readings = int(
            np.count_nonzero(~np.isnan(series.values[:, column])) + counts[column, Flag.FAULT_CODE]
        )
        rejected = counts[column, 1:].sum() - counts[column, Flag.JUMP]
        limits = " to ".join(number(float(end)) for end in quality.limits.get(column, ()))
        kind = series.kinds[series.field_of(column)].value
        taken_for = kind if column in quality.checked else "not checked"
        share = fixed_text(100 * rejected / readings, 2) if readings else ""
        rows.append([name, taken_for, limits, readings, *counts[column, found].tolist(), share])
    report.table(
        [
            "Channel",
            "Taken for",
            "Possible values",
            "Readings",
            *(REASONS[flag].capitalize() for flag in found),
            "Rejected (%)",
        ],
        rows,
        caption="What each channel was taken to measure, and its flagged readings.",
    )
    if found:
        _add_episodes(report, series, quality)
    drawn = counts[:, list(MARKS)].sum(axis=1)
    for column in sorted(np.argsort(-drawn, kind="stable")[:_MAX_CHARTS].tolist()):
        if has_charts and drawn[column]:
            report.figures(
                (channel_chart(series, quality, column), f"The flagged readings of {series.names[column]}.")
            )


def _summary(counts: np.ndarray, found: list[Flag]) -> str:
    rejected = int(counts[1:].sum() - counts[Flag.JUMP])
    sentences = [] if found else ["No reading was flagged."]
    if rejected:
        sentences.append(f"{counted(rejected, 'reading')} {was(rejected)} rejected, and treated as missing.")
    if count := int(counts[Flag.JUMP]):
        sentences.append(f"{counted(count, 'jump')} {was(count)} taken out of the stems' records.")
    if found:
        sentences.append(
            "If a flagged reading is real, raise SPIKE or JUMP, or name its channel in UNCHECKED."
        )
    return " ".join(sentences)


def _add_episodes(report: Report, series: Series, quality: Quality) -> None:
    """An episode is a run of readings with one flag. A gap does not end it."""
    episodes = []
    for column, flags in enumerate(quality.flags.T):
        steps = np.flatnonzero((flags != Flag.GOOD) | ~np.isnan(series.values[:, column]))
        own = flags[steps].astype(np.int8)
        edges = np.append(np.flatnonzero((np.diff(own, prepend=-1) != 0) | (own == Flag.JUMP)), len(steps))
        for at in np.flatnonzero(own[edges[:-1]]).tolist():
            episodes.append(
                (column, int(steps[edges[at]]), int(steps[edges[at + 1] - 1]), int(edges[at + 1] - edges[at]))
            )
    # Jumps and long episodes change the results most.
    by_weight = sorted(episodes, key=lambda one: (quality.flags[one[1], one[0]] != Flag.JUMP, -one[3]))
    rows: list[list[Any]] = []
    for column, first, last, count in sorted(by_weight[:_MAX_EPISODES]):
        flag, value = Flag(quality.flags[first, column]), float(series.values[first, column])
        size = float(np.diff(quality.offsets[first - 1 : first + 1, column])[0]) if flag == Flag.JUMP else ""
        times = [time_text(series, first), time_text(series, last) if last > first else ""]
        rows.append(
            [series.names[column], REASONS[flag], *times, count, value if np.isfinite(value) else "", size]
        )
    some = f" These are the {len(rows)} largest of {len(episodes):,}." if len(rows) < len(episodes) else ""
    columns = 7 if quality.offsets.any() else 6
    report.table(
        ["Channel", "Reason", "From", "To", "Readings", "First reading", "Jump"][:columns],
        [row[:columns] for row in rows],
        folded="Each flagged episode",
        caption=f"The runs of flagged readings.{some}",
    )


def describe_quality(methods: Methods, series: Series, quality: Quality, settings: QualityControl) -> None:
    """A paragraph of the methods."""
    if not quality.checked:
        methods.add("The readings were not checked for faults.")
        methods.new_paragraph()
        return
    window = (
        f"the readings at the same hours of {spikes.WINDOW_DAYS} days"
        if series.step <= spikes.WINDOW_SECONDS
        else "the readings of the weeks around it"
    )
    methods.add(
        "Readings were checked before any other use.",
        "Values outside the possible range of their quantity were rejected, where the quantity and its unit could be "
        f"told. So were runs of at least {stuck.MIN_RUN} equal readings that were far longer than the channel's own "
        f"repeats made likely (after the range and persistence tests of {methods.cite('zahumensky2004')}), and flat "
        "stretches far from the readings around them.",
        "A rest at a natural bound, such as darkness or no flow, was kept, unless it was daylight, or the rest began "
        f"abruptly or outlasted {duration(int(rests.LONGEST_REST))} between active days.",
        f"A spike was a run of up to {spikes.MAX_WIDTH} readings that left both neighbours' level and returned "
        f"(after {methods.cite('papale2006')}). Its height over them, plus that over {window}, had to pass "
        f"{number(settings.spike)} times the {USUAL_QUANTILE * 100:.0f}th percentile of those readings' changes, or "
        f"twice that if it was over {spikes.SHORT_WIDTH} readings wide.",
    )
    if (quality.flags == Flag.ERRATIC).any():
        methods.add(
            f"Stretches in which a smooth channel leapt up and down {erratic.MIN_TURNS} times or more were rejected."
        )
    if quality.jump_limits:
        _describe_jumps(methods, series, quality, settings)
    if left := [name for column, name in enumerate(series.names) if column not in quality.checked]:
        methods.add(f"{quoted(left, MAX_NAMED)} {was(len(left))} not checked.")
    rejected = int(np.count_nonzero(quality.is_rejected))
    methods.add(f"In all, {counted(rejected, 'reading')} {was(rejected)} rejected, and treated as missing.")
    methods.new_paragraph()


def _describe_jumps(methods: Methods, series: Series, quality: Quality, settings: QualityControl) -> None:
    if settings.jump:
        rule = f"a stem's change of over {number(settings.jump)} in one step"
    else:
        limits = [
            f"{number(limit)} for “{series.names[column]}”"
            for column, limit in quality.jump_limits.items()
            if np.isfinite(limit)
        ]
        rule = (
            f"a stem's abrupt change of over {jumps.JUMP_FACTOR} times the {jumps.JUMP_QUANTILE * 100:.0f}th percentile "
            f"of its changes{in_brackets(joined(limits, MAX_NAMED))} that frost, thaw or rain did not explain"
        )
    count = int(np.count_nonzero(quality.flags == Flag.JUMP))
    methods.add(
        f"A jump was {rule}, or a change across a gap beyond what that stem did over such a span.",
        "Later readings were shifted back by each jump, less the stem's usual movement in that time (after "
        f"{methods.cite('knusel2021')}); {counted(count, 'jump')} {was(count)} found.",
    )
