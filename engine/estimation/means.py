"""The columns that errors add to a table of stands or groups."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .estimator import Correction
from .map_errors import Spread

MODEL_BASED, REGRESSION, EBLUP = "model-based", "regression", "EBLUP"  # the values of `estimator`


class Means:
    """The best estimates for some rows, with their errors as far as they are known."""

    def __init__(self, mapped: np.ndarray) -> None:
        self.mapped, self._estimates = mapped, mapped.copy()
        self._errors, self._margins = np.full((2, len(mapped)), np.nan)
        self.estimators = np.full(len(mapped), "", object)

    def set_model_based(self, spread: Spread) -> None:
        self._errors, self._margins = spread
        self.estimators[np.isfinite(self._errors)] = MODEL_BASED

    def correct(self, corrections: dict[int, Correction], estimator: str) -> None:
        for row, correction in corrections.items():
            if np.isfinite(self.mapped[row]):
                self._estimates[row], self.estimators[row] = self.mapped[row] + correction.shift, estimator
                self._errors[row], self._margins[row] = correction.variance**0.5, correction.margin

    def frame(self, index: pd.Index, floor: float) -> pd.DataFrame:
        columns = {
            "mean_estimate": np.maximum(self._estimates, floor),
            "mean_se": self._errors,
            "mean_lower": np.maximum(self._estimates - self._margins, floor),
            "mean_upper": np.maximum(self._estimates + self._margins, floor),
            "estimator": self.estimators,
        }
        return pd.DataFrame(columns, index=index)
