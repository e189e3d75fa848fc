"""Figures of merit."""

from __future__ import annotations

import numpy as np


def score(observed: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """Bias is predicted minus observed. R² is 1 − SSE/SST, not a squared correlation."""
    errors = predicted - observed
    mse = float(np.mean(errors**2))
    return {
        "r2": 1 - mse / float(observed.var()),
        "rmse": mse**0.5,
        "relative_rmse": 100 * mse**0.5 / abs(float(observed.mean()) or np.nan),
        "mae": float(np.abs(errors).mean()),
        "bias": float(errors.mean()),
    }
