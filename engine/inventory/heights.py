"""Heights for trees of which only the diameter was measured."""

from __future__ import annotations

import numpy as np
from scipy.optimize import least_squares

from ...common.errors import InputError
from ..runtime import feedback
from .tree_list import Trees

_BREAST = 1.3
_MIN_TREES, _MIN_OF_A_SPECIES, _MAX_TREES = 5, 20, 5000
_PULL = 3.0  # in trees: how far a plot's few heights are trusted over the curve


def _naslund(terms: np.ndarray, dbh: np.ndarray) -> np.ndarray:
    return _BREAST + (dbh / (terms[0] + terms[1] * dbh)) ** 2


def _fit(dbh: np.ndarray, height: np.ndarray) -> np.ndarray:
    step = len(dbh) // _MAX_TREES + 1
    dbh, height = dbh[::step], height[::step]
    return least_squares(
        lambda terms: _naslund(terms, dbh) - height, [1.5, 0.17], bounds=([0, 0.09], np.inf)
    ).x


def filled_heights(trees: Trees, plots: np.ndarray) -> np.ndarray:
    """Näslund's curve, by species where there are enough heights, scaled to each plot's measured trees."""
    rows = trees.counted[~np.isnan(trees.dbh[trees.counted])]
    dbh, height, species = trees.dbh[rows], trees.height[rows], trees.species.codes[rows]
    is_missing, is_known = np.isnan(height), height > _BREAST
    if not is_missing.any():
        return trees.height
    if is_known.sum() < _MIN_TREES:
        raise InputError(
            f"“{trees.table.name}”, {trees.table.row_name(rows[is_missing.argmax()])}, has no height. A height curve "
            f"needs {_MIN_TREES} measured trees, and there are {is_known.sum()}. Fill in the heights, or leave out "
            "HEIGHT_FIELD and use equations of diameter alone."
        )
    curve = _naslund(_fit(dbh[is_known], height[is_known]), dbh)
    for code in np.flatnonzero(np.bincount(species[is_known]) >= _MIN_OF_A_SPECIES):
        own = species == code
        curve[own] = _naslund(_fit(dbh[own & is_known], height[own & is_known]), dbh[own])
    prior = _PULL * curve[is_known].mean()
    seen, expected = (
        np.bincount(plots[rows], np.where(is_known, values, 0)) + prior for values in (height, curve)
    )
    feedback.info(
        f"{is_missing.sum():,} heights come from a curve fitted to {is_known.sum():,} measured trees "
        f"(its RMSE is {np.sqrt(np.mean((curve - height)[is_known] ** 2)):.1f} m)."
    )
    filled = trees.height.copy()
    filled[rows[is_missing]] = (curve * (seen / expected)[plots[rows]])[is_missing]
    return filled
