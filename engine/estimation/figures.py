"""From sums over ground to the figures that foresters report."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .zones import AMOUNT, FOREST, GROUND, OBSERVED


def figures_of(sums: np.ndarray, per_hectares: float) -> pd.DataFrame:
    """For sums shaped (zone, sum), of a map whose values are per so many hectares."""
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = sums[:, AMOUNT] / sums[:, OBSERVED]
        unobserved = (100 * (1 - sums[:, OBSERVED] / sums[:, FOREST])).round(6)
        return pd.DataFrame(
            {
                "area_ha": sums[:, GROUND],
                "forest_ha": sums[:, FOREST],
                "unobserved_pct": np.abs(unobserved),  # rounding can give -0
                "mean": mean,
                "total_mapped": sums[:, AMOUNT] / per_hectares,
                "total_expanded": np.where(sums[:, FOREST] > 0, mean * sums[:, FOREST] / per_hectares, 0),
            }
        )


def pooled(sums: np.ndarray, per_hectares: float, usual_mean: float = np.nan) -> pd.DataFrame:
    """One row for several zones. Each is expanded by its own mean, or if it has none by theirs, or the usual."""
    row = figures_of(sums.sum(axis=0, keepdims=True), per_hectares)
    own = figures_of(sums, per_hectares)
    fill = row["mean"].fillna(usual_mean).item()
    return row.assign(
        total_expanded=own.total_expanded.fillna(fill * own.forest_ha / per_hectares).sum(skipna=False)
    )
