"""What a LiDAR scan shows without any model: ground with no vegetation, or with less than any plot has.

A half-felled cell has the heights of the mature stand, which a model of closed stands takes it for.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..lidar.names import CANOPY, CANOPY_HEIGHT, HEIGHT, PEAKS
from ..predictors.recipe import Predictor

_COVER = "cover"
_TOPS = {"h_max", "h_mean", "h_p90", "h_p95", "h_p99"}  # each is 0 only if no return is above the cut-off
_PER_AREA = [CANOPY_HEIGHT, *PEAKS]  # these fall in step with cover when part of a cell is felled
_MAX_CUT_OFF = 5.0  # metres: the height from which the FAO counts a tree


def has_no_vegetation(values: np.ndarray, predictors: Sequence[Predictor]) -> np.ndarray:
    rows = _metric_rows(predictors)
    if _COVER in rows:
        return values[rows[_COVER]] == 0
    heights = [row for name, row in rows.items() if name in (*_TOPS, *CANOPY) or name.startswith("h_p")]
    return (values[heights] == 0).all(axis=0) if heights else np.zeros(values.shape[1], bool)


def lowest_cover(values: np.ndarray, predictors: Sequence[Predictor]) -> float:
    """0 where there is no such predictor."""
    row = _metric_rows(predictors).get(_COVER)
    return 0.0 if row is None else max(float(values[row].min()), 0.0)


def at_cover(
    values: np.ndarray, predictors: Sequence[Predictor], min_cover: float
) -> tuple[np.ndarray, np.ndarray | float]:
    """The values as if no case were more open than that; and the share of each that is so well covered."""
    rows = _metric_rows(predictors)
    row = rows.get(_COVER)
    if row is None or not min_cover:
        return values, 1.0
    closed = values.copy()
    closed[row] = np.maximum(values[row], min_cover)
    shares = values[row].clip(0) / closed[row]
    closed[[rows[name] for name in _PER_AREA if name in rows]] /= np.where(shares > 0, shares, 1)
    return closed, shares


def _metric_rows(predictors: Sequence[Predictor]) -> dict[str, int]:
    """Where our height and canopy metrics are, by name. They may have come through a raster or a table."""
    rows = {
        item.name: row
        for row, item in enumerate(predictors)
        if item.name in (*HEIGHT, *CANOPY) and not item.is_classes and _cut_off(item) <= _MAX_CUT_OFF
    }
    is_ours = any(predictors[row].kind == "lidar" for row in rows.values()) or _TOPS & set(rows)
    return rows if is_ours else {}


def _cut_off(predictor: Predictor) -> float:
    if predictor.kind != "lidar":
        return 0.0
    return predictor.recipe["cover_height" if predictor.name in (_COVER, *CANOPY) else "min_height"]
