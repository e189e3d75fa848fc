"""Fills gaps by each method, tries the methods on hidden values, and blends them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import ndimage

from ...common.inputs import Filling
from ..runtime import feedback
from ..runtime.solvers import non_negative_least_squares
from ..runtime.threads import in_threads
from .bridging import bridged, interpolated
from .gaps import in_long_gaps, like_the_real
from .regression import Regression
from .tensor import low_rank

BLENDED = ["linear", "kriging", "regression", "boosting", "changes", "knn", "lrtc_tnn"]
_ROUNDS = 3
_DOUBT = (
    1.0  # a blend counts from when it beats interpolation by so many standard errors, and fully at one more
)


def _by_channel(work: Callable[[int], np.ndarray], channels: int) -> np.ndarray:
    return np.stack(list(in_threads(work, range(channels), report=False)), axis=-1)


def _tensor_fill(values: np.ndarray, period: int, settings: Filling) -> np.ndarray:
    """Gaps are widened by a step, so that the errors at their ends are real ones, and can be bridged."""
    is_missing = np.isnan(values)
    wider = ndimage.binary_dilation(is_missing, np.ones((3, 1), bool))
    wider = np.where((~wider).sum(axis=0) > 0.7 * (~is_missing).sum(axis=0), wider, is_missing)
    estimate = low_rank(np.where(wider, np.nan, values), period, settings.truncation)
    return estimate + np.apply_along_axis(interpolated, 0, values - estimate)


def _bounds(values: np.ndarray) -> np.ndarray:
    """A fill stays within the range that the channel was seen to have, and leaves its neighbours no faster."""
    known, steps = np.flatnonzero(~np.isnan(values)), np.arange(len(values))
    fastest = np.abs(np.diff(values[known]) / np.diff(known)).max()
    after = np.searchsorted(known, steps)
    ends = known[np.clip([after - 1, after], 0, len(known) - 1)]
    reach = fastest * np.abs(ends - steps)
    limits = [(values[ends] - reach).max(axis=0), (values[ends] + reach).min(axis=0)]
    return np.clip(limits, values[known].min(), values[known].max())


def fills(values: np.ndarray, period: int, methods: list[str], settings: Filling) -> np.ndarray:
    """Shaped (method, step, channel), within `_bounds`."""
    channels, has_gaps = values.shape[1], np.isnan(values).any(axis=0)
    low, high = _by_channel(lambda one: _bounds(values[:, one]), channels)
    found = {"linear": np.apply_along_axis(interpolated, 0, values)}
    if "lrtc_tnn" in methods:
        found["lrtc_tnn"] = _tensor_fill(values, period, settings)
    if "l2" in methods:
        from .repair_network import refined

        def rough(gappy: np.ndarray) -> np.ndarray:
            return (
                _tensor_fill(gappy, period, settings)
                if settings.lrtc
                else np.apply_along_axis(interpolated, 0, gappy)
            )

        found["l2"] = refined(values, period, rough, settings)
    if learnt := [name for name in methods if name in ("regression", "boosting", "changes", "knn")]:
        guess = found["kriging"] = _by_channel(lambda one: bridged(values[:, one], period), channels).clip(
            low, high
        )

        def regress(channel: int, names: list[str], guess: np.ndarray) -> np.ndarray:
            model = Regression(values, guess, channel, period, settings.seed)
            return np.array([getattr(model, name)() if has_gaps[channel] else model.values for name in names])

        # Where gaps overlap, a channel's companions are themselves better filled from the rest.
        guess = _by_channel(partial(regress, names=["regression"], guess=guess), channels)[0].clip(low, high)
        found.update(zip(learnt, _by_channel(partial(regress, names=learnt, guess=guess), channels)))
    return np.where(np.isnan(values), np.clip([found[name] for name in methods], low, high), values)


@dataclass
class Trial:
    """One channel's hidden values, over all rounds."""

    observed: np.ndarray
    estimates: np.ndarray  # shaped (method, value)
    is_long: np.ndarray
    rounds: np.ndarray
    gaps: np.ndarray

    def weights(self, chosen: np.ndarray) -> np.ndarray:
        """Shaped (short or long, method). They fall back on interpolation, the first, where they barely beat it."""
        weights = np.zeros((2, len(self.estimates)))
        for is_long, own in enumerate(weights):
            rows = chosen & (self.is_long == is_long)
            errors, trust = self.estimates[:, rows] - self.observed[rows], 0.0
            if rows.sum() >= 10 and errors[0].any():
                errors = errors / np.linalg.norm(errors, axis=1).clip(1e-6 * np.abs(errors).max()).min()
                system = np.vstack([errors.T, 0.15 * np.eye(len(own)), np.ones(len(own))])
                own[:] = non_negative_least_squares(system, np.append(np.zeros(len(system) - 1), 1))
                own /= own.sum()
                gains = np.bincount(
                    np.unique(self.gaps[rows], return_inverse=True)[1], errors[0] ** 2 - (own @ errors) ** 2
                )
                evidence = gains.sum() / (np.linalg.norm(gains) + 1e-30) - _DOUBT
                # A few gaps cannot give that evidence, but a method with half the error speaks for itself.
                trust = np.clip(max(evidence, 2 - 4 / (errors[0] @ errors[0])), 0, 1)
            own *= trust
            own[0] += 1 - trust
        return weights

    def blended(self) -> np.ndarray:
        """Each round with weights from the other rounds, so that its error is an honest one."""
        result = np.empty(len(self.observed))
        for number in np.unique(self.rounds):
            own = self.rounds == number
            result[own] = (
                self.weights(~own)[self.is_long[own].astype(np.int64)].T * self.estimates[:, own]
            ).sum(axis=0)
        return result


