"""Points as we hold them: 16 bytes each on disk, and flags that say what they are."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

XY_TICKS, Z_TICKS = 2000, 10_000  # to a metre: whole numbers make results independent of files' offsets
# As the file says. `IGNORED` is noise, wires and the like, and `NOT_CANOPY` a class that the user did not choose.
FIRST, WITHHELD, SYNTHETIC, GIVEN_GROUND, BUILT, IGNORED, UNCLASSIFIED, NOT_CANOPY = (
    1 << bit for bit in range(8)
)
WATER = 1 << 8
# As we find.
DUPLICATE, GROUND, OUTLIER, HAS_HEIGHT = (1 << bit for bit in range(9, 13))
UNUSED = WITHHELD | IGNORED | DUPLICATE
RECORD = np.dtype(
    [("x", "u2"), ("y", "u2"), ("z", "i4"), ("height", "i4"), ("intensity", "u2"), ("flags", "u2")]
)


@dataclass
class Points:
    """`x` and `y` are in metres on the ground."""

    x: np.ndarray
    y: np.ndarray
    records: np.ndarray

    def __len__(self) -> int:
        return len(self.x)

    @cached_property
    def bounds(self) -> tuple[float, float, float, float]:
        return self.x.min(), self.y.min(), self.x.max(), self.y.max()

    def take(self, chosen: np.ndarray) -> Points:
        """By numbers or by a mask. A mask that takes all gives these points, not a copy."""
        if chosen.dtype == bool and chosen.all():
            return self
        at = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Points(self.x[at], self.y[at], self.records.take(at))

    def has(self, flags: int) -> np.ndarray:
        return self.records["flags"] & flags != 0

    def metres(self, name: str) -> np.ndarray:
        return self.records[name] / Z_TICKS
