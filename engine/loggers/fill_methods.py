"""Estimates a record's missing values by each of several methods."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from threading import Lock

import numpy as np
from scipy import ndimage

from ...common.inputs import Filling
from ..runtime import feedback
from ..runtime.threads import in_threads
from .diurnal import mean_diurnal_course, night_readings
from .factorisation import factorise
from .interpolation import (
    interpolate,
    interpolate_channels,
    interpolate_exponentially,
    krige_around_diurnal_mean,
)
from .mds import Driver, sample_marginals
from .regression import REGRESSIONS, ChannelRegression, Features
from .tensor import complete_channels
from .variants import FILL_ABLATIONS, RIVAL_NETWORKS

NETWORKS = {*RIVAL_NETWORKS, *FILL_ABLATIONS}
_JOINT = {"lrtc_tnn", "btmf", *NETWORKS}  # they fill all channels at once
_ON_ITS_OWN: dict[str, Callable[[np.ndarray, int], np.ndarray]] = {
    "linear": lambda values, _: interpolate(values),
    "exponential": lambda values, _: interpolate_exponentially(values),
    "mdc": mean_diurnal_course,
}
_MIN_SHARE_AFTER_WIDENING = 0.7  # of a channel's known values; our own choice


@dataclass
class Record:
    values: np.ndarray  # shaped (step, channel)
    period: int  # steps in a day
    sunlight: Sequence[int] = ()  # the channels that are nil at night
    drivers: Sequence[list[Driver]] = ()  # of each channel, for marginal distribution sampling


def estimate_missing(
    record: Record, is_wanted: np.ndarray, methods: list[str], settings: Filling
) -> dict[int, np.ndarray]:
    """For each channel that has wanted values, shaped (method, wanted value). Every channel needs a few known ones."""
    values, period = record.values, record.period
    bounds = list(in_threads(partial(_bounds, record), range(values.shape[1]), report=False))
    joint = _fill_jointly(record, [name for name in methods if name in _JOINT], settings)
    regressions = [name for name in methods if name in REGRESSIONS]
    if regressions:
        with feedback.step(0, 0.3):
            joint["diurnal"], features = _guesses(record, bounds, settings.seed)

    def estimate(channel: int) -> np.ndarray:
        own, wanted = values[:, channel].copy(), is_wanted[:, channel].copy()
        fills = {name: fill[:, channel] for name, fill in joint.items()}
        fills.update({name: fill(own, period) for name, fill in _ON_ITS_OWN.items() if name in methods})
        if "mds" in methods:
            fills["mds"] = sample_marginals(values, channel, record.drivers[channel], period)
        if regressions:
            model = ChannelRegression(values, features, channel, wanted, settings.seed)
            fills.update({name: REGRESSIONS[name](model) for name in regressions})
        estimates = np.array([fills[name][wanted] for name in methods])
        # A diurnal course has no value for a time of day that was never observed.
        estimates = np.where(np.isnan(estimates), interpolate(own)[wanted], estimates)
        return estimates.clip(*bounds[channel][:, wanted[np.isnan(own)]])

    channels = np.flatnonzero(is_wanted.any(axis=0)).tolist()
    with feedback.step(0.3, 1):
        return dict(zip(channels, list(in_threads(estimate, channels))))


def _guesses(record: Record, bounds: list[np.ndarray], seed: int) -> tuple[np.ndarray, Features]:
    """Each channel filled from itself alone; and the features for regressing one on the others."""
    values, period = record.values, record.period

    def guess(fill: Callable[[int, np.ndarray], np.ndarray]) -> np.ndarray:
        def bounded(channel: int) -> np.ndarray:
            own = values[:, channel].copy()
            if (is_missing := np.isnan(own)).any():
                own[is_missing] = fill(channel, is_missing)[is_missing].clip(*bounds[channel])
            return own

        return np.column_stack(list(in_threads(bounded, range(values.shape[1]))))

    with feedback.step(0, 0.3):
        kriged = guess(lambda channel, _: krige_around_diurnal_mean(values[:, channel].copy(), period))
    # Where gaps overlap, the channels that a channel is regressed on are themselves better filled from the rest.
    with feedback.step(0.3, 1):
        rough = Features(kriged, period)
        regressed = guess(lambda channel, gaps: ChannelRegression(values, rough, channel, gaps, seed).ridge())
        return kriged, Features(regressed, period)


def _fill_jointly(record: Record, methods: list[str], settings: Filling) -> dict[str, np.ndarray]:
    values, period = record.values, record.period
    by_tensor = _remembered(partial(_tensor_fill, period=period, truncation=settings.truncation))

    def fill(name: str) -> np.ndarray:
        if name == "lrtc_tnn":
            return by_tensor(values)
        if name == "btmf":
            return factorise(values, period, settings.seed)
        from .repair_network import refine_fill  # these load torch
        from .rival_networks import FILL_NETWORKS

        if name in FILL_NETWORKS:
            return refine_fill(values, period, interpolate_channels, settings, FILL_NETWORKS[name])
        own = replace(settings, **FILL_ABLATIONS[name].settings)
        return refine_fill(values, period, by_tensor if own.lrtc else interpolate_channels, own)

    # A single network reports its own progress, which it cannot do from a thread.
    is_single = len(set(methods) - {"lrtc_tnn"}) <= 1
    return dict(zip(methods, list((map if is_single else in_threads)(fill, methods))))


def _remembered(fill: Callable[[np.ndarray], np.ndarray]) -> Callable[[np.ndarray], np.ndarray]:
    """For copies of one record that differ only in their gaps. L²'s variants all ask for the same few."""
    fills: dict[bytes, np.ndarray] = {}
    lock = Lock()

    def fill_once(values: np.ndarray) -> np.ndarray:
        gaps = np.packbits(np.isnan(values)).tobytes()
        with lock:
            if gaps not in fills:
                fills[gaps] = fill(values)
        return fills[gaps].copy()

    return fill_once


def _tensor_fill(values: np.ndarray, period: int, truncation: float) -> np.ndarray:
    """Gaps are widened by a step, so that the residuals at their ends are real ones, and can be interpolated."""
    is_missing = np.isnan(values)
    widened = ndimage.binary_dilation(is_missing, np.ones((3, 1), bool))
    keeps_enough = (~widened).sum(axis=0) > _MIN_SHARE_AFTER_WIDENING * (~is_missing).sum(axis=0)
    is_hidden = np.where(keeps_enough, widened, is_missing)
    estimate = complete_channels(np.where(is_hidden, np.nan, values), period, truncation)
    return estimate + interpolate_channels(values - estimate)


def _bounds(record: Record, channel: int) -> np.ndarray:
    """For each missing value. A fill stays within the channel's range, leaves its neighbours no faster than the
    channel ever moved, and is dark at night."""
    values = record.values[:, channel]
    known, steps = np.flatnonzero(~np.isnan(values)), np.flatnonzero(np.isnan(values))
    max_rate = np.abs(np.diff(values[known]) / np.diff(known)).max(initial=0)
    after = np.searchsorted(known, steps)
    neighbours = known[np.clip([after - 1, after], 0, len(known) - 1)]
    max_change = max_rate * np.abs(neighbours - steps)
    low, high = (values[neighbours] - max_change).max(axis=0), (values[neighbours] + max_change).min(axis=0)
    bounds = np.clip([low, high], values[known].min(), values[known].max())
    if channel not in record.sunlight:
        return bounds
    nights = night_readings(values, record.period)[steps]
    return np.where(np.isnan(nights), bounds, nights)
