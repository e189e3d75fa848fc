"""Tries the filling methods on hidden values, and fills the gaps that are no longer than those tried."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...common.inputs import Filling
from ..runtime import feedback
from ..runtime.threads import in_threads
from .blending import blend, cross_validated_blend, value_weights
from .fill_methods import NETWORKS, Record, estimate_missing
from .gaps import gap_spans
from .hiding import MIN_TESTS, Hider
from .trials import Estimates, Trial, with_circumstances

BLENDED = ["linear", "diurnal", "mdc", "regression", "rest", "boosting", "changes", "knn"]
# All are our own choice.
BLOCK_STEPS = 200_000  # a longer record is estimated in parts, which bounds the memory
_MIN_KNOWN = 3
_MARGIN_STEPS = 10_000  # of its neighbours, that a part also learns from


@dataclass
class ChannelFill:
    trial: Trial
    tested: np.ndarray  # the chosen method's estimates of the hidden values
    longest_tested: int  # steps: so long were enough of the hidden gaps
    estimates: Estimates  # of the values that are filled
    values: np.ndarray
    weights: np.ndarray | None = None  # of each method in a blend, on average


@dataclass
class Repair:
    methods: list[str]  # those of the trials
    rounds: int
    channels: list[ChannelFill]
    is_refined: bool  # whether L²'s network had long gaps to learn from and correct


def repair(
    record: Record, is_wanted: np.ndarray, days: np.ndarray, settings: Filling, others: Sequence[str] = ()
) -> Repair:
    """`is_wanted` are the gaps to fill, and `days` each step's time. `others` are only tried, on the same hidden values."""
    is_blend = settings.method == "auto"
    first_stage = "lrtc_tnn" if settings.method == "l2" and settings.lrtc else "linear"
    methods = BLENDED if is_blend else list(dict.fromkeys(["linear", first_stage, settings.method]))
    tried, is_known = list(dict.fromkeys([*methods, *others])), ~np.isnan(record.values)
    is_slow = bool(NETWORKS.intersection(tried))
    hider = Hider(is_wanted, is_known, days, np.random.default_rng(settings.seed), is_single=is_slow)
    rounds, by_round = hider.rounds, []
    share = 0.95 * len(tried) / (rounds * len(tried) + len(methods))  # of the progress bar, for each round
    for number in range(rounds):
        with feedback.step(number * share, (number + 1) * share, "Trying the methods on hidden values"):
            is_hidden = hider.hide(number, _steps_tried(len(days), number, rounds))
            gappy = replace(record, values=np.where(is_hidden, np.nan, record.values))
            by_round.append(
                [
                    Trial(
                        **vars(own),
                        observed=record.values[own.steps, channel],
                        gap_ids=own.gap_starts * rounds + number,
                        rounds=np.full(len(own.steps), number),
                    )
                    for channel, own in enumerate(_estimate(gappy, is_hidden, tried, settings))
                ]
            )
    with feedback.step(rounds * share, 0.95, "Filling the gaps"):
        estimates = _estimate(record, is_wanted, methods, settings)

    def finish(channel: int) -> ChannelFill:
        trial = Trial.concatenate([trials[channel] for trials in by_round])
        longest = _longest_tested(trial)
        own = estimates[channel].take(estimates[channel].lengths <= longest)
        if not is_blend:
            return ChannelFill(trial, trial.by_method[len(methods) - 1], longest, own, own.by_method[-1])
        tested = cross_validated_blend(trial, record.period)
        weights = value_weights(trial, own, record.period)
        return ChannelFill(
            trial, tested, longest, own, blend(own, weights), weights.sum(axis=1) / max(len(own.steps), 1)
        )

    first = methods.index(first_stage)
    is_refined = settings.method == "l2" and any(
        (own.by_method[-1] != own.by_method[first]).any() for own in estimates
    )
    with feedback.step(0.95, 1):
        return Repair(tried, rounds, list(in_threads(finish, range(len(estimates)))), is_refined)


def _longest_tested(trial: Trial) -> int:
    """A place that was hidden in two rounds is one test."""
    lengths = np.sort(pd.Series(trial.lengths).groupby(trial.gap_starts).max())
    return int(lengths[-MIN_TESTS]) if len(lengths) >= MIN_TESTS else 0


def _block_edges(steps: int) -> list[int]:
    return np.linspace(0, steps, -(-steps // BLOCK_STEPS) + 1).astype(np.int64).tolist()


def _steps_tried(steps: int, number: int, rounds: int) -> np.ndarray:
    """Where a round hides values. A record of many blocks has enough if they take turns, which saves half of the time."""
    lengths = np.diff(_block_edges(steps))
    turns = min(rounds, MIN_TESTS) if len(lengths) >= MIN_TESTS else 1
    return (np.arange(len(lengths)) % turns == number % turns).repeat(lengths)


def _estimate(
    record: Record, is_wanted: np.ndarray, methods: list[str], settings: Filling
) -> list[Estimates]:
    """Each channel's wanted values. A gap belongs to the block in which it starts."""
    steps, count = record.values.shape
    blocks = len(edges := _block_edges(steps)) - 1
    spans = np.concatenate([gap_spans(column) for column in is_wanted.T])
    parts: list[list[Estimates]] = [[Estimates.none(len(methods))] for _ in range(count)]
    for block, (start, end) in enumerate(zip(edges, edges[1:])):
        ends = spans[(spans[:, 0] >= start) & (spans[:, 0] < end), 1]
        if not len(ends):
            continue
        first, last = max(start - _MARGIN_STEPS, 0), max(end, ends.max()) + _MARGIN_STEPS
        values = record.values[first:last]
        # A channel that is all but absent here tells nothing, and cannot be filled.
        values = np.where(np.isfinite(values).sum(axis=0) < _MIN_KNOWN, 0, values)
        wanted = is_wanted[first:last] & np.isnan(values)
        with feedback.step(block / blocks, (block + 1) / blocks):
            by_method = estimate_missing(replace(record, values=values), wanted, methods, settings)
        for channel, own in with_circumstances(values, wanted, by_method, record.period).items():
            own = replace(own, steps=own.steps + first, gap_starts=own.gap_starts + first)
            is_own = (own.gap_starts >= start) & (own.gap_starts < end)
            parts[channel].append(own.take(is_own))
    return [Estimates.concatenate(own) for own in parts]
