"""Charts of a logger's channels over time."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...loggers.filled import FilledChannel
from ...loggers.gaps import with_neighbours
from ...loggers.kinds import Kind
from ...loggers.quality import REASONS, Flag, Quality
from ...loggers.series import Series
from ...loggers.uncertainty import LEVEL
from .. import charts

_COLUMNS = 900  # of a crowded chart, each drawn from its least value to its greatest
_HEIGHT, _LEFT, _RIGHT, _BOTTOM, _TOP = 2.5, 0.95, 0.15, 0.45, 0.35  # inches
_BAND = "#ecd2bb"
MARKS = {
    Flag.IMPOSSIBLE: ("x", "#b91c1c"),
    Flag.SPIKE: ("o", "#d97706"),
    Flag.STUCK: (".", "#7c3aed"),
    Flag.DEAD: (".", "#111827"),
    Flag.ERRATIC: (".", "#2563eb"),
    Flag.JUMP: ("D", "#db2777"),
}


def over_time(times: np.ndarray, lines: dict[str, np.ndarray], label: str, is_narrow: bool = False) -> Figure:
    # The margins are fixed, since finding them would draw the chart twice.
    figure = Figure((width := 4.6 if is_narrow else 9.4, _HEIGHT))
    box = (_LEFT / width, _BOTTOM / _HEIGHT, 1 - (_LEFT + _RIGHT) / width, 1 - (_BOTTOM + _TOP) / _HEIGHT)
    axes = figure.add_axes(box, ylabel=charts.shortened(label))
    size = _column_steps(times)
    for (name, values), colour in zip(lines.items(), [charts.GREEN, charts.BROWN, charts.GREY]):
        points = (times[::size].repeat(2), _extremes(values, size).ravel()) if size > 1 else (times, values)
        axes.plot(*points, color=colour, label=name, linewidth=0.7 if len(times) > _COLUMNS else 1)
    locator = dates.AutoDateLocator(minticks=2, maxticks=7) if is_narrow else dates.AutoDateLocator()
    axes.xaxis.set(major_locator=locator, major_formatter=dates.ConciseDateFormatter(locator))
    axes.ticklabel_format(axis="y", useOffset=False)
    axes.margins(x=0.005)
    add_legend(axes)
    return figure


def channel_chart(
    series: Series, quality: Quality, column: int, filled: FilledChannel | None = None
) -> Figure:
    """The readings that were kept, those that were flagged, and the fills, all on the readings' level."""
    times, offsets = series.times(np.arange(len(series.values))), quality.offsets[:, column]
    name, cleaned = series.field_of(column), quality.cleaned[:, column]
    lines, band = {"Readings": cleaned + offsets}, None
    if filled and len(steps := filled.fill.estimates.steps):
        is_filled = np.zeros(len(times), bool)
        is_filled[steps] = True
        # Each fill is joined to the readings on either side.
        drawn = np.tile(np.where(with_neighbours(is_filled), cleaned, np.nan), (3, 1))
        drawn[:, steps] = filled.fill.values, filled.lower, filled.upper
        lines["Filled"], *band = drawn + offsets
    if offsets.any():
        lines["Without jumps"] = np.where(offsets != 0, cleaned, np.nan)
    unit = "" if series.units[name] in name else series.units[name]
    figure = over_time(times, lines, charts.with_unit(series.names[column], unit))
    (axes,), size = figure.axes, _column_steps(times)
    if band and series.kinds[name] != Kind.DIRECTION:
        low, high = _extremes(band[0], size)[:, 0], _extremes(band[1], size)[:, 1]
        axes.fill_between(times[::size], low, high, color=_BAND, linewidth=0.7, label=f"{LEVEL:.0%} interval")
    _mark_flags(axes, times, series.values[:, column], quality.flags[:, column], np.isfinite(cleaned).any())
    add_legend(axes)
    return figure


def _mark_flags(
    axes: Axes, times: np.ndarray, values: np.ndarray, flags: np.ndarray, has_scale: bool
) -> None:
    # A wild reading is drawn at the edge, or it would flatten the rest.
    low, high = axes.get_ylim() if has_scale else (-np.inf, np.inf)
    margin = (high - low) / 4
    for flag, (marker, colour) in MARKS.items():
        if len(steps := np.flatnonzero(flags == flag)):
            steps = steps[:: len(steps) // _COLUMNS + 1]
            shown = np.clip(values[steps], low - margin, high + margin)
            label = REASONS[flag].capitalize()
            if (shown != values[steps]).any():
                label += " (some off the scale)"
            style: dict[str, Any] = {"color": colour, "markersize": 4, "clip_on": False}
            axes.plot(times[steps], shown, marker, label=label, **style)


def add_legend(axes: Axes) -> None:
    entries = len(axes.get_legend_handles_labels()[1])
    spacing: dict[str, Any] = {"columnspacing": 1.2, "handlelength": 1.4, "handletextpad": 0.5}
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.97), ncols=entries, **spacing)


def _column_steps(times: np.ndarray) -> int:
    return len(times) // _COLUMNS if len(times) > 3 * _COLUMNS else 1


def _extremes(values: np.ndarray, size: int) -> np.ndarray:
    """Shaped (stretch of `size` steps, least or greatest)."""
    firsts = np.arange(0, len(values), size)
    return np.column_stack([np.fmin.reduceat(values, firsts), np.fmax.reduceat(values, firsts)])
