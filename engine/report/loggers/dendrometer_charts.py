"""The charts of dendrometers: one tree's record, all trees' days, and their seasons."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.figure import Figure

from ...loggers.dendrometers import Dendrometers, Tree
from ...loggers.quality import Flag
from ...loggers.seasons import months_of
from .. import charts
from .time_charts import add_legend

_WIDTH = 9.4
_BLUE = "#2b6cb0"
_MAX_NAMED_BARS = 40
_SPREAD = (0.1, 0.9)  # the quantiles of the trees that a band spans


def _panels(labels: list[str], heights: list[float]) -> tuple[Figure, Any]:
    figure = Figure((_WIDTH, sum(heights)), layout="tight")
    panels = figure.subplots(len(labels), sharex=True, gridspec_kw={"height_ratios": heights})
    for axes, label in zip(panels, labels):
        axes.set_ylabel(label)
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.margins(x=0.005)
    locator = dates.AutoDateLocator()
    panels[-1].xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))
    figure.align_ylabels()
    return figure, panels


def tree_chart(found: Dendrometers, tree: Tree) -> Figure:
    """Its size, growth and deficit at each step, and its daily amplitude."""
    series, parts = found.series, tree.parts
    times = series.times(np.arange(len(series.values)))
    labels = [charts.with_unit(name, tree.unit) for name in ("Size", "Growth", "Deficit", "Amplitude")]
    figure, (size, growth, deficit, amplitude) = _panels(labels, [2.2, 1.3, 1.3, 1.2])

    def draw(axes: Any, values: np.ndarray, colour: str, width: float = 0.6, label: str = "") -> None:
        line = np.full(len(times), np.nan)
        line[parts.stem.steps] = values
        axes.plot(times, line, color=colour, linewidth=width, label=label, rasterized=True)

    flags, readings = found.quality.flags[:, tree.channel], series.values[:, tree.channel] * tree.scale
    if (jumps := times[flags == Flag.JUMP]).size:
        draw(size, readings[parts.stem.steps], "#b8bdc7", label="As logged")
        marks = {"color": "black", "transform": size.get_xaxis_transform(), "markersize": 4}
        size.plot(jumps, np.full(len(jumps), 0.98), "v", label="Jump", **marks)
    draw(size, parts.stem.sizes, charts.GREEN, label="Corrected")
    draw(size, parts.maximum, charts.BROWN, 1, "Maximum")
    add_legend(size)
    years = months_of(parts.stem.seconds, found.first_month) // 12
    grown = pd.Series(parts.rises).groupby(years).cumsum().where(parts.is_settled)
    draw(growth, grown.mask(np.diff(years, append=years[-1]) > 0).to_numpy(), charts.BROWN, 1.2)
    for season in found.seasons[found.seasons.tree == tree.name].dropna(subset=["start", "end"]).itertuples():
        growth.axvspan(season.start, season.end + pd.Timedelta(days=1), color=charts.GREEN, alpha=0.15, lw=0)
    draw(deficit, parts.deficit, _BLUE)
    days = found.days[found.days.tree == tree.name]
    amplitude.plot(days.date, days.amplitude, ".", color=charts.GREY, markersize=2.5, rasterized=True)
    return figure


def stand_chart(days: pd.DataFrame, unit: str) -> Figure:
    """The trees' median on each day, in a band that holds most of them."""
    names = {"growth": "Daily growth", "twd_min": "Least deficit", "amplitude": "Amplitude"}
    figure, panels = _panels([charts.with_unit(name, unit) for name in names.values()], [1.9, 1.7, 1.7])
    by_date = days.groupby("date")[list(names)]
    low, median, high = (by_date.quantile(share).asfreq("D") for share in (_SPREAD[0], 0.5, _SPREAD[1]))
    times = median.index.to_numpy()
    band = f"{_SPREAD[0]:.0%} to {_SPREAD[1]:.0%} of the trees"
    for axes, name, colour in zip(panels, names, [charts.BROWN, _BLUE, charts.GREY]):
        axes.fill_between(
            times, low[name].to_numpy(), high[name].to_numpy(), color=colour, alpha=0.25, lw=0, label=band
        )
        axes.plot(times, median[name].to_numpy(), color=colour, linewidth=0.9, label="Median")
    add_legend(panels[0])
    return figure


def season_chart(dated: pd.DataFrame, first_month: int) -> Figure:
    """A bar for each season, on one calendar."""
    is_named = len(dated) <= _MAX_NAMED_BARS
    dated = dated.sort_values(["year", "start"])
    figure, axes = charts.new_chart("", "", _WIDTH, 0.9 + 0.2 * len(dated) if is_named else 4)
    year_starts = pd.to_datetime({"year": dated.year, "month": first_month + 1, "day": 1})
    rows = np.arange(len(dated))
    bars = {"height": 0.7 if is_named else 1, "color": charts.GREEN, "rasterized": not is_named}
    axes.barh(rows, dated.length_days.to_numpy(float), left=(dated.start - year_starts).dt.days, **bars)
    if is_named:
        axes.set_yticks(rows, [f"{charts.shortened(row.tree)}, {row.year}" for row in dated.itertuples()])
    else:
        years, firsts = np.unique(dated.year, return_index=True)
        axes.set_yticks(firsts, years)
    months = pd.date_range(pd.Timestamp(2001, first_month + 1, 1), periods=12, freq="MS")
    axes.set_xticks((months - months[0]).days, months.strftime("%b"))
    axes.set(xlim=(0, 366), ylim=(len(dated) - 0.4, -0.6))
    axes.grid(axis="x", alpha=0.3)
    return figure
