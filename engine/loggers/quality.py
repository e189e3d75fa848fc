"""Finds the readings that are not to be believed."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ...common.inputs import QualityControl
from .series import Series


class Flag(IntEnum):
    GOOD = 0
    IMPOSSIBLE = 1
    SPIKE = 2
    STUCK = 3
    JUMP = 4  # the first reading on a new level; unlike the others it is kept


REASONS = {Flag.IMPOSSIBLE: "impossible", Flag.SPIKE: "spike", Flag.STUCK: "stuck", Flag.JUMP: "jump"}


@dataclass
class Quality:
    """All are shaped like `Series.values`."""

    flags: np.ndarray
    offsets: np.ndarray  # the sum of the jumps up to each step
    cleaned: np.ndarray  # the readings less their offsets; NaN where there is none, or none to believe

    @property
    def is_rejected(self) -> np.ndarray:
        return (self.flags != Flag.GOOD) & (self.flags != Flag.JUMP)


def check_quality(series: Series, settings: QualityControl) -> Quality:
    return Quality(np.zeros(series.values.shape, np.uint8), np.zeros(series.values.shape), series.values)
