"""One channel's readings, and the measures of them that several tests use."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ....common.units import DAY

MIN_READINGS = 10  # with fewer, nothing is known of how a channel moves
USUAL_QUANTILE = 0.9  # of the changes from step to step; our own choice


class Record:
    def __init__(self, values: np.ndarray, step: int) -> None:
        self.values = values  # by step, with gaps
        self.step = step  # seconds
        self.period = max(round(DAY / step), 1)  # steps in a day
        self.steps = np.flatnonzero(~np.isnan(values))
        self.readings = values[self.steps]
        self.changes = np.diff(self.readings)  # from each reading to the next, also across gaps

    @cached_property
    def moves(self) -> np.ndarray:
        """The sizes of the changes that are not nil, in order; those across gaps only if there are few others."""
        sizes = np.abs(self.changes)
        is_move = sizes > 1e-12 * np.abs(self.readings[1:])  # more than a mean's rounding error
        is_direct = is_move & (np.diff(self.steps) == 1)
        return np.sort(sizes[is_direct if 2 * is_direct.sum() > is_move.sum() else is_move])

    def move(self, quantile: float) -> float:
        return float(self.moves[int(quantile * (len(self.moves) - 1))])

    @property
    def usual_change(self) -> float:
        return self.move(USUAL_QUANTILE)

    @cached_property
    def peak(self) -> float:
        """The highest reading, but for a few that may be faults."""
        return float(np.quantile(self.readings, 0.998))

    @cached_property
    def spread(self) -> float:
        """The range of the middle 98% of the readings."""
        return float(np.ptp(np.quantile(self.readings, [0.01, 0.99])))

    @property
    def is_testable(self) -> bool:
        return len(self.readings) >= MIN_READINGS and len(self.moves) >= MIN_READINGS // 2

    def at(self, steps: np.ndarray) -> np.ndarray:
        """NaN outside the record."""
        is_inside = (steps >= 0) & (steps < len(self.values))
        return np.where(is_inside, self.values.take(steps, mode="clip"), np.nan)


def row_quantiles(rows: np.ndarray, *quantiles: float) -> list[np.ndarray]:
    """Of each row's numbers, and NaN if it has none. `np.nanquantile` takes a call for each row."""
    ordered, counts = np.sort(rows, axis=1), (~np.isnan(rows)).sum(axis=1)
    return [
        ordered[np.arange(len(rows)), np.round(share * (counts - 1)).astype(np.int64)] for share in quantiles
    ]
