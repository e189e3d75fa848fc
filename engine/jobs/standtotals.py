from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ...common.inputs import Design, MapArea, RasterInput, TableInput, TableOutput
from ...common.status import GROUND_BANDS
from ...common.style import LayerStyle
from ..estimation.design import check_design
from ..estimation.errors import errors_of
from ..estimation.figures import Figures, figures_of
from ..estimation.forest import GROUND, OBSERVED, UNLIKE, ForestMap
from ..estimation.overlaps import without_overlaps
from ..estimation.zones import sums_of_forest, sums_of_stands
from ..geo.polygon_array import PolygonArray
from ..inventory.quantity import MEAN, OTHER, Quantity, quantity_of_map
from ..raster.area import common_bounds
from ..raster.cover import Cover
from ..raster.polygons import Polygons
from ..raster.reader import BandInfo, Raster
from ..report.totals import write_totals_report
from ..runtime import feedback, staging
from ..runtime.job import job
from ..tables.missing import without_nodata
from ..tables.points import read_located
from ..tables.reading import read_table
from ..tables.table import Table
from ..tables.writing import write_table

_NOT_ESTIMATES = ("lower", "upper", "applicable", "variance", *GROUND_BANDS)  # of the bands that we write
_MAX_UNLIKE_IN_SURVEY = 0.01  # of a stand whose total is still compared; our own choice


@job()
def standtotals(
    input: RasterInput,
    mask: MapArea,
    design: Design,
    output: TableOutput,
    unit: str,
    surveyed_per_area: bool,
    band: str = "",
    stands: TableInput | None = None,
    group_field: str = "",
    surveyed_field: str = "",
    summary: TableOutput | None = None,
    report: str | None = None,
) -> dict[str, Any]:
    """Adds up a map for each stand and group, with a sampling error where the design allows."""
    staging.claim(output.path, summary.path if summary else None, report)
    check_design(design, group_field)
    raster = Raster(input)
    target = _target(raster, raster.band(band), unit)
    if surveyed_field and not target.total_label:
        raise InputError(f"{target.name} has no total to compare with a survey. Leave SURVEYED_FIELD empty.")
    forest = ForestMap(raster, raster.band(band), Cover.of(mask))
    if not (stands or forest.has_mask):
        raise InputError(
            "Totals count forest only. Give STANDS or MASK_RASTER, or a map that was made with a mask."
        )
    table = read_table(stands) if stands else Table("the forest", pd.DataFrame(index=[1]))
    groups = table.labels(group_field) if group_field else None
    surveyed = without_nodata(table.numbers(surveyed_field)) if surveyed_field else None
    polygons = Polygons(table, raster.grid.crs) if stands else None
    figures = _figures(forest, polygons, table.name, groups, target)
    columns, overview, whole = figures.stands, figures.overview, figures.overview.iloc[-1]
    result = {"total": whole.total_expanded, "total_mapped": whole.total_mapped, "unlike_ha": whole.unlike_ha}
    notes: list[str] = []
    if design.plots:
        errors = errors_of(read_located(design.plots), design, forest, polygons, groups, figures, target)
        columns[list(errors.stands)], overview[list(errors.overview)] = errors.stands, errors.overview
        result, notes = result | errors.total, errors.notes
    if surveyed is not None:
        _compare(columns, surveyed * (columns.forest_ha / target.hectares) if surveyed_per_area else surveyed)
    write_table(table.with_columns({name: columns[name].to_numpy() for name in columns}, "_stand"), output)
    if summary:
        write_table(Table("summary", overview), summary)
    if report:
        write_totals_report(report, target, table.name, group_field, figures, design.design, notes)
    return {
        "total_unit": target.total_label,
        **{name: None if np.isnan(value) else float(value) for name, value in result.items()},
        "styles": {
            "output": LayerStyle(f"{'Totals' if target.total_label else 'Means'} of {target.name}"),
            "summary": LayerStyle("Summary of totals"),
        },
    }


def _target(raster: Raster, band: BandInfo, unit: str) -> Quantity:
    if band.name in _NOT_ESTIMATES and band is not raster.bands[0]:
        raise InputError(
            f"Band “{band.name}” of “{raster.name}” is no estimate, and its sum means nothing. Choose another "
            "BAND. For a total's interval, set DESIGN and PLOTS."
        )
    quantity = quantity_of_map(raster, band, unit)
    if quantity.kind == MEAN:
        feedback.info(f"{quantity.name} is a mean, so it has means by stand and no total.")
    elif not quantity.total_label:
        remedy = f"A total needs the unit per area that “{raster.name}” is in, such as m³/ha. Set UNIT."
        if unit != OTHER and not Quantity.of_band(raster, band):
            raise InputError(f"{remedy} For means alone, choose “Another quantity”.")
        feedback.warn(f"There are only means. {remedy}")
    return quantity


def _figures(
    forest: ForestMap, polygons: Polygons | None, name: str, groups: np.ndarray | None, target: Quantity
) -> Figures:
    sums, counted = _sums(forest, polygons, name)
    figures = figures_of(sums, counted, groups, target.hectares if target.total_label else np.nan)
    if (counted != sums).any():
        figures.stands["overlap_ha"] = overlaps = sums[:, GROUND] - counted[:, GROUND]
        feedback.info(f"{overlaps.sum():,.2f} ha lie in more than one polygon, and are counted once.")
    if unlike := counted[:, UNLIKE].sum():
        feedback.warn(
            f"{unlike:,.2f} ha are unlike every plot. Their stock is unknown, and no mean or total includes it."
        )
    for reason in figures.reasons:
        feedback.warn(reason)
    return figures


def _sums(forest: ForestMap, polygons: Polygons | None, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Each polygon's sums; and those of the part of it that counts towards the total."""
    if polygons:
        grid = forest.grid
        common_bounds(
            [(forest.raster.name, grid.bounds, grid.crs), (name, polygons.bounds, grid.crs)], grid.crs
        )
        with feedback.step(0, 0.3, "Looking for overlaps"):
            remains = without_overlaps(polygons.array)
        with feedback.step(0.3, 0.9, "Adding up"):
            both = sums_of_stands(forest, polygons.array.joined(PolygonArray.of(list(remains.values()))))
        sums = both[: len(polygons.array)]
        counted = sums.copy()
        counted[list(remains)] = both[len(sums) :]
    else:
        sums = counted = sums_of_forest(forest)
    if not sums[:, [OBSERVED, UNLIKE]].any():
        raise InputError(
            f"“{forest.raster.name}” has no value in {name}. Check the map, the mask and its classes."
        )
    return sums, counted


def _compare(columns: pd.DataFrame, surveyed: Any) -> None:
    """A survey covers a stand's unlike ground too, and the map's total does not."""
    is_comparable = columns.unlike_ha <= _MAX_UNLIKE_IN_SURVEY * columns.forest_ha
    columns["surveyed_total"] = surveyed
    columns["difference"] = (columns.total_expanded - columns.surveyed_total).where(is_comparable)
