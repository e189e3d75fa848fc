"""A stem's geometry, with diameters in centimetres and areas in square metres."""

from __future__ import annotations

import numpy as np

from ...common.units import factor

BREAST_HEIGHT = 1.3  # m
_DIAMETER_CM_PER_RADIUS_M = 2 * factor("m", "cm")


def basal_area(dbh: np.ndarray) -> np.ndarray:
    return np.pi * (dbh / _DIAMETER_CM_PER_RADIUS_M) ** 2


def diameter_of(area: np.ndarray) -> np.ndarray:
    return _DIAMETER_CM_PER_RADIUS_M * np.sqrt(area / np.pi)
