"""What a LiDAR scan shows without any model: ground with no vegetation, or far less than any plot has."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..lidar.names import HEIGHT
from ..predictors.recipe import Predictor

COVER = "cover"
_TOPS = {"h_max", "h_mean", "h_p90", "h_p95", "h_p99"}  # each is 0 only if no return is above the cut-off
# Our own choices.
_MAX_CUT_OFF = 5.0  # metres: the height from which the FAO counts a tree
_MIN_COVER_SHARE, _MIN_COVER_GAP = 0.5, 10.0  # of the most open plot's cover, and in percentage points


def lidar_rows(predictors: Sequence[Predictor]) -> dict[str, int]:
    """Where our height metrics are, by name. They may have come through a raster or a table."""
    rows = {
        item.name: row
        for row, item in enumerate(predictors)
        if item.name in HEIGHT and not item.is_classes and max(_cut_offs(item)) <= _MAX_CUT_OFF
    }
    is_ours = any(predictors[row].kind == "lidar" for row in rows.values()) or _TOPS & set(rows)
    return rows if is_ours else {}


def _cut_offs(predictor: Predictor) -> tuple[float, ...]:
    recipe = predictor.recipe
    return (recipe["min_height"], recipe["cover_height"]) if predictor.kind == "lidar" else (0.0,)


def has_no_vegetation(values: np.ndarray, predictors: Sequence[Predictor]) -> np.ndarray:
    rows = lidar_rows(predictors)
    telling = [row for name, row in rows.items() if name == COVER or name in _TOPS or name.startswith("h_p")]
    if COVER in rows:
        return values[rows[COVER]] == 0
    return (values[telling] == 0).all(axis=0) if telling else np.zeros(values.shape[1], bool)


def is_far_more_open(cover: np.ndarray, plots_cover: np.ndarray) -> np.ndarray:
    """A clear-cut with a few seed trees has the heights of the mature stand, which a model takes it for."""
    lowest = plots_cover.min()
    return cover < min(_MIN_COVER_SHARE * lowest, lowest - _MIN_COVER_GAP)
