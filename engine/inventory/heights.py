"""Heights for trees of which only the diameter was measured, by Näslund's (1936) height curve."""

from __future__ import annotations

import numpy as np
from scipy.optimize import least_squares

from ...common.errors import InputError
from ..runtime import feedback
from .mensuration import BREAST_HEIGHT
from .tree_list import Trees

# All are our own choice.
_MIN_TREES, _MIN_OF_A_SPECIES, _MAX_TREES = 5, 20, 5000
_PRIOR_TREES = 3.0  # the curve counts as so many trees against a plot's own measured heights
_START_A, _START_B = 1.5, 0.17
_MIN_B = 0.09  # keeps the curve under 125 m


def _naslund(dbh: np.ndarray, a: float, b: float) -> np.ndarray:
    return BREAST_HEIGHT + (dbh / (a + b * dbh)) ** 2


def _fit_naslund(dbh: np.ndarray, height: np.ndarray) -> tuple[float, float]:
    step = len(dbh) // _MAX_TREES + 1
    dbh, height = dbh[::step], height[::step]
    a, b = least_squares(
        lambda terms: _naslund(dbh, *terms) - height, [_START_A, _START_B], bounds=([0, _MIN_B], np.inf)
    ).x
    return a, b


def filled_heights(trees: Trees, plots: np.ndarray) -> np.ndarray:
    """Näslund's curve, by species where there are enough heights, scaled to each plot's measured trees."""
    rows = trees.counted_with_dbh
    dbh, height, species = trees.dbh[rows], trees.height[rows], trees.species.codes[rows]
    is_missing, is_known = np.isnan(height), height > BREAST_HEIGHT
    if not is_missing.any():
        return trees.height
    if is_known.sum() < _MIN_TREES:
        raise InputError(
            f"“{trees.table.name}”, {trees.table.row_name(rows[is_missing.argmax()])}, has no height. A height curve "
            f"needs {_MIN_TREES} measured trees, and there are {is_known.sum()}. Fill in the heights, or leave out "
            "HEIGHT_FIELD and use equations of diameter alone."
        )
    curve = _naslund(dbh, *_fit_naslund(dbh[is_known], height[is_known]))
    for code in np.flatnonzero(np.bincount(species[is_known]) >= _MIN_OF_A_SPECIES):
        own = species == code
        curve[own] = _naslund(dbh[own], *_fit_naslund(dbh[own & is_known], height[own & is_known]))
    prior = _PRIOR_TREES * curve[is_known].mean()
    observed, expected = (
        np.bincount(plots[rows], np.where(is_known, values, 0)) + prior for values in (height, curve)
    )
    feedback.info(
        f"{is_missing.sum():,} heights come from a curve fitted to {is_known.sum():,} measured trees "
        f"(its RMSE is {np.sqrt(np.mean((curve - height)[is_known] ** 2)):.1f} m)."
    )
    filled = trees.height.copy()
    filled[rows[is_missing]] = (curve * (observed / expected)[plots[rows]])[is_missing]
    return filled
