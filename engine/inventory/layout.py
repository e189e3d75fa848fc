"""Which plot each tree stands on, and how many trees per hectare it stands for."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...common.errors import InputError, listing
from ...common.field_choices import MIN_PLOT_AREA
from ...common.field_inputs import PlotLayout
from ...common.units import HECTARE, factor
from ..tables.missing import positive_or_nan
from ..tables.numbers import decimal_marks, parse
from ..tables.points import read_located
from ..tables.table import Table, find_name
from .field_names import factor_by_name
from .footprints import footprints_of
from .labels import Labels, label_key
from .tree_list import DBH_TOLERANCE, Trees

_MAX_SLOPE = 70  # degrees; our own choice
_ROUNDED_ID = re.compile(r"[0-9][.,][0-9]+[eE]\+[0-9]+")


@dataclass
class TreePlots:
    plots: Table
    of_tree: np.ndarray  # each tree's row in the plots


def plot_ids(table: Table, name: str) -> Labels:
    if not name:
        return Labels(["1"], np.zeros(len(table), np.int64))
    ids = Labels.of(table.labels(name))
    for code, label in enumerate(ids.names):
        if not label or _ROUNDED_ID.fullmatch(label):
            problem = "there is no plot id. Fill it in on every row, also under merged cells."
            rounded = f"a spreadsheet has rounded the id to {label}. Export the ids again, as text."
            raise table.error(name, int(np.argmax(ids.codes == code)), rounded if label else problem)
    return ids


def join_plots(trees: Table, plot_field: str, settings: PlotLayout) -> TreePlots:
    ids = plot_ids(trees, plot_field)
    if not settings.plots:
        frame = pd.DataFrame({trees.find(plot_field) if plot_field else "plot": ids.names}, dtype=object)
        return TreePlots(Table(trees.name, frame), ids.codes)
    plots = read_located(settings.plots, settings.x_field, settings.y_field, settings.plots_crs)
    if not plot_field:
        raise InputError("To join the trees to PLOTS, give PLOT_FIELD.")
    if not (name := settings.plots_field or find_name(plot_field, plots.fields)):
        raise InputError(
            f"Name the plots' id in PLOTS_FIELD. “{plots.name}” has: {listing(plots.fields, 40)}."
        )
    plot_labels = plot_ids(plots, name)
    if (is_repeat := pd.Series(plot_labels.codes).duplicated().to_numpy()).any():
        raise plots.error(
            name, int(is_repeat.argmax()), "an earlier plot has the same id. Give each its own."
        )
    rows = {label_key(label): row for row, label in enumerate(plot_labels.names)}
    if unmatched := [label for label in ids.names if label_key(label) not in rows]:
        used = set(map(label_key, ids.names))
        raise InputError(
            f"These ids in “{trees.name}” match no plot of “{plots.name}”: {listing(unmatched, 30)}. Plots with no "
            f"trees: {listing((label for label in plot_labels.names if label_key(label) not in used), 30)}. Correct the ids."
        )
    return TreePlots(plots, np.array([rows[label_key(label)] for label in ids.names])[ids.codes])


def stems_per_hectare(trees: Trees, tree_plots: TreePlots, settings: PlotLayout) -> np.ndarray:
    ways = ["plot_area", "plot_area_field", "expansion_field", "nested_radii"]
    if len(given := [way.upper() for way in ways if getattr(settings, way)]) > 1:
        raise InputError(f"{listing(given)} each give the plots' size. Keep one of them.")
    if settings.expansion_field:
        factors = trees.table.numbers(settings.expansion_field)
        stems = np.where(factors >= 0, factors, np.nan) / factor(settings.expansion_unit, "ha")
    else:
        stems = HECTARE / _areas(trees, tree_plots, settings)
    if not settings.slope_field:
        return stems
    if not given:
        raise InputError("A polygon's area is already horizontal. Leave out SLOPE_FIELD.")
    slopes = _of_plot(trees, tree_plots, settings.slope_field)
    unit = settings.slope_unit
    angles = np.arctan(slopes / 100) if unit == "percent" else np.radians(slopes * factor(unit, "degrees"))
    if (is_too_steep := np.abs(angles) > np.radians(_MAX_SLOPE)).any():
        row = is_too_steep.argmax()
        raise InputError(
            f"“{settings.slope_field}” is {slopes[row]:g} on the plot of {trees.table.row_name(row)} of "
            f"“{trees.table.name}”, which is steeper than {_MAX_SLOPE}°. If it is in percent, set SLOPE_UNIT."
        )
    return stems / np.cos(angles)


def _areas(trees: Trees, tree_plots: TreePlots, settings: PlotLayout) -> np.ndarray:
    if settings.plot_area:
        return np.full(len(trees.dbh), settings.plot_area)
    if settings.plot_area_field:
        areas = _of_plot(trees, tree_plots, settings.plot_area_field) * factor_by_name(
            settings.plot_area_field, "m2"
        )
        if (areas[areas > 0] < MIN_PLOT_AREA).any():
            raise InputError(
                f"“{settings.plot_area_field}” has areas under {MIN_PLOT_AREA} m². "
                "If they are hectares or acres, end the field's name with _ha or _acres."
            )
        return positive_or_nan(areas)
    if settings.nested_radii:
        return _nested_areas(trees, settings.nested_radii)
    if tree_plots.plots.wkb is not None and np.isfinite(areas := footprints_of(tree_plots.plots).areas).any():
        return areas[tree_plots.of_tree]
    raise InputError(
        "The plots' size is unknown. Give PLOT_AREA, PLOT_AREA_FIELD, NESTED_RADII, EXPANSION_FIELD, or polygons as PLOTS."
    )


def _nested_areas(trees: Trees, pairs: dict[str, str]) -> np.ndarray:
    texts = [text for pair in pairs.items() for text in pair]
    if not all("." in decimal_marks(text) for text in texts) or min(parse(texts[1::2], ".")) <= 0:
        raise InputError(
            "NESTED_RADII pairs a minimum diameter in cm with a radius in m, such as 5=4; 20=12.62."
        )
    starts, radii = np.array(sorted(parse(texts, ".").reshape(-1, 2).tolist())).T
    circle = np.searchsorted(starts, trees.dbh + DBH_TOLERANCE, "right") - 1
    if len(too_thin := trees.counted[circle[trees.counted] < 0]):
        raise InputError(
            f"“{trees.table.name}”, {trees.table.row_name(too_thin[0])}, is thinner than {starts[0]:g} cm, where "
            "NESTED_RADII starts. Add a smaller circle, or set MIN_DBH."
        )
    return np.pi * radii[circle] ** 2


def _of_plot(trees: Trees, tree_plots: TreePlots, name: str) -> np.ndarray:
    """A field of the plots; or of the tree list, where it may be written on a plot's first row only."""
    if not find_name(name, trees.table.fields) and find_name(name, tree_plots.plots.fields):
        return tree_plots.plots.numbers(name)[tree_plots.of_tree]
    values = pd.Series(trees.table.numbers(name))
    groups = values.groupby(tree_plots.of_tree)
    return values.fillna(groups.transform("max").where(groups.transform("nunique") == 1)).to_numpy()
