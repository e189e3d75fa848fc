"""A stem whose growth and water deficit are known."""

import numpy as np
import pandas as pd


def stem_record(first, last, season=(121, 220), step="h", seed=0):
    """In µm. It grows by 20 in each night of the season, which is in days of the year, and shrinks by day.

    So a whole season's growth is 2,000, of which 5% is reached on its 5th day and 95% on its 95th.
    """
    times = pd.date_range(first, last, freq="h", inclusive="left")
    hours, days = times.hour.to_numpy(), times.day_of_year.to_numpy()
    is_season = (days - season[0]) % 365 <= (season[1] - season[0]) % 365
    grown = np.cumsum(5.0 * (is_season & (hours >= 1) & (hours <= 4)))
    dryness = np.random.default_rng(seed).uniform(40, 120, len(times) // 24 + 1).repeat(24)[: len(times)]
    deficit = (dryness * np.sin(np.pi * (hours - 6).clip(0) / 18) ** 2).round(3)
    frame = pd.DataFrame({"time": times, "size": 5000 + grown - deficit, "grown": grown, "deficit": deficit})
    return frame.set_index("time").asfreq(step).reset_index()
