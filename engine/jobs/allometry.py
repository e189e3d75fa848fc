from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ...common.errors import InputError, listing
from ...common.field_inputs import Equations, PlotLayout, TreeList
from ...common.inputs import TableOutput
from ...common.style import LayerStyle
from ...common.units import factor
from ..inventory.amounts import tree_amounts
from ..inventory.census import one_visit
from ..inventory.heights import filled_heights
from ..inventory.layout import TreePlots, join_plots, plot_ids, stems_per_hectare
from ..inventory.mensuration import basal_area, diameter_of
from ..inventory.plausibility import check_sizes
from ..inventory.tree_list import NO_TREE, Trees, read_trees
from ..inventory.tree_units import with_units
from ..runtime import feedback, staging
from ..runtime.job import job
from ..tables.points import read_located
from ..tables.writing import write_table

_MAX_BASAL_AREA = 250.0  # m²/ha, on the median plot; our own choice
_MAX_NAMED_PLOTS = 12


@job()
def allometry(
    tree_list: TreeList,
    layout: PlotLayout,
    equations: Equations,
    output: TableOutput,
    trees: TableOutput | None = None,
) -> dict[str, Any]:
    """Adds up a tree list's volume, biomass and basal area for each plot."""
    staging.claim(output.path, trees.path if trees else None)
    table = read_located(tree_list.input)
    tree_list, layout = with_units(table, tree_list, layout)
    table = one_visit(table, plot_ids(table, tree_list.plot_field).codes, tree_list, layout)
    tree_plots = join_plots(table, tree_list.plot_field, layout)
    feedback.progress(0.3)
    listed = read_trees(table, tree_list, tree_plots.of_tree)
    if tree_list.check_sizes:
        check_sizes(listed, tree_list)
    stems = stems_per_hectare(listed, tree_plots, layout)
    heights = filled_heights(listed, tree_plots.of_tree) if tree_list.height_field else listed.height
    amounts = tree_amounts(listed, heights, equations)
    per_tree = {
        "dbh_cm": listed.dbh,
        "height_m": heights,
        "height_fitted": np.isnan(listed.height) & ~np.isnan(heights),
        "stems_ha": stems,
        "basal_area_m2": basal_area(listed.dbh),
        "volume_m3": amounts["volume"].values,
        "agb_kg": amounts["biomass"].values,
        "volume_equation": amounts["volume"].equations,
        "biomass_equation": amounts["biomass"].equations,
        "outside_range": amounts["volume"].is_outside | amounts["biomass"].is_outside,
        "left_out": listed.left_out,
    }
    per_plot = _per_plot(listed, tree_plots, per_tree, layout.empty_plots)
    if tree_list.check_sizes:
        _check_basal_areas(per_plot["basal_area_m2_ha"])
    feedback.progress(0.6)
    write_table(tree_plots.plots.with_columns(per_plot, "_plot"), output)
    if trees:
        write_table(table.with_columns(per_tree, "_field"), trees)
    feedback.info(f"{len(listed.counted):,} trees on {len(np.unique(tree_plots.of_tree)):,} plots.")
    return {
        "styles": {"output": LayerStyle(f"{table.name}: plots"), "trees": LayerStyle(f"{table.name}: trees")}
    }


def _check_basal_areas(basal_areas: np.ndarray) -> None:
    if (median := pd.Series(basal_areas).median()) > _MAX_BASAL_AREA:
        raise InputError(
            f"The usual plot would have a basal area of {median:,.0f} m²/ha. Check the plots' area (in m²), PLOT_FIELD "
            "and DBH_UNIT. If they are right, switch off CHECK_SIZES."
        )


def _per_plot(
    trees: Trees, tree_plots: TreePlots, per_tree: dict[str, Any], are_visited: bool
) -> dict[str, Any]:
    rows, plots = trees.counted, tree_plots.plots
    stems = np.where(np.isnan(trees.dbh), np.nan, per_tree["stems_ha"])
    if len(lacking := rows[np.isnan(stems[rows])]):
        feedback.warn(
            f"These rows of “{trees.table.name}” lack a diameter, or their plot's size or slope, so their plots are "
            f"left blank: {listing(map(trees.table.row_name, lacking[:200]))}. Fill them in, or delete them."
        )
    is_unlisted = np.bincount(tree_plots.of_tree, trees.left_out != NO_TREE, len(plots)) == 0
    if is_unlisted.any():
        unlisted = np.flatnonzero(is_unlisted)
        names = ", ".join(map(plots.row_name, unlisted[:_MAX_NAMED_PLOTS]))
        if len(unlisted) > _MAX_NAMED_PLOTS:
            names += " …"
        outcome = (
            "count as empty"
            if are_visited
            else "are left blank; if they were visited and empty, set EMPTY_PLOTS"
        )
        feedback.warn(
            f"{is_unlisted.sum():,} plots of “{plots.name}” have no trees ({names}). They {outcome}."
        )

    def total(values: np.ndarray) -> np.ndarray:
        sums = np.bincount(tree_plots.of_tree[rows], values[rows], len(plots))
        return sums.astype(float) if are_visited else np.where(is_unlisted, np.nan, sums)

    def amount(name: str) -> np.ndarray:
        if len(rows) and np.isnan(per_tree[name][rows]).all():
            return np.full(len(plots), np.nan)  # with no equation, even an empty plot gets no 0
        return total(stems * per_tree[name])

    count, basal = total(stems), amount("basal_area_m2")
    with np.errstate(invalid="ignore"):
        return {
            "volume_m3_ha": amount("volume_m3"),
            "agb_t_ha": amount("agb_kg") / factor("t", "kg"),
            "basal_area_m2_ha": basal,
            "stems_ha": count,
            "mean_height_m": total(stems * per_tree["height_m"]) / count,
            "lorey_height_m": total(stems * per_tree["basal_area_m2"] * per_tree["height_m"]) / basal,
            "qmd_cm": diameter_of(basal / count),
            "tree_count": pd.array(total(np.ones(len(stems))), "Int64"),
            "outside_range": pd.array(total(per_tree["outside_range"]), "Int64"),
        }
