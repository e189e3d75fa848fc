"""Whether a cloud's Z is a height above the ground or an elevation. The thresholds are our own."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .points import Z_TICKS

_SURELY_ELEVATION = 60 * Z_TICKS  # a file's lowest point
_SURELY_TREES = 5 * Z_TICKS  # a file's highest point
_WOODED = 2 * Z_TICKS  # between a bucket's lowest and highest points
_AT_ZERO = 0.3 * Z_TICKS  # a bucket's lowest point
_MIN_SHARE_AT_ZERO = 0.9  # of the buckets
_MIN_SHARE_LEVEL = 0.4  # of the low points


def by_bucket(runs: np.ndarray) -> pd.DataFrame:
    totals = {"count": "sum", "z_min": "min", "z_max": "max", "low": "sum", "level": "sum"}
    return pd.DataFrame(runs).groupby(["row", "col"]).agg(totals)


def is_level(buckets: pd.DataFrame) -> bool:
    """Whether the ground lies at zero. Open water at sea level says nothing, so it is judged under trees."""
    spans = buckets["z_max"] - buckets["z_min"]  # negative where no point is used
    judged = buckets[spans > _WOODED] if (spans > _WOODED).any() else buckets[spans >= 0]
    reaches_zero = judged["count"][judged["z_min"] <= _AT_ZERO].sum()
    return bool(
        reaches_zero > _MIN_SHARE_AT_ZERO * judged["count"].sum()
        and judged["level"].sum() > _MIN_SHARE_LEVEL * judged["low"].sum()
    )


def is_telling(buckets: pd.DataFrame) -> bool:
    """Whether a file shows by itself which kind it is."""
    lowest, highest = buckets["z_min"].min(), buckets["z_max"].max()
    return bool(_SURELY_ELEVATION < lowest <= highest or (is_level(buckets) and highest > _SURELY_TREES))
