"""Layers of weighted sums: one is a linear model, and more are a neural network."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Predictions, Regressor, are_equal, require, require_array
from .scaling import Scaling

_CHUNK = 2048
_MAX_LAYERS, _MAX_WIDTH = 18, 10_000


@dataclass(eq=False)
class Network(Regressor):
    kind = "network"
    scaling: Scaling
    layer_widths: np.ndarray  # of the input and of each layer; all layers but the last end in a ReLU
    weights: np.ndarray  # per layer, a matrix shaped (output, input + 1) whose last column is the bias
    has_log_link: np.ndarray  # whether the output is the estimate's logarithm
    max_log_estimate: np.ndarray  # only with a log link

    @classmethod
    def of(
        cls, scaling: Scaling, layers: Sequence[np.ndarray], max_log_estimate: float | None = None
    ) -> Network:
        return cls(
            scaling,
            layer_widths=np.array([len(scaling.factor), *map(len, layers)], np.int64),
            weights=np.concatenate([layer.ravel() for layer in layers]),
            has_log_link=np.array(max_log_estimate is not None),
            max_log_estimate=np.array(max_log_estimate or 0.0),
        )

    @property
    def _layer_sizes(self) -> np.ndarray:
        return self.layer_widths[1:] * (self.layer_widths[:-1] + 1)

    @property
    def _layers(self) -> list[np.ndarray]:
        pieces = np.split(self.weights, np.cumsum(self._layer_sizes)[:-1])
        return [piece.reshape(width, -1) for piece, width in zip(pieces, self.layer_widths[1:])]

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self.together([self])(features)[0]

    @classmethod
    def together(cls, regressors: Sequence[Network]) -> Predictions:
        scaling, each = regressors[0].scaling, [one._layers for one in regressors]
        is_linear = all(len(layers) == 1 for layers in each)
        if len(each) > 1 and not (is_linear and are_equal([one.scaling.packed for one in regressors])):
            return super().together(regressors)
        layers = [np.vstack(same_depth) for same_depth in zip(*each)]

        def predict(features: np.ndarray) -> np.ndarray:
            outputs = _forward(features, scaling, layers)
            for one, row in zip(regressors, outputs):
                if one.has_log_link:
                    np.exp(np.minimum(row, one.max_log_estimate, out=row), out=row)
            return outputs

        return predict

    def check(self, features: int) -> None:
        self.scaling.check(features)
        require_array(self.layer_widths, np.int64, None)
        inputs, *widths = self.layer_widths.tolist()
        require(0 < len(widths) <= _MAX_LAYERS and inputs == features and widths[-1] == 1, "bad layers")
        require(0 < min(widths) <= max(widths) <= _MAX_WIDTH, "bad layers")
        require_array(self.weights, np.float64, int(self._layer_sizes.sum()))
        require_array(self.has_log_link, np.bool_)
        require_array(self.max_log_estimate, np.float64)


def _forward(features: np.ndarray, scaling: Scaling, layers: Sequence[np.ndarray]) -> np.ndarray:
    outputs = np.empty((len(layers[-1]), features.shape[1]))
    for start in range(0, features.shape[1], _CHUNK):
        signal = scaling.apply(features[:, start : start + _CHUNK])
        for depth, layer in enumerate(layers):
            if depth > 0:
                np.maximum(signal, 0, out=signal)
            signal = layer[:, :-1] @ signal
            signal += layer[:, -1:]
        outputs[:, start : start + _CHUNK] = signal
    return outputs
