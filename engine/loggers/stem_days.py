"""A stem's days: minimum, maximum, amplitude, growth and water deficit."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ...common.units import DAY, HOUR
from .series import as_times
from .zero_growth import SHORT_GAP, ZeroGrowth

# Both are our own choice.
MIN_DAY_SHARE = 0.75  # of a day's readings
MAX_STEP = 6 * HOUR  # at which a day still shows its extremes

FEW_READINGS = "too few readings"
UNSETTLED = "the first true maximum is not yet known"
UNPLACED = "growth may have happened in the gap before"
AFTER_GAP = "after a gap: the deficit may be larger"
_EXTREMES = ["minimum", "maximum", "amplitude", "hour_of_minimum", "hour_of_maximum"]
_DEFICITS = ["twd_min", "twd_mean", "twd_max"]


def stem_days(parts: ZeroGrowth, step: int, days: np.ndarray) -> pd.DataFrame:
    """A row for each of the `days`, which count from 1970."""
    stem = parts.stem
    clock = stem.seconds % DAY
    # The longest stretch without readings that each reading borders on, within its day.
    before = np.minimum(np.append(np.inf, stem.missed[1:]), clock // step * step)
    after = np.minimum(np.append(stem.missed[1:], np.inf), (DAY - 1 - clock) // step * step)
    readings = pd.DataFrame(
        {
            "size": stem.sizes,
            "rise": parts.rises,
            "twd": parts.deficit,
            "hole": np.maximum(before, after),
            "unsettled": ~parts.is_settled | (stem.is_restart & (stem.missed > 0)),
            "unplaced": parts.is_unplaced,
            "after_gap": parts.after_gaps(SHORT_GAP),
        }
    )
    by_day = readings.groupby((stem.seconds // DAY).astype(np.int64))
    low, mean, high = by_day.min(), by_day[["size", "twd"]].mean(), by_day.max()
    counts = by_day.size()
    table = pd.DataFrame(
        {
            "readings": counts,
            "minimum": low["size"],
            "mean": mean["size"],
            "maximum": high["size"],
            "amplitude": high["size"] - low["size"],
            "hour_of_minimum": clock[by_day["size"].idxmin()] / HOUR,
            "hour_of_maximum": clock[by_day["size"].idxmax()] / HOUR,
            "growth": by_day.rise.sum(),
            "twd_min": low.twd,
            "twd_mean": mean.twd,
            "twd_max": high.twd,
        }
    )
    is_sparse = (counts < MIN_DAY_SHARE * DAY / step) | (high.hole > SHORT_GAP)
    table.loc[is_sparse, table.columns[1:]] = np.nan
    table.loc[high.unsettled, ["growth", *_DEFICITS]] = np.nan
    table.loc[high.unplaced | (step > DAY), "growth"] = np.nan
    if step > MAX_STEP:
        table[[*_EXTREMES, "twd_min", "twd_max"]] = np.nan
    table["note"] = np.select(
        [is_sparse, high.unsettled, high.unplaced, np.full(len(table), step > MAX_STEP), high.after_gap],
        [FEW_READINGS, UNSETTLED, UNPLACED, "readings too far apart for a day's course", AFTER_GAP],
        "",
    )
    table = table.reindex(days).fillna({"readings": 0, "note": FEW_READINGS}).astype({"readings": np.int64})
    table.insert(0, "date", as_times(days * DAY))
    return table.reset_index(drop=True)
