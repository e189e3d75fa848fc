"""A logger in the synthetic forest."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from ..tables.table import Table

_LONG_GAPS = (90, 30)  # hours
_SHORT_GAPS = 18  # how many, of 1 to 5 hours


def logger_table(days: int = 200, seed: int = 0, has_gaps: bool = True) -> Table:
    """Hourly. The stem grows with yesterday's soil moisture and, less, its warmth; wind and light play no part."""
    rng, hours = np.random.default_rng(seed), np.arange(days * 24)

    def red_noise(memory_hours: float) -> np.ndarray:
        """With variance 1."""
        decay = np.exp(-1 / memory_hours)
        return lfilter([np.sqrt(1 - decay**2)], [1, -decay], rng.normal(size=len(hours)))

    sun = np.maximum(-np.cos(2 * np.pi * hours / 24), 0) * (600 + 150 * red_noise(30).clip(-3, 3))
    air = 12 + 4 * red_noise(60) - 3 * np.cos(2 * np.pi * (hours - 3) / 24)
    soil = 28 + 5 * red_noise(90)
    rate = np.roll(0.0004 * (soil - 20) + 0.0002 * (air - 12), 24) + rng.normal(0, 0.0005, len(hours))
    columns = {
        "stem_mm": 300 + np.cumsum(rate),
        "air_c": air,
        "soil_moisture": soil,
        "light_w_m2": sun,
        "wind_m_s": np.exp(0.5 * red_noise(6)),
    }
    if has_gaps:
        for values in columns.values():
            starts = rng.choice(hours, len(_LONG_GAPS) + _SHORT_GAPS)
            for start, length in zip(starts, [*_LONG_GAPS, *rng.integers(1, 6, _SHORT_GAPS)]):
                values[start : start + length] = np.nan
    times = np.datetime64("2025-04-01T00", "ns") + hours * np.timedelta64(1, "h")
    return Table(
        "synthetic_sensors", pd.DataFrame({"time": times, **columns}).round(dict.fromkeys(columns, 4))
    )
