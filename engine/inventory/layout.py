"""Which plot each tree stands on, and how many trees per hectare it stands for."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...common.errors import InputError, listing
from ...common.inputs import PlotLayout
from ...common.units import HECTARE, factor
from ..tables.numbers import decimal_marks, parse
from ..tables.points import read_located
from ..tables.table import Table, find_name
from .footprints import footprints_of
from .tree_list import Labels, Trees, key

_ROUNDED_ID = re.compile(r"[0-9][.,][0-9]+[eE]\+[0-9]+")


@dataclass
class Joined:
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


def join(trees: Table, plot_field: str, settings: PlotLayout) -> Joined:
    ids = plot_ids(trees, plot_field)
    if not settings.plots:
        frame = pd.DataFrame({trees.find(plot_field) if plot_field else "plot": ids.names}, dtype=object)
        return Joined(Table(trees.name, frame), ids.codes)
    plots = read_located(settings.plots, settings.x_field, settings.y_field, settings.plots_crs)
    if not plot_field:
        raise InputError("To join the trees to PLOTS, give PLOT_FIELD.")
    if not (name := settings.plots_field or find_name(plot_field, plots.fields)):
        raise InputError(
            f"Name the plots' id in PLOTS_FIELD. “{plots.name}” has: {listing(plots.fields, 40)}."
        )
    theirs = plot_ids(plots, name)
    if (is_repeat := pd.Series(theirs.codes).duplicated().to_numpy()).any():
        raise plots.error(
            name, int(is_repeat.argmax()), "an earlier plot has the same id. Give each its own."
        )
    rows = {key(label): row for row, label in enumerate(theirs.names)}
    if strays := [label for label in ids.names if key(label) not in rows]:
        used = set(map(key, ids.names))
        raise InputError(
            f"These ids in “{trees.name}” match no plot of “{plots.name}”: {listing(strays, 30)}. Plots with no "
            f"trees: {listing((label for label in theirs.names if key(label) not in used), 30)}. Correct the ids."
        )
    return Joined(plots, np.array([rows[key(label)] for label in ids.names])[ids.codes])


def stems_per_hectare(trees: Trees, joined: Joined, settings: PlotLayout) -> np.ndarray:
    ways = ["plot_area", "plot_area_field", "expansion_field", "nested_radii"]
    if len(given := [way.upper() for way in ways if getattr(settings, way)]) > 1:
        raise InputError(f"{listing(given)} each give the plots' size. Keep one of them.")
    if settings.expansion_field:
        factors = trees.table.numbers(settings.expansion_field)
        stems = np.where(factors >= 0, factors, np.nan) / factor(settings.expansion_unit, "ha")
    else:
        stems = HECTARE / _areas(trees, joined, settings)
    if not settings.slope_field:
        return stems
    if not given:
        raise InputError("A polygon's area is already horizontal. Leave out SLOPE_FIELD.")
    slopes = _of_plot(trees, joined, settings.slope_field)
    angles = np.arctan(slopes / 100) if settings.slope_unit == "percent" else np.radians(slopes)
    for row in np.flatnonzero(np.abs(angles) > np.radians(70))[:1]:
        raise InputError(
            f"“{settings.slope_field}” is {slopes[row]:g} on the plot of {trees.table.row_name(row)} of "
            f"“{trees.table.name}”, which is steeper than 70°. If it is in percent, set SLOPE_UNIT."
        )
    return stems / np.cos(angles)


def _areas(trees: Trees, joined: Joined, settings: PlotLayout) -> np.ndarray:
    if settings.plot_area:
        return np.full(len(trees.dbh), settings.plot_area)
    if settings.plot_area_field:
        areas = _of_plot(trees, joined, settings.plot_area_field)
        if (areas[areas > 0] < 2).any():
            raise InputError(
                f"“{settings.plot_area_field}” has areas under 2 m². If they are hectares, convert them."
            )
        return np.where(areas > 0, areas, np.nan)
    if settings.nested_radii:
        return _nested_areas(trees, settings.nested_radii)
    if joined.plots.wkb is not None and np.isfinite(areas := footprints_of(joined.plots).areas).any():
        return areas[joined.of_tree]
    raise InputError(
        "The plots' size is unknown. Give PLOT_AREA, PLOT_AREA_FIELD, NESTED_RADII, EXPANSION_FIELD, or polygons as PLOTS."
    )


def _nested_areas(trees: Trees, pairs: dict[str, str]) -> np.ndarray:
    texts = [text for pair in pairs.items() for text in pair]
    if not all("." in decimal_marks(text) for text in texts) or min(parse(texts[1::2], ".")) <= 0:
        raise InputError(
            "NESTED_RADII pairs a least diameter in cm with a radius in m, such as 5=4; 20=12.62."
        )
    starts, radii = np.array(sorted(parse(texts, ".").reshape(-1, 2).tolist())).T
    circle = np.searchsorted(starts, trees.dbh + 1e-9, "right") - 1
    for row in trees.counted[circle[trees.counted] < 0][:1]:
        raise InputError(
            f"“{trees.table.name}”, {trees.table.row_name(row)}, is thinner than {starts[0]:g} cm, where "
            "NESTED_RADII starts. Add a smaller circle, or set MIN_DBH."
        )
    return np.pi * radii[circle] ** 2


def _of_plot(trees: Trees, joined: Joined, name: str) -> np.ndarray:
    """A field of the plots; or of the tree list, where it may be written on a plot's first row only."""
    if not find_name(name, trees.table.fields) and find_name(name, joined.plots.fields):
        return joined.plots.numbers(name)[joined.of_tree]
    values = pd.Series(trees.table.numbers(name))
    groups = values.groupby(joined.of_tree)
    return values.fillna(groups.transform("max").where(groups.transform("nunique") == 1)).to_numpy()
