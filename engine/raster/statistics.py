"""A band's statistics, gathered tile by tile."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..runtime.kernels import summing_kernel

_RAMP_DEVIATIONS = 5  # above the mean, where a colour ramp ends at the latest; our own choice
_LANES = 256  # running extremes side by side, which vectorises where a single one does not


@dataclass(frozen=True)
class Statistics:
    """Of the cells that have a value."""

    count: int = 0
    total: float = 0.0
    squares: float = 0.0
    low: float = math.inf
    high: float = -math.inf

    @classmethod
    def of(cls, values: np.ndarray) -> Statistics:
        return cls(*_moments(values.reshape(-1)))

    def __add__(self, other: Statistics) -> Statistics:
        return Statistics(
            self.count + other.count,
            self.total + other.total,
            self.squares + other.squares,
            min(self.low, other.low),
            max(self.high, other.high),
        )

    @property
    def mean(self) -> float:
        return self.total / max(self.count, 1)

    @property
    def deviation(self) -> float:
        return math.sqrt(max(self.squares / max(self.count, 1) - self.mean**2, 0))

    @property
    def round_range(self) -> tuple[float, float]:
        """Round ends for a colour ramp, which a few extreme cells do not stretch."""
        low, high = self.low, min(self.high, self.mean + _RAMP_DEVIATIONS * self.deviation)
        step = 10 ** math.floor(math.log10((high - low) / 3 if high > low else 1))
        return math.floor(low / step) * step, (math.floor(high / step) + 1) * step


@summing_kernel
def _moments(values: np.ndarray) -> tuple[int, float, float, float, float]:
    count, total, squares = 0, 0.0, 0.0
    low, high = np.full(_LANES, np.inf, np.float32), np.full(_LANES, -np.inf, np.float32)
    for start in range(0, len(values), _LANES):
        run = values[start : start + _LANES]
        for cell in range(len(run)):  # without branches, so that it vectorises
            value = run[cell]
            low[cell] = value if value < low[cell] else low[cell]
            high[cell] = value if value > high[cell] else high[cell]
            count += value == value
            known = np.float64(value) if value == value else 0.0
            total += known
            squares += known * known
    for lane in range(_LANES):  # spelt out, since array methods are slow to compile
        low[0], high[0] = min(low[0], low[lane]), max(high[0], high[lane])
    return count, total, squares, float(low[0]), float(high[0])
