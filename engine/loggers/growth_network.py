"""LSTM layers with attention over the drivers and over time, for a stem's change.

It follows the predictive model of “L²: Accurate Forestry Time-Series Completion and Growth Factor Inference”
(Forests 16(6), 895, 2025).
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from ...common.inputs import GrowthSettings
from ..learners.kernels.optional_torch import nn, torch
from ..learners.kernels.torch_training import applied, tensor, train

# All are our own choice.
_WIDTH, _STEPS = 32, 300
_INPUT_NOISE, _HUBER_DELTA = 0.1, 2  # in standard deviations


class GrowthNetwork(nn.Module):
    def __init__(self, drivers: int, settings: GrowthSettings) -> None:
        super().__init__()
        self.by_driver = nn.Linear(drivers, drivers) if settings.feature_attention else None
        self.lstm = nn.LSTM(drivers, _WIDTH, settings.lstm_layers, batch_first=True)
        self.by_time = nn.Linear(_WIDTH, 1) if settings.temporal_attention else None
        self.output = nn.Linear(_WIDTH, 1)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        if self.by_driver is not None:
            windows = windows * torch.softmax(torch.sigmoid(self.by_driver(windows)), 2) * windows.shape[2]
        states = self.lstm(windows)[0]
        summary = states[:, -1]
        if self.by_time is not None:
            summary = summary + (torch.softmax(torch.relu(self.by_time(states)), 1) * states).sum(1)
        return self.output(summary)[:, 0]


def fit_growth(
    windows: np.ndarray, changes: np.ndarray, rows: tuple[np.ndarray, np.ndarray], settings: GrowthSettings
) -> Callable[[np.ndarray], np.ndarray]:
    """Both are scaled; windows are shaped (case, step, driver)."""
    network = GrowthNetwork(windows.shape[2], settings)

    def loss_of(chosen: np.ndarray, rng: np.random.Generator | None) -> torch.Tensor:
        inputs = windows[chosen]
        if rng:
            inputs = inputs + _INPUT_NOISE * rng.standard_normal(inputs.shape, np.float32)
        return nn.functional.huber_loss(network(tensor(inputs)), tensor(changes[chosen]), delta=2)

    train(network, loss_of, rows, _STEPS, 128, settings.seed)
    return partial(applied, network)
