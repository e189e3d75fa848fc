"""A trained CNN-LSTM-Attention or LSTM network. Mapping with it needs no torch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...predictors.kinds.series import CLEAR, split_name
from ..learner import Learner, require, require_array
from .scaling import check_scaling, scaled

_CHUNK = 1024
_STEPS_OF_ONE_DATE = 6


def sequence_layout(names: Sequence[str]) -> np.ndarray:
    """Which feature each channel has at each step, or -1. The last channel says whether the step was clear.

    Features without a date go with every step. If none has one, the sequence runs through the features.
    """
    dated = {parts: index for index, name in enumerate(names) if (parts := split_name(name))}
    dates = sorted({date for _, date in dated})
    if len(dates) < 2:
        features, steps = np.arange(len(names)), min(_STEPS_OF_ONE_DATE, len(names))
        layout = np.where(features * steps // len(names) == np.arange(steps)[:, None], features, -1)
        return np.column_stack([layout, np.full(steps, -1)]).astype(np.int64)
    bands = sorted({band for band, _ in dated} - {CLEAR})
    steady = sorted(set(range(len(names))) - set(dated.values()))
    return np.array(
        [[*steady, *(dated.get((band, date), -1) for band in [*bands, CLEAR])] for date in dates], np.int64
    )


def arrange(standard: np.ndarray, features: np.ndarray, layout: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Inputs shaped (step, channel, case), and how clear each step was, shaped (step, case)."""
    padded = np.concatenate([standard, np.zeros_like(standard[:1])], dtype=np.float32)
    clear = np.where(layout[:, -1:] < 0, 1, features[layout[:, -1]].clip(0, 1))
    return padded[layout[:, :-1]], clear.astype(np.float32)


def _pooled(steps: np.ndarray) -> np.ndarray:
    return np.maximum(steps[::2], steps[np.minimum(np.arange(1, len(steps) + 1, 2), len(steps) - 1)])


def _weighed(matrix: np.ndarray, *inputs: np.ndarray) -> np.ndarray:
    return matrix[:, :-1] @ np.concatenate(inputs, axis=-2) + matrix[:, -1:]


@dataclass(eq=False)
class Recurrent(Learner):
    """Each matrix's last column is its bias."""

    kind = "recurrent"
    scaling: np.ndarray
    layout: np.ndarray
    filters: np.ndarray  # over the step before, the step and the step after; none in a plain LSTM
    gates: np.ndarray  # input, forget, cell and output gates, over the input and the state
    output: np.ndarray
    history: np.ndarray  # step, training loss and stopping loss

    def attend(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The LSTM's states, shaped (step, unit, case), and the weight that each gets."""
        steps, clear = arrange(scaled(features, self.scaling), features, self.layout)
        if len(self.filters):
            padded = np.pad(steps, [(1, 1), (0, 0), (0, 0)])
            filtered = _weighed(self.filters.astype(np.float32), padded[:-2], steps, padded[2:])
            steps, clear = _pooled(np.maximum(filtered, 0)), _pooled(clear)
        gates, width = self.gates.astype(np.float32), len(self.output) - 1
        states = np.zeros((len(steps) + 1, width, features.shape[1]), np.float32)
        cell = states[0].copy()
        halves = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), width)[
            :, None
        ]  # a sigmoid is a shifted tanh
        for step, inputs in enumerate(steps):
            enter, keep, fresh, show = np.split(np.tanh(_weighed(gates * halves, inputs, states[step])), 4)
            cell = ((keep + 1) * cell + (enter + 1) * fresh) / 2
            states[step + 1] = (show + 1) / 2 * np.tanh(cell)
        if not len(self.filters):
            return states[-1:], np.ones_like(clear[-1:])
        scores = np.einsum("suc,uc->sc", states[1:], states[-1]) / width**0.5 + 30 * clear
        weights = np.exp(scores - scores.max(axis=0))
        return states[1:], weights / weights.sum(axis=0)

    def predict(self, features: np.ndarray) -> np.ndarray:
        results = np.empty(features.shape[1])
        chunk = max(min(_CHUNK, 4_000_000 // (self.layout.size + len(self.layout) * len(self.gates))), 1)
        for start in range(0, len(results), chunk):
            context = np.einsum("suc,sc->uc", *self.attend(features[:, start : start + chunk]))
            results[start : start + chunk] = self.output[:-1] @ context + self.output[-1]
        return results

    def check(self, features: int) -> None:
        check_scaling(self.scaling, features)
        require_array(self.layout, np.int64, None, None)
        require(
            0 < self.layout.size < 10**6 and -1 <= self.layout.min() <= self.layout.max() < features,
            "bad layout",
        )
        channels = self.layout.shape[1] - 1
        require_array(self.filters, np.float64, None, 3 * channels + 1)
        require_array(self.output, np.float64, None)
        width = len(self.output) - 1
        require(0 < width <= 1000 and len(self.filters) <= 1000, "bad layers")
        require_array(self.gates, np.float64, 4 * width, (len(self.filters) or channels) + width + 1)
        require_array(self.history, np.float64, None, 3)
