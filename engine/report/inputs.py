"""Inputs and settings in words, as rows for a report. Files are named without their folders."""

from __future__ import annotations

from pathlib import Path

from ...common.inputs import MapArea, Plots, TableInput
from .. import geo
from ..field.plots import Dropped
from ..field.table import Table
from .document import Report


def describe_table(source: TableInput, table: Table) -> tuple[str, str]:
    crs = f", {geo.crs_name(table.crs)}" if table.crs and table.wkb is not None else ""
    file = Path(source.origin or source.path).name
    return "Plots", f"{file if Path(file).stem == table.name else table.name}; {len(table):,} rows{crs}"


def describe_plots(plots: Plots, table: Table) -> list[tuple[str, str]]:
    radius = f"from “{plots.radius_field}”" if plots.radius_field else plots.radius and f"{plots.radius:g} m"
    rows = [
        describe_table(plots.plots, table),
        ("Plot radius", radius),
        ("Inward buffer", plots.inward_buffer and f"{plots.inward_buffer:g} m"),
        ("Smallest stand", plots.min_area and f"{plots.min_area:g} ha"),
        ("Least observed share", f"{plots.min_observed:g}%"),
    ]
    return [(label, text) for label, text in rows if text]


def describe_area(area: MapArea) -> list[tuple[str, str]]:
    layers = {
        "Area of interest": area.area,
        "Forest polygons": area.mask_polygons,
        "Forest raster": area.mask_raster,
    }
    rows = [(label, layer.name or Path(layer.path).name) for label, layer in layers.items() if layer]
    if area.mask_classes:
        rows.append(("Forest classes", ", ".join(area.mask_classes)))
    if area.extent:
        rows.append(("Extent", ", ".join(f"{value:.8g}" for value in area.extent.bounds)))
    return rows


def add_dropped(report: Report, dropped: Dropped) -> None:
    if dropped.by_reason():
        report.heading("Rows left out")
        report.table(["Reason", "Rows", "Which"], dropped.by_reason(200))
