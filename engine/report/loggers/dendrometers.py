"""The report on dendrometers."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ....common.inputs import ReportOutput
from ....common.units import DAY, HOUR
from ...inventory.equation_use import counted
from ...loggers.dendrometers import FROST_BELOW, Dendrometers
from ...loggers.seasons import JULY, MIN_SUMMER_SHARE, NEGLIGIBLE_SHARE
from ...loggers.stem_days import MIN_DAY_SHARE
from ...loggers.zero_growth import REST, SHORT_GAP
from ...runtime import feedback
from .. import charts
from ..cells import UNKNOWN
from ..citing import Methods
from ..document import Report, figure_text, fixed_text
from ..methods.software import add_software
from .dendrometer_charts import season_chart, stand_chart, tree_chart
from .quality import add_quality, describe_quality
from .record import describe_record, time_text

_MAX_TREE_CHARTS, _MAX_OPEN_ROWS = 12, 40


def write_dendrometer_report(output: ReportOutput, found: Dendrometers) -> None:
    series = found.series
    period = " to ".join(time_text(series, step)[:10] for step in (0, len(series.values) - 1))
    report = Report(
        f"Growth and water deficit in {series.table.name}", f"{counted(len(found.trees), 'tree')} · {period}"
    )
    report.headlines(_headlines(found))
    report.paragraph(
        "A stem grows only while it is larger than ever before. What it lacks of that maximum is its tree water "
        f"deficit. {_scale(found)} Frost shrinks a stem too, so a winter's deficit is no sign of drought."
    )
    _add_seasons(report, found)
    if len(found.trees) > 1:
        report.heading("All trees")
        for unit, days in found.days.groupby("unit"):
            caption = (
                f"The days of {counted(days.tree.nunique(), 'tree')}: growth, least deficit and amplitude."
            )
            report.figures((stand_chart(days, unit), caption))
    _add_trees(report, found)
    add_quality(report, series, found.quality)
    describe_record(report.methods, series)
    describe_quality(report.methods, series, found.quality, found.control)
    _describe(report.methods, found)
    add_software(report.methods)
    report.write(output)


def _scale(found: Dendrometers) -> str:
    if found.settings.to_radius == "none":
        return "Sizes keep the readings' unit and scale: those of a diameter are twice those of its radius."
    return f"Sizes are of the radius, converted from the {found.settings.to_radius}, in the readings' unit."


def _summer(found: Dendrometers) -> str:
    return "December to February" if found.first_month == JULY else "June to August"


def _median_date(seasons: pd.DataFrame, name: str, first_month: int) -> str:
    known = seasons.dropna(subset=[name])
    if known.empty:
        return UNKNOWN
    year_starts = pd.to_datetime({"year": known.year, "month": first_month + 1, "day": 1})
    date = year_starts.iloc[0] + (known[name] - year_starts).median()
    return f"{date.day} {date:%b}"


def _headlines(found: Dendrometers) -> list[tuple[str, str, str]]:
    seasons = found.seasons
    headlines = [("Whole seasons", f"{seasons.growth.count():,} of {len(seasons):,}", "")]
    if seasons.unit.nunique() == 1:
        growth = figure_text(seasons.growth.dropna().median())
        headlines.append(("Median yearly growth", growth, seasons.unit[0]))
    headlines += [
        (f"Median {name}", _median_date(seasons, name, found.first_month), "") for name in ("start", "end")
    ]
    return [headlines[0], *(headline for headline in headlines[1:] if headline[1] != UNKNOWN)]


def _add_seasons(report: Report, found: Dendrometers) -> None:
    seasons, share = found.seasons, found.settings.season_share
    units = seasons.unit.unique()
    report.heading("Seasons")
    years = " Years run from July, and are named by their first half." if found.first_month == JULY else ""
    report.paragraph(
        f"A season runs from {share:g}% to {100 - share:g}% of the year's growth.{years} “Recorded” is the growth that "
        f"the record shows, even if it lacks part of the season. "
        f"A date in brackets is doubtful, and counts in no median. The deficit is that of {_summer(found)}."
    )
    if len(found.trees) > 1:
        report.table(
            ["Year", "Trees", "Whole seasons", "Growth", "Start", "End", "Mean deficit", "Unit"],
            [_year_row(own, found.first_month) for _, own in seasons.groupby(["year", "unit"])],
            caption="The trees' medians.",
        )
    if len(dated := seasons.dropna(subset=["start", "end"])) > 1:
        report.figures((season_chart(dated, found.first_month), "The seasons whose start and end are known."))
    report.table(
        ["Tree", "Year", "Growth", "Recorded", "Start", "End", "Greatest deficit", "Note"],
        [
            [
                row.tree if len(units) == 1 else charts.with_unit(row.tree, row.unit),
                str(row.year),
                *map(figure_text, [row.growth, row.growth_recorded]),
                _date_text(row.start, row.start_recorded, not np.isnan(row.growth)),
                _date_text(row.end, row.end_recorded, not np.isnan(row.growth)),
                figure_text(row.summer_twd_max),
                row.note,
            ]
            for row in seasons.itertuples()
        ],
        folded="Every tree's seasons" if len(seasons) > _MAX_OPEN_ROWS else "",
        caption=charts.with_unit("Each tree's seasons", units[0] if len(units) == 1 else "") + ".",
    )


def _date_text(date: pd.Timestamp, recorded: pd.Timestamp, is_whole: bool) -> str:
    if pd.isna(recorded) or not is_whole:
        return UNKNOWN
    text = f"{recorded.day}\u00a0{recorded:%b}"
    return f"({text})" if pd.isna(date) else text


def _year_row(seasons: pd.DataFrame, first_month: int) -> list[Any]:
    return [
        str(seasons.year.iloc[0]),
        len(seasons),
        int(seasons.growth.count()),
        figure_text(seasons.growth.dropna().median()),
        *(_median_date(seasons, name, first_month) for name in ("start", "end")),
        figure_text(seasons.summer_twd_mean.dropna().median()),
        seasons.unit.iloc[0] or UNKNOWN,
    ]


def _add_trees(report: Report, found: Dendrometers) -> None:
    report.heading("Each tree")
    trees = found.trees
    if len(trees) > _MAX_TREE_CHARTS:
        report.paragraph(
            f"These are the {_MAX_TREE_CHARTS} of {len(trees):,} trees that were corrected most. To see others, run "
            "it on those alone."
        )
        corrections = [
            (
                np.ptp(found.quality.offsets[:, tree.channel]),
                np.count_nonzero(found.quality.flags[:, tree.channel]),
            )
            for tree in trees
        ]
        order = sorted(range(len(trees)), key=corrections.__getitem__, reverse=True)
        trees = [trees[index] for index in order[:_MAX_TREE_CHARTS]]
    for tree in trees:
        feedback.check_cancelled()
        caption = f"{tree.name}: size, growth in the year with its season shaded, water deficit and daily amplitude."
        report.figures((tree_chart(found, tree), caption))


def _describe(methods: Methods, found: Dendrometers) -> None:
    settings, share = found.settings, found.settings.season_share
    rest = f"{fixed_text(REST / DAY, 0)} days"
    methods.add(
        f"By the zero-growth concept ({methods.cite('zweifel2016')}), growth was any rise of a stem above its earlier "
        "maximum, and the tree water deficit was what the stem lacked of that maximum.",
    )
    if settings.to_radius != "none":
        methods.add(f"The readings were converted from {settings.to_radius} to radius.")
    if settings.settling_days > 1:
        methods.add(
            f"Both were left blank until the stem had reached a maximum on {settings.settling_days} days with no "
            f"break of over {rest}; if it had rested before and grew on, they counted from the first of these."
        )
    methods.add(
        "No filled value was used.",
        "The maximum was begun anew after a pause, and after a reset in a gap of over a day.",
        f"Growth that may have happened in a gap of over {SHORT_GAP / HOUR:g} hours counted in the totals, but on no "
        "day.",
        f"A day needed {MIN_DAY_SHARE:.0%} of its readings and no such gap.",
        f"Years began in {'July' if found.first_month == JULY else 'January'}.",
        f"As in treenetproc ({methods.cite('knusel2021')}), the season began and ended on the days when {share:g}% "
        f"and {100 - share:g}% of the year's growth were reached.",
        f"A record of part of a year had to span {_summer(found)}, with {rest} before the start and after the end "
        f"in which the stem gained at most {NEGLIGIBLE_SHARE:.0%} of the year's growth.",
        "A date was left blank if a gap, frost or the refilling of the stem could have set it.",
        f"The summer's deficit needed {MIN_SUMMER_SHARE:.0%} of those months' days.",
    )
    if any(np.isfinite(tree.is_frost).any() for tree in found.trees):
        methods.add(f"Times with air below {FROST_BELOW:g} °C were marked as frost, and kept.")
    methods.new_paragraph()
