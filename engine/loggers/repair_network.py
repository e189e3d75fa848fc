"""L²'s second stage: a CNN, LSTM layers and self-attention correct a rough fill of the long gaps.

It follows “L²: Accurate Forestry Time-Series Completion and Growth Factor Inference”
(Forests 16(6), 895, 2025).
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...common.inputs import Filling
from ..learners.kernels.optional_torch import nn, torch
from ..learners.kernels.torch_training import applied, tensor, train
from ..runtime import feedback
from .gaps import gap_spans, in_long_gaps, simulate_gaps
from .numerics import TINY, time_of_day

_FILTERS = [(128, 5), (64, 3), (64, 3)]  # each convolution's count and size; the first two are the study's
# The rest are our own choice.
_WIDTH, _DRAWS, _STEPS = 64, 4, 450
_MIN_WINDOW, _MAX_WINDOW = 24, 96  # steps; two days where that lies between
_STRETCHES = 25  # of time; every fifth is held out for early stopping
_FADE_STEPS = 4


class RepairNetwork(nn.Module):
    def __init__(self, inputs: int, channels: int, settings: Filling) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for filters, size in _FILTERS[: settings.convolutions]:
            layers += [nn.Conv1d(inputs, filters, size, padding=size // 2), nn.ReLU()]
            inputs = filters
        self.convolutions = nn.Sequential(*layers)
        self.lstm = nn.LSTM(inputs, _WIDTH, settings.lstm_layers, batch_first=True)
        self.attention = nn.Linear(_WIDTH, 3 * _WIDTH) if settings.attention else None
        self.output = nn.Linear(inputs + _WIDTH, channels)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        local = self.convolutions(windows.transpose(1, 2))
        states = self.lstm(nn.functional.max_pool1d(local, 2).transpose(1, 2))[0]
        if self.attention is not None:
            states = states + nn.functional.scaled_dot_product_attention(*self.attention(states).chunk(3, 2))
        # Pooling halved the steps, and each of them needs a value.
        return self.output(torch.cat([local.transpose(1, 2), states.repeat_interleave(2, 1)], 2))


def refine_fill(
    values: np.ndarray, period: int, rough: Callable[[np.ndarray], np.ndarray], settings: Filling
) -> np.ndarray:
    """It learns from the rough fill's errors on known values that were hidden in gaps like the real ones."""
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
    for _ in range(_DRAWS):
        is_hidden = simulate_gaps(is_long, ~is_missing, period, rng)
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
    network = RepairNetwork(known.shape[1], values.shape[1], settings)

    def loss_of(rows: np.ndarray, _: np.random.Generator | None) -> torch.Tensor:
        steps = rows[:, None] + np.arange(width)
        misses = network(tensor(known[steps])) - tensor(np.nan_to_num(wanted[steps]))
        return (misses[tensor(~np.isnan(wanted[steps])) > 0] ** 2).mean()

    train(network, loss_of, (starts[~is_stopping], starts[is_stopping]), _STEPS, 24, settings.seed, 0.003)
    steps = np.arange(0, len(values), width // 2).clip(max=len(values) - width)[:, None] + np.arange(width)
    taper = np.hanning(width + 2)[1:-1, None]
    sums, weights = np.zeros((2, *values.shape))
    np.add.at(sums, steps, applied(network, inputs(first, is_missing)[steps], 128) * taper)
    np.add.at(weights, steps, taper)
    correction = np.where(is_long, sums / weights * spread, 0)
    # It fades towards the gap's ends, where the rough fill meets the observed values.
    for channel, column in enumerate(is_long.T):
        for start, end in gap_spans(column):
            inward = np.minimum(np.arange(end - start), np.arange(end - start)[::-1]) + 1
            correction[start:end, channel] *= np.minimum(inward / _FADE_STEPS, 1)
    return first + correction
