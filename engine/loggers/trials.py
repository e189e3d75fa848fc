"""One channel's estimated values, with the circumstances that their errors depend on. The constants are our own choice."""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import TypeVar

import numpy as np

from .gaps import gap_ends
from .interpolation import diurnal_mean, interpolate_channels
from .regression import change_correlations, covariates_of

_MEASURES = 4  # of activity
_SEASON_DAYS = 10
_NEARBY_STEPS = 12  # on either side of a gap, beside as many as it is long
_RIDGE = 0.01  # on the correlations, since channels may repeat each other
_MIN_EXPLAINED = 0.1  # of a channel's variance: where the others tell less, it matters little which are lost

Own = TypeVar("Own", bound="Estimates")


@dataclass
class Estimates:
    """The last axis of each runs over the values."""

    steps: np.ndarray
    by_method: np.ndarray  # linear interpolation is the first
    gap_starts: np.ndarray
    lengths: np.ndarray  # of the value's gap, in steps
    # ab / (a + b) of the steps to the readings on either side, as a random walk's variance goes
    depths: np.ndarray
    lost: np.ndarray  # the share of what the other channels tell that is missing too; 1 if the logger is down
    breaks: np.ndarray  # the change across the gap that the trends on either side do not account for
    activity: np.ndarray  # several measures of how much the channel moves around that time

    @staticmethod
    def none(methods: int) -> Estimates:
        whole, real = np.zeros(0, np.int64), np.zeros(0)
        return Estimates(
            whole, np.zeros((methods, 0)), whole, whole, real, real, real, np.zeros((_MEASURES, 0))
        )

    def take(self: Own, chosen: np.ndarray) -> Own:
        return type(self)(*(getattr(self, field.name)[..., chosen] for field in fields(self)))

    @classmethod
    def concatenate(cls: type[Own], parts: list[Own]) -> Own:
        return cls(
            *(np.concatenate([getattr(part, field.name) for part in parts], axis=-1) for field in fields(cls))
        )


@dataclass
class Trial(Estimates):
    """Of known values that were hidden."""

    observed: np.ndarray
    gap_ids: np.ndarray  # no two rounds share one
    rounds: np.ndarray


def with_circumstances(
    values: np.ndarray, is_wanted: np.ndarray, estimates: dict[int, np.ndarray], period: int
) -> dict[int, Estimates]:
    """`estimates` are those of the wanted values, by channel."""
    is_missing, result = np.isnan(values), {}
    lines = interpolate_channels(values)
    correlations = change_correlations(lines, period)
    for channel, by_method in estimates.items():
        steps = np.flatnonzero(is_wanted[:, channel])
        starts, ends = (
            own[is_wanted[is_missing[:, channel], channel]] for own in gap_ends(is_missing[:, channel])
        )
        depths = (steps - starts + 1) * (ends - steps) / (ends - starts + 1)
        lost = _lost_shares(is_missing[steps], channel, correlations)
        breaks = _breaks(lines[:, channel], starts - 1, ends)
        activity = _activity(values[:, channel], steps, starts, ends, period)
        result[channel] = Estimates(steps, by_method, starts, ends - starts, depths, lost, breaks, activity)
    return result


def _lost_shares(is_missing: np.ndarray, channel: int, correlations: np.ndarray) -> np.ndarray:
    """By the logarithm of the variance that the channels at hand leave unexplained."""
    others = covariates_of(channel, correlations)
    codes, index = np.unique(is_missing[:, others] @ (1 << np.arange(len(others))), return_inverse=True)
    is_present = (np.append(codes, 0)[:, None] >> np.arange(len(others))) % 2 == 0
    among = correlations[np.ix_(others, others)] * is_present[:, None] * is_present[..., None]
    among += np.eye(len(others)) * _RIDGE
    with_own = (correlations[channel, others] * is_present)[..., None]
    explained = (with_own * np.linalg.solve(among, with_own)).sum(axis=(1, 2))
    gains = -np.log1p(-explained.clip(0, 0.999))
    return ((gains[-1] - gains[:-1]) / max(gains[-1], _MIN_EXPLAINED))[index].clip(0, 1)


def _breaks(line: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """`before` and `after` are the steps of the readings at each gap's ends."""
    reach = (after - before + 1) // 2
    earlier, first, last, later = line.take([before - reach, before, after, after + reach], mode="clip")
    trend = (first - earlier + later - last) * (after - before) / (2 * reach)
    return np.minimum(np.abs(last - first), np.abs(last - first - trend))


def _activity(
    values: np.ndarray, steps: np.ndarray, starts: np.ndarray, ends: np.ndarray, period: int
) -> np.ndarray:
    """The mean change in a step and in a day: at this hour of the season, and on either side of the gap."""
    measures = []
    for lag in (1, min(period, len(values) // 4 + 1)):
        sizes = np.pad(np.abs(values[lag:] - values[:-lag]), (0, lag), constant_values=np.nan)
        if np.isnan(sizes).all():
            sizes[:] = 0
        reach = ends - starts + _NEARBY_STEPS + lag
        first, last = np.maximum(starts - lag - reach, 0), np.minimum(ends + reach, len(values))
        sums, counts = (np.append(0, np.cumsum(part)) for part in (np.nan_to_num(sizes), ~np.isnan(sizes)))
        nearby = (sums[last] - sums[first] + np.nanmean(sizes)) / (counts[last] - counts[first] + 1)
        measures += [diurnal_mean(sizes, period, _SEASON_DAYS)[steps], nearby]
    return np.array(measures)
