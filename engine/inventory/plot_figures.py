"""Adds trees up to plots."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ...common.errors import listing
from ...common.units import factor
from ..runtime import feedback
from ..tables.missing import FIELD_SHEET_CODES, is_code
from .amounts import Amounts
from .layout import TreePlots
from .mensuration import basal_area, diameter_of
from .tree_list import NO_TREE, Trees

_DOMINANT_STEMS = 100  # the thickest per hectare (Assmann 1970)
_MAX_NAMED_PLOTS, _MAX_NAMED_ROWS = 12, 200


@dataclass
class Tally:
    """The trees that count, and what each stands for."""

    trees: Trees
    tree_plots: TreePlots
    stems: np.ndarray  # per hectare; NaN for a tree without a diameter
    are_visited: bool  # whether a plot without trees is empty, and not unknown

    @cached_property
    def rows(self) -> np.ndarray:
        return self.trees.counted

    @cached_property
    def plots(self) -> np.ndarray:
        """Of each of `rows`."""
        return self.tree_plots.of_tree[self.rows]

    @cached_property
    def is_unlisted(self) -> np.ndarray:
        has_tree = self.trees.left_out != NO_TREE
        return np.bincount(self.tree_plots.of_tree, has_tree, len(self.tree_plots.plots)) == 0

    def total(self, values: np.ndarray) -> np.ndarray:
        sums = np.bincount(self.plots, values[self.rows], len(self.is_unlisted)).astype(float)
        return sums if self.are_visited else np.where(self.is_unlisted, np.nan, sums)

    def per_hectare(self, values: np.ndarray) -> np.ndarray:
        if len(self.rows) and np.isnan(values[self.rows]).all():
            return np.full(len(self.is_unlisted), np.nan)  # with no equation, even an empty plot gets no 0
        return self.total(self.stems * values)

    def warn_of_gaps(self) -> None:
        table, plots = self.trees.table, self.tree_plots.plots
        if len(lacking := self.rows[np.isnan(self.stems[self.rows])]):
            feedback.warn(
                f"These rows of “{table.name}” lack a diameter, or their plot's size or slope, so their "
                f"{len(np.unique(self.tree_plots.of_tree[lacking])):,} plots are left blank: "
                f"{listing(map(table.row_name, lacking[:_MAX_NAMED_ROWS]))}. Fill them in, or leave out trees without a "
                "diameter with SKIP_UNMEASURED."
            )
        if len(unlisted := np.flatnonzero(self.is_unlisted)):
            names = ", ".join(map(plots.row_name, unlisted[:_MAX_NAMED_PLOTS]))
            if len(unlisted) > _MAX_NAMED_PLOTS:
                names += " …"
            outcome = (
                "count as empty"
                if self.are_visited
                else "are left blank; if they were visited and empty, set EMPTY_PLOTS"
            )
            feedback.warn(
                f"{len(unlisted):,} plots of “{plots.name}” have no trees ({names}). They {outcome}."
            )


def plot_figures(tally: Tally, heights: np.ndarray, amounts: dict[str, Amounts]) -> dict[str, Any]:
    dbh, stems = tally.trees.dbh, tally.stems
    basal_areas = basal_area(dbh)
    count, basal = tally.total(stems), tally.per_hectare(basal_areas)
    is_outside = amounts["volume"].is_outside | amounts["biomass"].is_outside
    with np.errstate(invalid="ignore"):
        return {
            "volume_m3_ha": tally.per_hectare(amounts["volume"].values),
            "agb_t_ha": tally.per_hectare(amounts["biomass"].values) / factor("t", "kg"),
            "basal_area_m2_ha": basal,
            "stems_ha": count,
            "mean_height_m": tally.total(stems * heights) / count,
            "lorey_height_m": tally.total(stems * basal_areas * heights) / basal,
            "qmd_cm": diameter_of(basal / count),
            "tree_count": pd.array(tally.total(np.ones(len(stems))), "Int64"),
            "outside_range": pd.array(tally.total(is_outside), "Int64"),
            "dominant_height_m": np.where(np.isnan(count), np.nan, _dominant_heights(tally, heights)),
            "mean_dbh_cm": tally.total(stems * dbh) / count,
        }


def _dominant_heights(tally: Tally, heights: np.ndarray) -> np.ndarray:
    """Trees of one diameter share what is left of the hundred, so that their order in the list does not matter."""
    order = np.lexsort((-tally.trees.dbh[tally.rows], tally.plots))
    rows, plots = tally.rows[order], tally.plots[order]
    stems = np.nan_to_num(tally.stems[rows])
    starts_class = (np.diff(plots, prepend=-1) != 0) | (np.diff(tally.trees.dbh[rows], prepend=-1) != 0)
    classes = np.cumsum(starts_class) - 1
    in_class = pd.Series(np.bincount(classes, stems), dtype=float)
    thicker = in_class.groupby(plots[starts_class]).cumsum() - in_class
    weights = stems * ((_DOMINANT_STEMS - thicker) / in_class).clip(0, 1).fillna(0).to_numpy()[classes]
    size = len(tally.is_unlisted)
    return np.bincount(plots, weights * heights[rows], size) / np.bincount(plots, weights, size)


def equations_by_plot(tally: Tally, amounts: Amounts) -> np.ndarray:
    """Their ids in alphabetical order, joined by a semicolon and a space."""
    joined = np.full(len(tally.is_unlisted), "", object)
    codes = amounts.equations.codes[tally.rows]
    for id, code in sorted((id, code) for code, id in enumerate(amounts.equations.categories) if id):
        plots = np.unique(tally.plots[codes == code])
        joined[plots] = np.where(joined[plots] == "", id, joined[plots] + f"; {id}")
    return joined


def own_sums(tally: Tally, field: str, blank_is_zero: bool) -> np.ndarray:
    """Per hectare, of a value that the list has for each tree."""
    table = tally.trees.table
    values = table.numbers(field)
    is_blank = np.isnan(values) | is_code(values, *FIELD_SHEET_CODES)
    if len(blank := tally.rows[is_blank[tally.rows]]) and not blank_is_zero:
        feedback.warn(
            f"{len(blank):,} trees have no “{field}”, the first in {table.row_name(blank[0])}, so their plots have no "
            "sum of it. If a blank means none, switch on BLANK_IS_ZERO."
        )
    return tally.per_hectare(np.where(is_blank, 0 if blank_is_zero else np.nan, values))
