"""What a channel measures, from its name and unit or, failing those, from how it behaves."""

from __future__ import annotations

import re
from enum import Enum

import numpy as np


class Kind(Enum):
    OTHER = "other"
    AIR_TEMPERATURE = "air temperature"
    VPD = "vapour pressure deficit"
    SUNLIGHT = "sunlight"  # short-wave radiation or PAR, which is nil at night
    RAIN = "precipitation"
    DIRECTION = "direction"
    STEM = "stem size"


_NAMES = {
    Kind.DIRECTION: r"(?:wd|w(?:ind)?[_ .]?dir(?:ection)?|风向)(?:[^a-z].*)?",
    Kind.SUNLIGHT: r"rg|sw_in|solar.*|light.*",
    Kind.AIR_TEMPERATURE: r"tair|ta|air.*",
    Kind.VPD: r"vpd.*",
    Kind.RAIN: r"rain.*|precip.*",
    Kind.STEM: r"stem.*|.*_um|radius",
}


def kind_of(name: str, unit: str, values: np.ndarray, step: int) -> Kind:
    """`values` are shaped (step, station), and `step` is in seconds."""
    return next((kind for kind, pattern in _NAMES.items() if re.fullmatch(pattern, name, re.I)), Kind.OTHER)
