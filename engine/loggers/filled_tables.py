"""The tables of a filled series: the user's own with the fills in it, the cleaned series, and a summary."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...common.units import HOUR
from ..tables.table import Table
from . import blanks
from .filled import Filled, is_altered
from .quality import REASONS
from .series import as_times

_PREFILLED, _REPEATED = "filled at the source", "another row has this time"


def filled_table(filled: Filled, station_field: str) -> Table:
    """All of the user's rows, and one for each time that had none, in order of station and time."""
    series, quality = filled.logged, filled.quality
    is_absent = filled.is_running.copy()
    is_absent[series.slots, series.station_of] = False
    absent_slots, absent_stations = np.nonzero(is_absent)
    slots, stations = np.append(series.slots, absent_slots), np.append(series.station_of, absent_stations)
    times = np.append(as_times(series.seconds), series.times(absent_slots))
    order = np.lexsort((times, stations))
    slots, stations, times = slots[order], stations[order], times[order]
    typed = series.table.typed().frame
    frame = typed.reset_index(drop=True).reindex(order).reset_index(drop=True)
    flags: dict[str, Any] = {}
    others: dict[str, Any] = {}
    for index, name in enumerate(series.fields):
        own = slice(index, None, len(series.fields))
        readings = np.append(series.readings[:, index], np.full(len(absent_slots), np.nan))[order]
        flag, offsets = quality.flags[:, own][slots, stations], quality.offsets[:, own][slots, stations]
        fills, lower, upper = _fills(filled, index)[:, slots, stations]
        is_filled = np.isnan(readings) & ~np.isnan(fills)
        frame[name] = np.where(is_filled, fills + offsets, readings)
        blank = filled.blanks[:, own][slots, stations]
        is_prefilled = blank == blanks.Blank.PREFILLED
        # An earlier run's flags stay set.
        flags[f"{name}_filled"] = (is_filled | (is_prefilled & (f"{name}_filled" in frame))).astype(np.int8)
        is_believed = ~np.isnan(quality.cleaned[:, own][slots, stations])
        if is_altered(quality.flags[:, own]):
            others[f"{name}_clean"] = np.where(is_believed | is_prefilled, readings - offsets, fills)
        others[f"{name}_lower"], others[f"{name}_upper"] = lower + offsets, upper + offsets
        others[f"{name}_flag"] = _reasons(flag, blank, is_believed & np.isnan(readings))
    if station_field:
        name = series.table.find(station_field)
        _, first_rows = np.unique(series.station_of, return_index=True)
        frame[name] = typed[name].take(first_rows[stations]).array
    if len(series.time_fields) == 1:
        frame[series.time_fields[0]] = times
    else:
        flags = {"time": times, **flags}
    return replace(series.table, frame=frame, wkb=None, is_text=False).with_columns(
        {**flags, **others}, "_input"
    )


def cleaned_table(filled: Filled) -> Table:
    """A row for each step of each station, with every channel under its own name."""
    series = filled.logged
    stations, slots = np.nonzero(filled.is_running.T)
    columns: dict[str, Any] = {}
    for index, name in enumerate(series.fields):
        cleaned = filled.quality.cleaned[:, index :: len(series.fields)]
        fills, rows = _fills(filled, index)[0], series.prefilled[name]
        at = series.slots[rows], series.station_of[rows]
        fills[at] = series.readings[rows, index] - filled.quality.offsets[:, index :: len(series.fields)][at]
        columns[name] = np.where(np.isnan(cleaned), fills, cleaned)[slots, stations]
        columns[f"{name}_filled"] = (np.isnan(cleaned) & ~np.isnan(fills)).astype(np.int8)[slots, stations]
    keys: dict[str, Any] = {"time": series.times(slots)}
    if any(series.stations):
        keys["station"] = pd.Categorical.from_codes(stations, pd.Index(series.stations, object))
    table = Table("cleaned", pd.DataFrame(columns)).with_columns(keys, "_input")
    return replace(table, frame=table.frame[[*keys, *table.fields[: -len(keys)]]])


def summary_table(filled: Filled) -> Table:
    """A row for each channel."""
    series, by_column = filled.logged, {channel.column: channel for channel in filled.channels}
    rows, is_rejected = [], filled.quality.is_rejected
    for column, name in enumerate(series.names):
        channel = by_column.get(column)
        rows.append(
            {
                "channel": name,
                "unit": series.units[series.field_of(column)],
                "readings": int((~np.isnan(series.values[:, column]) | is_rejected[:, column]).sum()),
                "rejected": int(is_rejected[:, column].sum()),
                "filled": len(channel.fill.values) if channel else 0,
                "left_blank": sum(filled.blank_counts(column).values()),
                "rmse": channel.rmse if channel else np.nan,
                "longest_tested_h": (channel.fill.longest_tested if channel else 0) * series.step / HOUR,
            }
        )
    return Table("summary", pd.DataFrame(rows))


def _fills(filled: Filled, index: int) -> np.ndarray:
    """Of one field, with the ends of their intervals. Shaped (3, step, station)."""
    series = filled.logged
    result = np.full((3, len(series.values), len(series.stations)), np.nan)
    for channel in filled.channels:
        station, field = divmod(channel.column, len(series.fields))
        if field == index:
            result[:, channel.fill.estimates.steps, station] = (
                channel.fill.values,
                channel.lower,
                channel.upper,
            )
    return result


def _reasons(flags: np.ndarray, blank: np.ndarray, is_repeated: np.ndarray) -> pd.Categorical:
    """Why a reading is not believed, and why a gap is not filled."""
    first = {int(flag): text for flag, text in REASONS.items()}
    second = {
        **{int(cause): text for cause, text in blanks.REASONS.items()},
        int(blanks.Blank.PREFILLED): _PREFILLED,
        len(blanks.Blank): _REPEATED,
    }
    kinds = len(second) + 1
    codes, pairs = pd.factorize(
        flags.astype(np.int16) * kinds + np.where(is_repeated, len(blanks.Blank), blank)
    )
    texts = [
        "; ".join(filter(None, [first.get(pair // kinds), second.get(pair % kinds)]))
        for pair in pairs.tolist()
    ]
    return pd.Categorical.from_codes(codes, pd.Index(texts, object))