@dataclass
class Repair:
    values: np.ndarray
    is_long: np.ndarray
    methods: list[str]
    trials: list[Trial]
    weights: np.ndarray | None  # shaped (channel, short or long, method)


def repair(values: np.ndarray, is_gap: np.ndarray, period: int, settings: Filling, is_tried: bool) -> Repair:
    """`is_gap` leaves out the missing values that lie before or after a station's own record."""
    is_auto = settings.method == "auto"
    methods = BLENDED if is_auto else list(dict.fromkeys(["linear", settings.method]))
    rounds = (_ROUNDS if is_auto else int(is_tried)) * bool(is_gap.any())
    rng, parts = np.random.default_rng(settings.seed), []
    for number in range(rounds):
        with feedback.step(
            number / (rounds + 1), (number + 1) / (rounds + 1), "Trying the methods on hidden values"
        ):
            is_hidden = like_the_real(is_gap, ~np.isnan(values), period, rng)
            gappy = np.where(is_hidden, np.nan, values)
            where = is_hidden.T
            gaps = np.cumsum(~np.isnan(gappy), axis=0) * rounds + number
            tried = fills(gappy, period, methods, settings).transpose(0, 2, 1)[:, where]
            is_long = in_long_gaps(np.isnan(gappy)).T[where]
            parts.append(
                [
                    np.nonzero(where)[0],
                    values.T[where],
                    tried,
                    is_long,
                    np.full(len(is_long), number),
                    gaps.T[where],
                ]
            )
    owner, *columns = [np.concatenate(part, axis=-1) for part in zip(*parts)] or [np.empty(0)]
    trials = [
        Trial(*(column[..., owner == one] for column in columns))
        for one in range(values.shape[1] * bool(rounds))
    ]
    with feedback.step(rounds / (rounds + 1), 1, "Filling the gaps"):
        found = fills(values, period, methods, settings) if is_gap.any() else values[None]
    is_long = in_long_gaps(is_gap)
    if not (is_auto and trials):
        return Repair(found[-1], is_long, methods, trials, None)
    weights = np.array([trial.weights(trial.rounds >= 0) for trial in trials])
    short, long = np.einsum("ckm,msc->ksc", weights, found)
    blend = np.where(is_long, long, short).clip(found.min(axis=0), found.max(axis=0))
    return Repair(np.where(np.isnan(values), blend, values), is_long, methods, trials, weights)
