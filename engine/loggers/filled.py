"""A logger's series checked and filled, with each filled value's interval."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...common.errors import InputError, listing
from ...common.inputs import Filling, QualityControl
from ...common.units import DAY
from ..runtime import feedback
from ..runtime.threads import in_threads
from .blanks import MIN_VALUES, REASONS, Blank, unfillable
from .fill_methods import Record
from .filling import ChannelFill, Repair, repair
from .intervals import interval_ends
from .kinds import Kind
from .mds import Driver, find_drivers
from .quality import Flag, Quality, check_quality
from .series import Series
from .uncertainty import uncertainty


@dataclass
class FilledChannel:
    """Its values are on the level of the cleaned series, and a direction's are in degrees."""

    column: int  # of the series
    name: str
    unit: str
    fill: ChannelFill
    lower: np.ndarray  # of each filled value
    upper: np.ndarray
    errors: np.ndarray  # the RMSE to be expected of each

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.mean(self.errors**2))) if len(self.errors) else np.nan


@dataclass
class Filled:
    logged: Series
    settings: Filling
    checks: QualityControl
    quality: Quality
    blanks: np.ndarray  # a `Blank` for each of the series' values
    repair: Repair
    channels: list[FilledChannel]  # those with enough values
    drivers: list[list[Driver]]  # of each, if marginal distribution sampling filled them

    @property
    def count(self) -> int:
        return sum(len(channel.fill.values) for channel in self.channels)

    def blank_counts(self, column: int) -> dict[str, int]:
        """By reason, within the station's own record."""
        counts = np.bincount(
            self.blanks[self.is_running[:, column // len(self.logged.fields)], column], minlength=len(Blank)
        )
        return {reason: int(counts[blank]) for blank, reason in REASONS.items() if counts[blank]}

    @cached_property
    def is_running(self) -> np.ndarray:
        return self.logged.is_running


def fill_series(
    logged: Series, settings: Filling, checks: QualityControl, others: Sequence[str] = ()
) -> Filled:
    """`others` are methods that are only tried, on the same hidden values."""
    with feedback.step(0, 0.04, "Checking the readings"):
        quality = check_quality(logged, checks)
    blanks = unfillable(logged, quality, settings.max_gap)
    columns = np.flatnonzero(np.isfinite(quality.cleaned).sum(axis=0) >= MIN_VALUES)
    if not len(columns):
        raise InputError(
            f"No field of “{logged.table.name}” has {MIN_VALUES} sound values to fill from. Check CHANNELS"
            + (", or switch CHECK off if the readings are right." if quality.flags.any() else ".")
        )
    fields = [logged.field_of(column) for column in columns.tolist()]
    kinds = [logged.kinds[name] for name in fields]
    # Between 359° and 1° lies 0°. So a direction is filled as its sine and, after all channels, its cosine.
    directions = [index for index, kind in enumerate(kinds) if kind == Kind.DIRECTION]
    sources = [*range(len(columns)), *directions]
    values = quality.cleaned[:, columns[sources]]
    values[:, directions] = np.sin(np.radians(values[:, directions]))
    values[:, len(columns) :] = np.cos(np.radians(values[:, len(columns) :]))
    sunlight = [index for index, kind in enumerate(kinds) if kind == Kind.SUNLIGHT and logged.is_subdaily]
    drivers = find_drivers(logged, values, columns[sources]) if settings.method == "mds" else []
    days = logged.step_seconds() / DAY
    is_wanted = np.isnan(values) & (blanks[:, columns[sources]] == Blank.NO)
    with feedback.step(0.04, 0.97):
        repaired = repair(Record(values, logged.period, sunlight, drivers), is_wanted, days, settings, others)

    def finish(index: int) -> FilledChannel:
        column, fill = int(columns[index]), repaired.channels[index]
        readings = quality.cleaned[:, column]
        if index in directions:
            fill = _as_direction(fill, repaired.channels[len(columns) + directions.index(index)], readings)
        stated = uncertainty(fill.trial, fill.tested - fill.trial.observed, fill.estimates, days)
        lower, upper = interval_ends(fill, stated.half_width, readings, kinds[index], logged)
        blanks[is_wanted[:, index], column] = Blank.UNTESTED
        blanks[fill.estimates.steps, column] = Blank.NO
        return FilledChannel(
            column, logged.names[column], logged.units[fields[index]], fill, lower, upper, stated.rmse
        )

    with feedback.step(0.97, 1):
        channels = list(in_threads(finish, range(len(columns))))
    filled = Filled(logged, settings, checks, quality, blanks, repaired, channels, drivers)
    _tell(filled)
    return filled


def _as_direction(sine: ChannelFill, cosine: ChannelFill, readings: np.ndarray) -> ChannelFill:
    """The two have the same gaps, so they were hidden together. An estimate of a hidden value is the nearer way round."""

    def degrees(sines: np.ndarray, cosines: np.ndarray, middle: float | np.ndarray) -> np.ndarray:
        return (np.degrees(np.arctan2(sines, cosines)) - middle + 180) % 360 - 180 + middle

    observed = readings[sine.trial.steps]
    middle = 0 if np.nanmin(readings) < 0 else 180  # some vanes count from −180°
    by_method = degrees(sine.trial.by_method, cosine.trial.by_method, observed)
    filled = degrees(sine.values, cosine.values, middle)
    estimates = degrees(sine.estimates.by_method, cosine.estimates.by_method, filled)
    return replace(
        sine,
        trial=replace(sine.trial, observed=observed, by_method=by_method),
        tested=degrees(sine.tested, cosine.tested, observed),
        estimates=replace(sine.estimates, by_method=estimates),
        values=filled,
    )


def is_altered(flags: np.ndarray) -> bool:
    """Whether a cleaned series differs from its readings. A fault code never was one."""
    return bool(((flags != Flag.GOOD) & (flags != Flag.FAULT_CODE)).any())


def _tell(filled: Filled) -> None:
    feedback.info(f"Filled {filled.count:,} values.")
    series, flags = filled.logged, filled.quality.flags
    if altered := [name for name, own in zip(series.names, flags.T) if is_altered(own)]:
        feedback.warn(
            f"Quality control flagged readings of {listing(altered)}. They stay in their fields: work with the fields "
            "that end in _clean."
        )
    counts = [filled.blank_counts(column) for column in range(len(series.names))]
    left = {
        reason: [name for name, own in zip(series.names, counts) if reason in own]
        for reason in REASONS.values()
    }
    if causes := [f"{reason} ({listing(names)})" for reason, names in left.items() if names]:
        feedback.warn(f"Some gaps are left blank: {'; '.join(causes)}.")
