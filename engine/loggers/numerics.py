"""What the logger models share."""

from __future__ import annotations

import numpy as np

TINY = 1e-30  # added to a divisor that is 0 for a channel that never changes


def time_of_day(steps: int, period: int) -> np.ndarray:
    """As a sine and a cosine, shaped (step, 2), so that midnight is no break."""
    angles = 2 * np.pi * np.arange(steps) / period
    return np.column_stack([np.sin(angles), np.cos(angles)])
