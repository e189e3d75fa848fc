"""Lays features out as the sequence that an LSTM reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...predictors.kinds.series import CLEAR, split_name
from ..arrays import Arrays, require, require_array

_STEPS_OF_ONE_DATE = 6  # our own choice
_MAX_SIZE = 10**6


@dataclass(eq=False)
class Layout(Arrays):
    """Positions of features, or -1 where there is none."""

    inputs: np.ndarray  # shaped (step, channel)
    clear: np.ndarray  # for each step, the feature that says how clear of cloud it was

    @classmethod
    def of(cls, names: Sequence[str]) -> Layout:
        """Features without a date go with every step. If none has one, the sequence runs through the features."""
        dated = {parts: index for index, name in enumerate(names) if (parts := split_name(name))}
        dates = sorted({date for _, date in dated})
        if len(dates) < 2:
            features, steps = np.arange(len(names), dtype=np.int64), min(_STEPS_OF_ONE_DATE, len(names))
            is_in_step = features * steps // len(names) == np.arange(steps)[:, None]
            return cls(np.where(is_in_step, features, -1), np.full(steps, -1, np.int64))
        bands = sorted({band for band, _ in dated} - {CLEAR})
        undated = sorted(set(range(len(names))) - set(dated.values()))
        inputs = [[*undated, *(dated.get((band, date), -1) for band in bands)] for date in dates]
        clear = [dated.get((CLEAR, date), -1) for date in dates]
        return cls(np.array(inputs, np.int64), np.array(clear, np.int64))

    @property
    def channels(self) -> int:
        return self.inputs.shape[1]

    def arrange(self, scaled: np.ndarray, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Inputs shaped (step, channel, case), and how clear each step was, shaped (step, case)."""
        padded = np.concatenate([scaled, np.zeros_like(scaled[:1])], dtype=np.float32)  # -1 finds these zeros
        clear = np.where(self.clear[:, None] < 0, 1, features[self.clear].clip(0, 1))
        return padded[self.inputs], clear.astype(np.float32)

    def check(self, features: int) -> None:
        require_array(self.inputs, np.int64, None, None)
        require_array(self.clear, np.int64, len(self.inputs))
        positions = np.append(self.inputs, self.clear)
        require(0 < len(positions) < _MAX_SIZE, "bad layout")
        require(-1 <= positions.min() <= positions.max() < features, "bad layout")
