"""A trained CNN-LSTM-Attention or LSTM network. Mapping with it needs no torch."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Regressor, require, require_array
from .history import LossHistory
from .scaling import Scaling
from .sequence import Layout

FILTER_STEPS = 3  # the step before, the step itself and the step after
CLEAR_BONUS = 30  # added to a clear step's score, so that beside it a cloudy one gets no attention
_MAX_CHUNK_CASES, _MAX_CHUNK_VALUES = 1024, 4_000_000
_MAX_WIDTH = 1000


def _max_pool(steps: np.ndarray) -> np.ndarray:
    """Over pairs of steps. An odd last step stands alone."""
    return np.maximum(steps[::2], steps[np.minimum(np.arange(1, len(steps) + 1, 2), len(steps) - 1)])


def _affine(matrix: np.ndarray, *inputs: np.ndarray) -> np.ndarray:
    return matrix[:, :-1] @ np.concatenate(inputs, axis=-2) + matrix[:, -1:]


@dataclass(eq=False)
class Recurrent(Regressor):
    """Each matrix's last column is its bias. A gate's other columns are for the input, and then the hidden state."""

    kind = "recurrent"
    scaling: Scaling
    layout: Layout
    filters: np.ndarray  # of the convolution; a plain LSTM has none
    input_gate: np.ndarray
    forget_gate: np.ndarray
    cell_gate: np.ndarray
    output_gate: np.ndarray
    weights: np.ndarray  # of the linear output
    intercept: np.ndarray
    history: LossHistory

    @property
    def has_attention(self) -> bool:
        return len(self.filters) > 0

    def _hidden_states(self, steps: np.ndarray) -> np.ndarray:
        """The LSTM itself. As sigmoid(x) = (tanh(x / 2) + 1) / 2, one tanh serves all four gates."""
        gates = np.vstack([self.input_gate / 2, self.forget_gate / 2, self.cell_gate, self.output_gate / 2])
        gates = gates.astype(np.float32)
        hidden = np.zeros((len(steps) + 1, len(self.weights), steps.shape[2]), np.float32)
        cell = hidden[0].copy()
        for step, inputs in enumerate(steps):
            activations = np.tanh(_affine(gates, inputs, hidden[step]))
            input_tanh, forget_tanh, candidate, output_tanh = np.split(activations, 4)
            cell = ((forget_tanh + 1) * cell + (input_tanh + 1) * candidate) / 2
            hidden[step + 1] = (output_tanh + 1) / 2 * np.tanh(cell)
        return hidden[1:]

    def attend(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Hidden states, shaped (step, unit, case), and the attention that each gets."""
        steps, clear = self.layout.arrange(self.scaling.apply(features), features)
        if not self.has_attention:
            return self._hidden_states(steps)[-1:], np.ones_like(clear[-1:])
        padded = np.pad(steps, [(1, 1), (0, 0), (0, 0)])
        filtered = _affine(self.filters.astype(np.float32), padded[:-2], steps, padded[2:])
        hidden = self._hidden_states(_max_pool(np.maximum(filtered, 0)))
        scores = np.einsum("suc,uc->sc", hidden, hidden[-1]) / len(self.weights) ** 0.5
        scores = scores + CLEAR_BONUS * _max_pool(clear)
        attention = np.exp(scores - scores.max(axis=0))
        return hidden, attention / attention.sum(axis=0)

    def predict(self, features: np.ndarray) -> np.ndarray:
        results = np.empty(features.shape[1])
        values_per_case = len(self.layout.inputs) * (self.layout.channels + 1 + 4 * len(self.weights))
        chunk = max(min(_MAX_CHUNK_CASES, _MAX_CHUNK_VALUES // values_per_case), 1)
        for start in range(0, len(results), chunk):
            context = np.einsum("suc,sc->uc", *self.attend(features[:, start : start + chunk]))
            results[start : start + chunk] = self.weights @ context + self.intercept
        return results

    def check(self, features: int) -> None:
        self.scaling.check(features)
        self.history.check(features)
        self.layout.check(features)
        channels = self.layout.channels
        require_array(self.filters, np.float64, None, FILTER_STEPS * channels + 1)
        require_array(self.weights, np.float64, None)
        require_array(self.intercept, np.float64)
        width = len(self.weights)
        require(0 < width <= _MAX_WIDTH and len(self.filters) <= _MAX_WIDTH, "bad layers")
        inputs = len(self.filters) if self.has_attention else channels
        for gate in (self.input_gate, self.forget_gate, self.cell_gate, self.output_gate):
            require_array(gate, np.float64, width, inputs + width + 1)
