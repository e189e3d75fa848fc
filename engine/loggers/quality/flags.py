"""The verdicts of quality control."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np


class Flag(IntEnum):
    GOOD = 0
    IMPOSSIBLE = 1
    SPIKE = 2
    STUCK = 3
    JUMP = 4  # the first reading on a new level; unlike the others it is kept
    DEAD = 5
    ERRATIC = 6
    FAULT_CODE = 7  # the logger's own, which the reader has already made a gap


REASONS: dict[Flag, str] = {flag: flag.name.lower().replace("_", " ") for flag in Flag if flag != Flag.GOOD}


@dataclass
class Quality:
    """The arrays are shaped like `Series.values`."""

    flags: np.ndarray
    offsets: np.ndarray  # the sum of the jumps up to each step
    cleaned: np.ndarray  # the readings less their offsets; NaN where there is none, or none to believe
    checked: list[int] = field(default_factory=list)  # columns
    limits: dict[int, tuple[float, float]] = field(default_factory=dict)  # of possible values, by column
    jump_limits: dict[int, float] = field(default_factory=dict)  # by column, for stems

    @property
    def is_rejected(self) -> np.ndarray:
        return (self.flags != Flag.GOOD) & (self.flags != Flag.JUMP)
