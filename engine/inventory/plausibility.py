"""Sizes that no tree has, and the slips that lead to them."""

from __future__ import annotations

import numpy as np

from ...common.errors import InputError
from ...common.inputs import TreeList
from .tree_list import Trees

_DENSEST_WOOD = 1400.0  # kg/m³
_OVERRULE = "If the sizes are right, switch off CHECK_SIZES."


def check_sizes(trees: Trees, settings: TreeList) -> None:
    rows = trees.counted[~np.isnan(trees.dbh[trees.counted])]
    if not len(rows):
        return
    dbh, height = trees.dbh[rows], trees.height[rows]
    slenderness = height / dbh  # metres per centimetre; stands have 0.3 to 1.5
    is_paired = ~np.isnan(slenderness) & (dbh >= 4)
    usual = np.median(slenderness[is_paired]) if is_paired.sum() >= 3 else np.nan
    in_metres, in_millimetres = (
        "Are diameters in metres? Set DBH_UNIT.",
        "Are diameters in millimetres? Set DBH_UNIT.",
    )
    swapped = "Are the diameter and height columns swapped?"
    suspicions = [
        ((dbh <= np.median(dbh)) & (np.median(dbh) < 1.3), in_metres),
        ((dbh >= np.median(dbh)) & (np.median(dbh) > 130 or usual < 0.15), in_millimetres),
        (is_paired & (slenderness >= usual) & _look_swapped(dbh[is_paired], height[is_paired]), swapped),
        (
            is_paired & (slenderness >= usual) & (usual > 1.9),
            f"Are heights in feet, or diameters in inches? Set HEIGHT_UNIT and DBH_UNIT. {swapped}",
        ),
        (height > 125, "Is a decimal mark missing, or is the height not in metres? See HEIGHT_UNIT."),
        (height > 5 + 5 * dbh, f"It is too slender. {in_metres} {swapped}"),
        ((dbh > 900) | ((dbh > 150) & (slenderness < 0.1)), f"Is a decimal mark missing? {in_millimetres}"),
    ]
    for is_odd, cause in suspicions:
        if is_odd.any():
            row = int(rows[is_odd.argmax()])
            raise trees.table.error(
                settings.dbh_field, row, f"{_sizes(trees, row)} is implausible. {cause} {_OVERRULE}"
            )


def _look_swapped(dbh: np.ndarray, height: np.ndarray) -> bool:
    """Thicker trees are stouter, and heights vary less than diameters; swapping reverses both."""
    if len(dbh) < 8:
        return False
    is_thick = dbh >= np.quantile(dbh, 0.75)
    return bool(np.log(height).std() > 1.1 * np.log(dbh).std() and np.median((height / dbh)[is_thick]) > 1.2)


def _sizes(trees: Trees, row: int) -> str:
    tall = "" if np.isnan(trees.height[row]) else f" and {trees.height[row]:.4g} m tall"
    return f"a tree {trees.dbh[row]:.4g} cm thick{tall}"


def check_amounts(
    trees: Trees, rows: np.ndarray, amounts: np.ndarray, equation: str, is_biomass: bool
) -> None:
    """An equation's result must be more than nothing, and less than a solid cylinder."""
    dbh = trees.dbh[rows]
    # An equation of diameter alone describes a tree of usual height, and not a broken one.
    height = np.fmax(trees.height[rows], 1.3 + np.minimum(0.7 * dbh, 30))
    cylinder = (np.pi * (dbh / 200) ** 2 * height + 0.004) * (_DENSEST_WOOD if is_biomass else 1.2)
    is_odd = ~((amounts >= 0) & (amounts <= cylinder))
    if is_odd.any():
        at = int(is_odd.argmax())
        unit = "kg" if is_biomass else "m³"
        problem = "more than a solid cylinder of wood" if amounts[at] > 0 else "which is impossible"
        raise InputError(
            f"“{trees.table.name}”, {trees.table.row_name(rows[at])}: for {_sizes(trees, rows[at])}, “{equation}” gives "
            f"{amounts[at]:.4g} {unit}, {problem}. Look for a misprint in it: it must give {unit} from D in cm and "
            "H in m. If it fails only on saplings, raise MIN_DBH."
        )
