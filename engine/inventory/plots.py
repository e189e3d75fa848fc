"""The plots: their table, the ground that each covers, and which were left out."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np

from ...common.errors import InputError, listing
from ...common.inputs import PlotsInput
from ...common.units import HECTARE
from ..runtime import feedback
from ..tables.missing import positive_or_nan
from ..tables.points import read_located
from ..tables.table import Table
from .field_names import factor_by_name
from .footprints import Footprints, footprints_of

MAX_PLOTS = 100_000
AREA_FIELD = "fs_area_m2"  # as `extract` writes it
_MAX_RADIUS = 1000.0  # metres
_AREA_TOLERANCE = 0.002  # keeps a stand drawn at exactly the minimum, whose area on the ground is a hair less


class Plots:
    """Every array has a value for each row of the table, whether or not it is left out."""

    def __init__(self, table: Table, footprints: Footprints | None = None, area_field: str = "") -> None:
        """`area_field` has hectares unless its name says otherwise. They count in place of the footprints' own areas."""
        self.table, self.footprints = table, footprints or Footprints.unknown(len(table))
        self.areas = self.footprints.areas  # m²; NaN where unknown
        if area_field:
            self.areas = positive_or_nan(
                table.numbers(area_field) * factor_by_name(area_field, "ha") * HECTARE
            )
        self.reasons = np.full(len(table), "", dtype=object)  # why each is left out; empty if it is kept

    @classmethod
    def read(cls, settings: PlotsInput, area_field: str = "") -> Plots:
        """Plots that must have a place."""
        table = read_located(settings.plots, settings.x_field, settings.y_field, settings.plots_crs)
        if table.wkb is None:
            raise InputError(
                f"“{table.name}” has no geometry. Name its coordinate fields in X_FIELD and Y_FIELD, and their "
                f"CRS in PLOTS_CRS. It has: {listing(table.fields, 40)}."
            )
        check_plot_count(table)
        footprints = footprints_of(table, _radii(table, settings))
        plots = cls(table, footprints, area_field)
        plots.leave_out(np.isnan(footprints.centres).any(axis=1), "no coordinates")
        if settings.radius_field:
            plots.leave_out(np.isnan(footprints.areas), f"no radius in “{settings.radius_field}”")
        is_small = footprints.areas < settings.min_area * HECTARE * (1 - _AREA_TOLERANCE)
        plots.leave_out(is_small, f"smaller than {settings.min_area:g} ha")
        if buffer := settings.inward_buffer:
            plots.leave_out(footprints.shrink(buffer), f"nothing remains inside a buffer of {buffer:g} m")
        return plots

    @classmethod
    def of_table(cls, table: Table, area_field: str = "") -> Plots:
        """Plots that may have no place. Areas come from the field, or else from `extract` or the polygons."""
        has_places = table.wkb is not None and table.crs and any(table.wkb)
        plots = cls(table, footprints_of(table) if has_places else None, area_field)
        if not area_field and AREA_FIELD in table.fields:
            plots.areas = positive_or_nan(table.numbers(AREA_FIELD))
        return plots

    def leave_out(self, rows: Any, reason: str) -> None:
        """A row keeps the first reason that it was given."""
        is_chosen = np.zeros(len(self.reasons), bool)
        is_chosen[rows] = True
        self.reasons[is_chosen & (self.reasons == "")] = reason

    @property
    def kept(self) -> np.ndarray:
        return np.flatnonzero(self.reasons == "")

    def left_out(self, max_names: int = 12) -> list[tuple[str, int, str]]:
        """Each reason, how many plots it cost, and which."""
        counts = Counter(filter(None, self.reasons))
        return [
            (
                reason,
                count,
                listing(map(self.table.row_name, np.flatnonzero(self.reasons == reason)), max_names),
            )
            for reason, count in counts.items()
        ]

    def left_out_lines(self) -> list[str]:
        return [f"{count:,} left out, {reason}: {rows}." for reason, count, rows in self.left_out()]

    def log_left_out(self) -> None:
        for line in self.left_out_lines():
            feedback.send("warning", line)  # not `warn`: reports have a table for these

    def left_out_table(self) -> Table:
        rows = np.flatnonzero(self.reasons != "")
        return self.table.typed().take(rows).with_columns({"reason": self.reasons[rows]}, "_plot")


def check_plot_count(table: Table) -> None:
    if len(table) > MAX_PLOTS:
        raise InputError(
            f"“{table.name}” has {len(table):,} rows; the limit is {MAX_PLOTS:,} plots. Take a sample."
        )


def design_weights(table: Table, field: str, rows: np.ndarray) -> np.ndarray:
    weights = table.numbers(field)[rows]
    if len(faulty := rows[~(weights > 0)]):
        raise table.error(field, faulty[0], "a weight must be a number above 0.")
    return weights


def _radii(table: Table, settings: PlotsInput) -> np.ndarray:
    radii = np.full(len(table), settings.radius or np.nan)
    if settings.radius_field:
        own = table.numbers(settings.radius_field) * factor_by_name(settings.radius_field, "m")
        if (own > _MAX_RADIUS).any():
            row = int(np.argmax(own > _MAX_RADIUS))
            raise table.error(settings.radius_field, row, f"{own[row]:g} is not a plot's radius in metres.")
        radii = np.where(own > 0, own, radii)
    return radii
