"""L²'s second stage: a CNN, LSTM layers and self-attention correct a rough fill of the long gaps.

It follows “L²: Accurate Forestry Time-Series Completion and Growth Factor Inference”
(Forests 16(6), 895, 2025).
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...common.inputs import Filling
from ..learners.kernels.optional_torch import torch
from ..learners.kernels.torch_training import applied, tensor, train
from ..runtime import feedback
from .gaps import gap_spans, in_long_gaps
from .hiding import Hider
from .numerics import TINY, time_of_day
from .repair_layers import CNN_DROPOUT, FILTERS, LSTM_DROPOUT, NETWORKS, WIDTH

# All are our own choice.
_DRAWS, _STEPS = 4, 450
_MIN_WINDOW, _MAX_WINDOW = 24, 96  # steps; two days where that lies between
_STRETCHES = 25  # of time; every fifth is held out for early stopping
_FADE_STEPS = 4


def describe(settings: Filling) -> str:
    """A sentence on the architecture, for a report's methods."""
    is_published = settings.network == "published"
    parts = [
        f"a convolution with {count} filters of " + (f"{size} × {size}" if is_published else f"{size} steps")
        for count, size in FILTERS[: settings.convolutions]
    ]
    if not is_published:
        parts.append("max pooling over 2 steps")
    elif settings.convolutions:
        parts.append("2 × 2 max pooling")
    if is_published:
        parts += [f"dropout of {CNN_DROPOUT}", f"a dense layer of {WIDTH} units"]
    parts.append(f"a {settings.lstm_layers}-layer LSTM of {WIDTH} units")
    if is_published:
        parts.append(f"dropout of {LSTM_DROPOUT}")
    if settings.attention:
        parts.append("self-attention")
    network = (
        "The network" if is_published else "The network, a one-dimensional variant with skip connections,"
    )
    return f"{network} had {', '.join(parts)} and a linear output."


def refine_fill(
    values: np.ndarray,
    period: int,
    rough: Callable[[np.ndarray], np.ndarray],
    settings: Filling,
    rival: Any = None,
) -> np.ndarray:
    """It learns from the rough fill's errors on known values that were hidden in gaps like the real ones.

    `rival` is a class of network to train in place of ours.
    """
    is_missing, rng = np.isnan(values), np.random.default_rng(settings.seed)
    is_long, first = in_long_gaps(is_missing), rough(values)
    width = min(max(2 * period, _MIN_WINDOW), _MAX_WINDOW, len(values) // 4) // 2 * 2  # even, for pooling
    if not is_long.any() or width < 4:
        return first
    centre, spread = first.mean(axis=0), first.std(axis=0) + TINY
    clock = time_of_day(len(values), period)

    def inputs(filled: np.ndarray, is_gap: np.ndarray) -> np.ndarray:
        return np.hstack([(filled - centre) / spread, is_gap, clock], dtype=np.float32)

    seen, errors = [], []
    hider = Hider(is_long, ~is_missing, np.arange(len(values)) / period, rng)
    for _ in range(_DRAWS):
        is_hidden = hider.hide()
        filled = rough(np.where(is_hidden, np.nan, values))
        seen.append(inputs(filled, is_hidden | is_missing))
        errors.append(np.where(is_hidden, (values - filled) / spread, np.nan))
        feedback.check_cancelled()
    known, wanted = np.concatenate(seen), np.concatenate(errors)
    starts = np.flatnonzero(~np.isnan(wanted).all(axis=1)[width // 2 : -width // 2])
    starts = starts[starts % len(values) <= len(values) - width]
    stretches = starts % len(values) * _STRETCHES // len(values)  # the same in each draw
    is_stopping = stretches % 5 == 2
    if is_stopping.all() or not is_stopping.any():
        return first
    network = (rival or NETWORKS[settings.network])(values.shape[1], settings)

    def loss_of(rows: np.ndarray, rng: np.random.Generator | None) -> torch.Tensor:
        steps = rows[:, None] + np.arange(width)
        misses = network(tensor(known[steps]), rng) - tensor(np.nan_to_num(wanted[steps]))
        return (misses[tensor(~np.isnan(wanted[steps])) > 0] ** 2).mean()

    rows = starts[~is_stopping], starts[is_stopping]
    train(
        network,
        loss_of,
        rows,
        _STEPS,
        network.batch,
        settings.seed,
        network.learning_rate,
        network.regularisation,
    )
    steps = np.arange(0, len(values), width // 2).clip(max=len(values) - width)[:, None] + np.arange(width)
    taper = np.hanning(width + 2)[1:-1, None]
    sums, weights = np.zeros((2, *values.shape))
    np.add.at(sums, steps, applied(network, inputs(first, is_missing)[steps], network.batch) * taper)
    np.add.at(weights, steps, taper)
    correction = np.where(is_long, sums / weights * spread, 0)
    # It fades towards the gap's ends, where the rough fill meets the observed values.
    for channel, column in enumerate(is_long.T):
        for start, end in gap_spans(column):
            inward = np.minimum(np.arange(end - start), np.arange(end - start)[::-1]) + 1
            correction[start:end, channel] *= np.minimum(inward / _FADE_STEPS, 1)
    return first + correction
