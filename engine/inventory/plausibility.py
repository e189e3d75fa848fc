"""Sizes that no tree has, and the slips that lead to them. The limits are our own choice."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ...common.errors import InputError
from ...common.field_inputs import TreeList
from .mensuration import BREAST_HEIGHT, basal_area
from .tree_list import Trees

# Diameters are in cm and heights in m. Slenderness is height over diameter; stands have 0.3 to 1.5.
_MIN_MEDIAN_DBH, _MAX_MEDIAN_DBH = 1.3, 130
_MIN_MEDIAN_SLENDERNESS, _MAX_MEDIAN_SLENDERNESS = 0.15, 1.9
_SAPLING_DBH = 4  # thinner trees' slenderness says little
_MIN_TREES_FOR_MEDIAN, _MIN_TREES_FOR_SWAP = 3, 8
_MAX_DBH, _MAX_HEIGHT = 900, 125
_MAX_SLENDERNESS, _HEIGHT_ALLOWANCE = 5, 5
_GIANT_DBH, _MIN_GIANT_SLENDERNESS = 150, 0.1
_SWAPPED_SPREAD_RATIO, _SWAPPED_SLENDERNESS = 1.1, 1.2
# The cylinder that bounds an equation's result
_USUAL_SLENDERNESS, _USUAL_MAX_HEIGHT = 0.7, 30
_SAPLING_VOLUME = 0.004  # m³; an allowance for saplings, whose cylinder is next to nothing
_VOLUME_MARGIN = 1.2
_DENSEST_WOOD = 1400.0  # kg/m³

_IN_METRES = "Are diameters in metres? Set DBH_UNIT."
_IN_MILLIMETRES = "Are diameters in millimetres? Set DBH_UNIT."
_SWAPPED = "Are the diameter and height columns swapped?"
_OVERRULE = "If the sizes are right, switch off CHECK_SIZES."


def check_sizes(trees: Trees, settings: TreeList) -> None:
    rows = trees.counted_with_dbh
    if not len(rows):
        return
    for is_odd, cause in _suspicions(trees.dbh[rows], trees.height[rows]):
        if is_odd.any():
            row = int(rows[is_odd.argmax()])
            raise trees.table.error(
                settings.dbh_field, row, f"{_sizes(trees, row)} is implausible. {cause} {_OVERRULE}"
            )


def _suspicions(dbh: np.ndarray, height: np.ndarray) -> Iterator[tuple[np.ndarray, str]]:
    """The trees that show each slip, and its likely cause. Slips of a whole column come first."""
    slenderness, median_dbh = height / dbh, np.median(dbh)
    is_paired = ~np.isnan(slenderness) & (dbh >= _SAPLING_DBH)
    median_slenderness = (
        np.median(slenderness[is_paired]) if is_paired.sum() >= _MIN_TREES_FOR_MEDIAN else np.nan
    )
    is_slender = is_paired & (slenderness >= median_slenderness)
    if median_dbh < _MIN_MEDIAN_DBH:
        yield dbh <= median_dbh, _IN_METRES
    if median_dbh > _MAX_MEDIAN_DBH or median_slenderness < _MIN_MEDIAN_SLENDERNESS:
        yield dbh >= median_dbh, _IN_MILLIMETRES
    if _look_swapped(dbh[is_paired], height[is_paired]):
        yield is_slender, _SWAPPED
    if median_slenderness > _MAX_MEDIAN_SLENDERNESS:
        yield (
            is_slender,
            f"Are heights in feet, or diameters in inches? Set HEIGHT_UNIT and DBH_UNIT. {_SWAPPED}",
        )
    yield height > _MAX_HEIGHT, "Is a decimal mark missing, or is the height not in metres? See HEIGHT_UNIT."
    yield height > _HEIGHT_ALLOWANCE + _MAX_SLENDERNESS * dbh, f"It is too slender. {_IN_METRES} {_SWAPPED}"
    is_too_stout = (dbh > _GIANT_DBH) & (slenderness < _MIN_GIANT_SLENDERNESS)
    yield (dbh > _MAX_DBH) | is_too_stout, f"Is a decimal mark missing? {_IN_MILLIMETRES}"


def _look_swapped(dbh: np.ndarray, height: np.ndarray) -> bool:
    """Thicker trees are stouter, and heights vary less than diameters; swapping reverses both."""
    if len(dbh) < _MIN_TREES_FOR_SWAP:
        return False
    is_thick = dbh >= np.quantile(dbh, 0.75)
    heights_vary_more = np.log(height).std() > _SWAPPED_SPREAD_RATIO * np.log(dbh).std()
    return bool(heights_vary_more and np.median((height / dbh)[is_thick]) > _SWAPPED_SLENDERNESS)


def _sizes(trees: Trees, row: int) -> str:
    tall = "" if np.isnan(trees.height[row]) else f" and {trees.height[row]:.4g} m tall"
    return f"a tree {trees.dbh[row]:.4g} cm thick{tall}"


def check_amounts(
    trees: Trees, rows: np.ndarray, amounts: np.ndarray, equation: str, is_biomass: bool
) -> None:
    """An equation's result must be more than nothing, and less than a solid cylinder."""
    dbh = trees.dbh[rows]
    # An equation of diameter alone describes a tree of usual height, and not a broken one.
    height = np.fmax(
        trees.height[rows], BREAST_HEIGHT + np.minimum(_USUAL_SLENDERNESS * dbh, _USUAL_MAX_HEIGHT)
    )
    cylinder = basal_area(dbh) * height + _SAPLING_VOLUME
    limit = cylinder * (_DENSEST_WOOD if is_biomass else _VOLUME_MARGIN)
    is_odd = ~((amounts >= 0) & (amounts <= limit))
    if is_odd.any():
        at = int(is_odd.argmax())
        unit = "kg" if is_biomass else "m³"
        problem = "more than a solid cylinder of wood" if amounts[at] > 0 else "which is impossible"
        raise InputError(
            f"“{trees.table.name}”, {trees.table.row_name(rows[at])}: for {_sizes(trees, rows[at])}, “{equation}” gives "
            f"{amounts[at]:.4g} {unit}, {problem}. Check the tree's sizes, or name another equation in a "
            f"SPECIES_TABLE. Your own must give {unit} from D in cm and H in m. If it fails only on saplings, raise MIN_DBH."
        )
