"""L²'s second stage: a CNN, LSTM layers and self-attention correct a rough fill of the long gaps."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...common.inputs import Filling
from ..learners.kernels.optional_torch import nn, torch
from ..learners.kernels.torch_training import applied, tensor, train
from ..runtime import feedback
from .gaps import in_long_gaps, like_the_real, runs

_FILTERS = [(128, 5), (64, 3), (64, 3)]
_WIDTH, _DRAWS, _STEPS = 64, 4, 450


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


def refined(
    values: np.ndarray, period: int, rough: Callable[[np.ndarray], np.ndarray], settings: Filling
) -> np.ndarray:
    """It learns from the rough fill's errors on known values that were hidden in gaps like the real ones."""
    is_missing, rng = np.isnan(values), np.random.default_rng(settings.seed)
    is_long, first = in_long_gaps(is_missing), rough(values)
    width = min(max(2 * period, 24), 96, len(values) // 4) // 2 * 2
    if not is_long.any() or width < 4:
        return first
    centre, spread = first.mean(axis=0), first.std(axis=0) + 1e-30
    turns = 2 * np.pi * np.arange(len(values))[:, None] / period

    def inputs(filled: np.ndarray, is_gap: np.ndarray) -> np.ndarray:
        return np.hstack([(filled - centre) / spread, is_gap, np.sin(turns), np.cos(turns)], dtype=np.float32)

    seen, errors = [], []
    for _ in range(_DRAWS):
        is_hidden = like_the_real(is_long, ~is_missing, period, rng)
        filled = rough(np.where(is_hidden, np.nan, values))
        seen.append(inputs(filled, is_hidden | is_missing))
        errors.append(np.where(is_hidden, (values - filled) / spread, np.nan))
        feedback.check_cancelled()
    known, wanted = np.concatenate(seen), np.concatenate(errors)
    starts = np.flatnonzero(~np.isnan(wanted).all(axis=1)[width // 2 : -width // 2])
    starts = starts[starts % len(values) <= len(values) - width]
    is_stopping = (
        starts % len(values) * 25 // len(values) % 5 == 2
    )  # by stretches of time, the same in each draw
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
    correction = sums / weights * spread * is_long
    for channel, column in enumerate(
        is_long.T
    ):  # it fades towards the gap's ends, which the rough fill has joined
        for start, end in runs(column):
            inward = np.minimum(np.arange(end - start), np.arange(end - start)[::-1]) + 1
            correction[start:end, channel] *= np.minimum(inward / 4, 1)
    return first + correction
