"""A logger in the synthetic forest."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from ..tables.table import Table


def sensor_table(days: int = 200, seed: int = 0, has_gaps: bool = True) -> Table:
    """Hourly. The stem grows with yesterday's soil moisture and, less, its warmth; wind and light play no part."""
    rng, hours = np.random.default_rng(seed), np.arange(days * 24)

    def weather(memory: float) -> np.ndarray:
        keep = np.exp(-1 / memory)
        return lfilter([np.sqrt(1 - keep**2)], [1, -keep], rng.normal(size=len(hours)))

    sun = np.maximum(-np.cos(2 * np.pi * hours / 24), 0) * (600 + 150 * weather(30).clip(-3, 3))
    air = 12 + 4 * weather(60) - 3 * np.cos(2 * np.pi * (hours - 3) / 24)
    soil = 28 + 5 * weather(90)
    rate = np.roll(0.0004 * (soil - 20) + 0.0002 * (air - 12), 24) + rng.normal(0, 0.0005, len(hours))
    columns = {
        "stem_mm": 300 + np.cumsum(rate),
        "air_c": air,
        "soil_moisture": soil,
        "light_w_m2": sun,
        "wind_m_s": np.exp(0.5 * weather(6)),
    }
    for values in columns.values() if has_gaps else []:
        for start, length in zip(rng.choice(hours, 20), [90, 30, *rng.integers(1, 6, 18)]):
            values[start : start + length] = np.nan
    times = np.datetime64("2025-04-01T00", "ns") + hours * np.timedelta64(1, "h")
    return Table(
        "synthetic_sensors", pd.DataFrame({"time": times, **columns}).round(dict.fromkeys(columns, 4))
    )
