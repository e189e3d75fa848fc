"""Layers of weighted sums: one is a linear model, and more are a neural network."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..learner import Learner, require, require_array
from .scaling import check_scaling, scaled

_CHUNK = 2048


@dataclass(eq=False)
class Network(Learner):
    kind = "network"
    scaling: np.ndarray
    widths: np.ndarray  # of the input and of each layer; all layers but the last end in a ReLU
    weights: np.ndarray  # per layer, a matrix shaped (output, input + 1) whose last column is the bias
    log_limit: np.ndarray  # empty; or the sum is a logarithm, and this is the greatest it may be

    @classmethod
    def of(
        cls, scaling: np.ndarray, layers: Sequence[np.ndarray], log_limit: Sequence[float] = ()
    ) -> Network:
        widths = np.array([scaling.shape[1], *map(len, layers)], np.int64)
        return cls(
            scaling, widths, np.concatenate([layer.ravel() for layer in layers]), np.array(log_limit, float)
        )

    @property
    def _sizes(self) -> np.ndarray:
        return self.widths[1:] * (self.widths[:-1] + 1)

    def predict(self, features: np.ndarray) -> np.ndarray:
        pieces = np.split(self.weights, np.cumsum(self._sizes)[:-1])
        layers = [piece.reshape(width, -1) for piece, width in zip(pieces, self.widths[1:])]
        sums = np.empty(features.shape[1])
        for start in range(0, len(sums), _CHUNK):
            signal = scaled(features[:, start : start + _CHUNK], self.scaling)
            for depth, layer in enumerate(layers):
                signal = layer[:, :-1] @ (np.maximum(signal, 0, out=signal) if depth else signal)
                signal += layer[:, -1:]
            sums[start : start + _CHUNK] = signal[0]
        return np.exp(np.minimum(sums, self.log_limit[0])) if len(self.log_limit) else sums

    def check(self, features: int) -> None:
        check_scaling(self.scaling, features)
        require_array(self.widths, np.int64, None)
        require(1 < len(self.widths) < 20 and self.widths[[0, -1]].tolist() == [features, 1], "bad layers")
        require(0 < self.widths[1:].min() <= self.widths[1:].max() <= 10_000, "bad layers")
        require_array(self.weights, np.float64, int(self._sizes.sum()))
        require_array(self.log_limit, np.float64, None)
