"""The chart of one filled channel."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ...loggers.filled import Filled, FilledChannel
from ...loggers.gaps import with_neighbours
from ...loggers.kinds import Kind
from ...loggers.uncertainty import LEVEL
from .. import charts
from .record import add_legend, over_time

_COLUMNS = 1200  # of a crowded chart, each drawn from its least value to its greatest
_BAND, _REJECTED = "#e8c9ae", "#c02626"


def filled_chart(filled: Filled, channel: FilledChannel) -> Figure:
    series, fill = filled.logged, channel.fill
    cleaned, times = filled.quality.cleaned[:, channel.column], series.times(np.arange(len(series.values)))
    is_filled = np.zeros(len(cleaned), bool)
    is_filled[fill.estimates.steps] = True
    # Each fill is joined to the readings on either side.
    fills, lower, upper = np.tile(np.where(with_neighbours(is_filled), cleaned, np.nan), (3, 1))
    fills[is_filled], lower[is_filled], upper[is_filled] = fill.values, channel.lower, channel.upper
    size = len(cleaned) // _COLUMNS if len(cleaned) > 3 * _COLUMNS else 1
    lines = {"Readings": cleaned, "Filled": fills} if is_filled.any() else {"Readings": cleaned}
    figure = over_time(
        times[::size].repeat(2),
        {name: _extremes(line, size).ravel() for name, line in lines.items()},
        charts.with_unit(channel.name, "" if channel.unit in channel.name else channel.unit),
    )
    (axes,) = figure.axes
    if is_filled.any() and series.kinds[series.fields[channel.column % len(series.fields)]] != Kind.DIRECTION:
        low, high = _extremes(lower, size)[:, 0], _extremes(upper, size)[:, 1]
        axes.fill_between(times[::size], low, high, color=_BAND, linewidth=0.4, label=f"{LEVEL:.0%} interval")
    is_rejected = filled.quality.is_rejected[:, channel.column] & ~np.isnan(series.values[:, channel.column])
    if is_rejected.any():
        marks = times[np.unique(np.flatnonzero(is_rejected) // size * size)]
        style: dict[str, Any] = {"color": _REJECTED, "markersize": 7, "transform": axes.get_xaxis_transform()}
        axes.plot(marks, np.full(len(marks), 0.02), "|", label="Rejected", **style)
    add_legend(axes)
    return figure


def _extremes(values: np.ndarray, size: int) -> np.ndarray:
    """Shaped (stretch of `size` steps, least or greatest)."""
    firsts = np.arange(0, len(values), size)
    return np.column_stack([np.fmin.reduceat(values, firsts), np.fmax.reduceat(values, firsts)])
