"""CNN-LSTM-Attention, and a plain LSTM, as learners of stock. `models.recurrent` predicts with their weights."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..cases import Cases
from ..folds import inner_folds
from .optional_torch import nn, torch
from .recurrent import Recurrent, arrange, sequence_layout
from .scaling import scaled, standard_scaling
from .torch_training import tensor, train

_NOISE = 0.15  # added to the scaled inputs, which steadies a fit to a few hundred plots


class StockNetwork(nn.Module):
    def __init__(self, channels: int, width: int, is_full: bool) -> None:
        super().__init__()
        self.convolution = nn.Conv1d(channels, width, 3, padding=1) if is_full else None
        self.lstm = nn.LSTM(width if is_full else channels, width, batch_first=True)
        self.output = nn.Linear(width, 1)

    def forward(self, steps: torch.Tensor, clear: torch.Tensor) -> torch.Tensor:
        if self.convolution is None:
            return self.output(self.lstm(steps)[0][:, -1])[:, 0]
        filtered = torch.relu(self.convolution(steps.transpose(1, 2)))
        states = self.lstm(nn.functional.max_pool1d(filtered, 2, ceil_mode=True).transpose(1, 2))[0]
        scores = (states * states[:, -1:]).sum(2) / states.shape[2] ** 0.5
        clear = nn.functional.max_pool1d(clear[:, None], 2, ceil_mode=True)[:, 0]
        weights = torch.softmax(scores + 30 * clear, 1)  # cloudy steps get no attention
        return self.output((weights[:, :, None] * states).sum(1))[:, 0]

    def as_learner(self, scaling: np.ndarray, layout: np.ndarray, centre: float, spread: float) -> Recurrent:
        def plain(*parts: torch.Tensor) -> np.ndarray:
            return np.column_stack([part.detach().cpu().numpy() for part in parts]).astype(float)

        lstm, filters = self.lstm, np.empty((0, 3 * layout.shape[1] - 2))
        if self.convolution is not None:
            filters = plain(self.convolution.weight.transpose(1, 2).flatten(1), self.convolution.bias)  # type: ignore[arg-type]
        gates = plain(lstm.weight_ih_l0, lstm.weight_hh_l0, lstm.bias_ih_l0 + lstm.bias_hh_l0)  # type: ignore[arg-type, operator]
        output = plain(self.output.weight, self.output.bias)[0] * spread
        output[-1] += centre
        return Recurrent(scaling, layout, filters, gates, output, np.empty((0, 3)))


def recurrent(cases: Cases, tuning: Any, is_full: bool) -> Recurrent:
    scaling, layout = standard_scaling(cases.features, is_fenced=True), sequence_layout(cases.names)
    centre, spread = cases.observed.mean(), cases.observed.std() or 1.0
    standard = scaled(cases.features, scaling).astype(np.float32)
    observed, weights = tensor((cases.observed - centre) / spread), tensor(cases.weights)
    network = StockNetwork(layout.shape[1] - 1, tuning.neurons, is_full)
    # A series is mostly read by the differences between its dates, which noise would drown.
    noise = _NOISE / (3 if (layout[:, -1] >= 0).any() else 1)

    def loss_of(rows: np.ndarray, rng: np.random.Generator | None) -> torch.Tensor:
        values = standard[:, rows]
        if rng:
            values += noise * rng.standard_normal(values.shape, np.float32)
        steps, clear = arrange(values, cases.features[:, rows], layout)
        misses = network(tensor(steps.transpose(2, 0, 1)), tensor(clear.T)) - observed[rows]
        return (weights[rows] * misses**2).mean()

    is_stopping = inner_folds(cases.groups, cases.seed + 1) == 0
    rows = np.flatnonzero(~is_stopping), np.flatnonzero(is_stopping)
    batch = 128 if len(cases) > 1500 else 48
    history = train(network, loss_of, rows, tuning.steps, batch, cases.seed, tuning.learning_rate)
    learner = network.as_learner(scaling, layout, centre, spread)
    learner.history = history
    return learner
