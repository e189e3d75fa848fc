from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ...common.errors import InputError, listing
from ...common.inputs import Equations, LayerStyle, PlotLayout, TableOutput, TreeList
from ..inventory.amounts import tree_amounts
from ..inventory.heights import filled_heights
from ..inventory.layout import Joined, join, plot_ids, stems_per_hectare
from ..inventory.plausibility import check_sizes
from ..inventory.tree_list import NO_TREE, Trees, read_trees, rows_of_year
from ..runtime import feedback, staging
from ..runtime.job import job
from ..tables.points import read_located
from ..tables.writing import write_table

_MAX_BASAL_AREA = 250.0  # m²/ha, on the median plot


@job()
def allometry(
    tree_list: TreeList,
    layout: PlotLayout,
    equations: Equations,
    output: TableOutput,
    trees: TableOutput | None = None,
) -> dict[str, Any]:
    staging.claim(output.path, trees.path if trees else None)
    table = read_located(tree_list.input)
    table = table.take(rows_of_year(table, plot_ids(table, tree_list.plot_field).codes, tree_list))
    joined = join(table, tree_list.plot_field, layout)
    feedback.progress(0.3)
    listed = read_trees(table, tree_list)
    if tree_list.check_sizes:
        check_sizes(listed, tree_list)
    stems = stems_per_hectare(listed, joined, layout)
    heights = filled_heights(listed, joined.of_tree) if tree_list.height_field else listed.height
    amounts = tree_amounts(listed, heights, equations)
    per_tree = {
        "dbh_cm": listed.dbh,
        "height_m": heights,
        "height_fitted": np.isnan(listed.height) & ~np.isnan(heights),
        "stems_ha": stems,
        "basal_area_m2": np.pi * (listed.dbh / 200) ** 2,
        "volume_m3": amounts["volume"].values,
        "agb_kg": amounts["biomass"].values,
        "volume_equation": amounts["volume"].equations,
        "biomass_equation": amounts["biomass"].equations,
        "outside_range": amounts["volume"].is_outside | amounts["biomass"].is_outside,
        "left_out": listed.left_out,
    }
    per_plot = _per_plot(listed, joined, per_tree, layout.empty_plots)
    if (
        tree_list.check_sizes
        and (usual := pd.Series(per_plot["basal_area_m2_ha"]).median()) > _MAX_BASAL_AREA
    ):
        raise InputError(
            f"The usual plot would have a basal area of {usual:,.0f} m²/ha. Check the plots' area (in m²), PLOT_FIELD "
            "and DBH_UNIT. If they are right, switch off CHECK_SIZES."
        )
    feedback.progress(0.6)
    write_table(joined.plots.with_columns(per_plot, "_plot"), output)
    if trees:
        write_table(table.with_columns(per_tree, "_field"), trees)
    feedback.info(f"{len(listed.counted):,} trees on {len(np.unique(joined.of_tree)):,} plots.")
    return {
        "styles": {"output": LayerStyle(f"{table.name}: plots"), "trees": LayerStyle(f"{table.name}: trees")}
    }


def _per_plot(trees: Trees, joined: Joined, per_tree: dict[str, Any], are_visited: bool) -> dict[str, Any]:
    rows, plots = trees.counted, joined.plots
    stems = per_tree["stems_ha"] + 0 * trees.dbh
    if len(lacking := rows[np.isnan(stems[rows])]):
        feedback.warn(
            f"These rows of “{trees.table.name}” lack a diameter, or their plot's size or slope, so their plots are "
            f"left blank: {listing(map(trees.table.row_name, lacking[:200]))}. Fill them in, or delete them."
        )
    is_unlisted = np.bincount(joined.of_tree, trees.left_out != NO_TREE, len(plots)) == 0
    if is_unlisted.any():
        names = listing(map(plots.row_name, np.flatnonzero(is_unlisted)[:13]), 12).replace(
            " and 1 more", " …"
        )
        fate = (
            "count as empty"
            if are_visited
            else "are left blank; if they were visited and empty, set EMPTY_PLOTS"
        )
        feedback.warn(f"{is_unlisted.sum():,} plots of “{plots.name}” have no trees ({names}). They {fate}.")

    def total(values: np.ndarray) -> np.ndarray:
        sums = np.bincount(joined.of_tree[rows], values[rows], len(plots))
        return np.where(is_unlisted & (not are_visited), np.nan, sums)

    def amount(name: str) -> np.ndarray:
        is_computed = not len(rows) or not np.isnan(per_tree[name][rows]).all()
        return total(stems * per_tree[name]) * (1 if is_computed else np.nan)

    count, basal, section = total(stems), amount("basal_area_m2"), stems * per_tree["basal_area_m2"]
    with np.errstate(invalid="ignore"):
        return {
            "volume_m3_ha": amount("volume_m3"),
            "agb_t_ha": amount("agb_kg") / 1000,
            "basal_area_m2_ha": basal,
            "stems_ha": count,
            "mean_height_m": total(stems * per_tree["height_m"]) / count,
            "lorey_height_m": total(section * per_tree["height_m"]) / basal,
            "qmd_cm": 200 * np.sqrt(basal / count / np.pi),
            "tree_count": pd.array(total(np.ones(len(stems))), "Int64"),
            "outside_range": pd.array(total(per_tree["outside_range"]), "Int64"),
        }
