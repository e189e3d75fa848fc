from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ...common.inputs import Design, LayerStyle, MapArea, RasterInput, TableInput, TableOutput
from ..estimation.design import SamplePlots, check_design
from ..estimation.figures import figures_of, pooled
from ..estimation.zones import GROUND, OBSERVED, ForestMap, without_overlaps
from ..inventory.quantity import MEAN, OTHER, Quantity, quantity_of_map
from ..raster.area import Area, common_bounds
from ..raster.polygons import Polygons
from ..raster.reader import Raster
from ..report.totals import write_totals_report
from ..runtime import feedback, staging
from ..runtime.job import job
from ..tables.missing import without_nodata
from ..tables.reading import read_table
from ..tables.table import Table
from ..tables.writing import write_table

ALL = "(all)"


@job()
def standtotals(
    input: RasterInput,
    mask: MapArea,
    design: Design,
    output: TableOutput,
    unit: str,
    surveyed_per_area: bool,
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
    target, forest = _target(raster, unit), ForestMap(raster, Area(mask, raster.grid.crs))
    if not (stands or forest.has_mask):
        raise InputError(
            "Totals count forest only. Give STANDS or MASK_RASTER, or a map that was made with a mask."
        )
    table = read_table(stands) if stands else Table("the forest", pd.DataFrame(index=[1]))
    groups = table.labels(group_field) if group_field else np.full(len(table), "")
    surveyed = without_nodata(table.numbers(surveyed_field)) if surveyed_field else None
    polygons = Polygons(table, raster.grid.crs) if stands else None
    sums, counted = _sums(forest, polygons, table.name)
    columns = figures_of(sums, target.hectares)
    if (counted != sums).any():
        columns["overlap_ha"] = sums[:, GROUND] - counted[:, GROUND]
        feedback.info(
            f"{columns.overlap_ha.sum():,.2f} ha lie in more than one polygon, and are counted once."
        )
    whole = pooled(counted, target.hectares)
    labels = sorted(set(groups)) if group_field else []
    parts = [pooled(counted[groups == label], target.hectares, whole["mean"].item()) for label in labels]
    if parts:  # so that the groups add up
        whole["total_expanded"] = sum(part.total_expanded.item() for part in parts)
    overview = pd.concat([*parts, whole], ignore_index=True)
    overview.insert(0, "group", [*labels, ALL])
    result = {"total": whole.total_expanded.item(), "total_mapped": whole.total_mapped.item()}
    plots = SamplePlots(design.plots, forest, polygons) if design.plots else None
    if plots and polygons:
        columns["in_training"] = np.isin(np.arange(len(table)), plots.stands)
    if plots and design.design != "unknown":
        plots.check_quantity(target, Quantity.of_band(raster, raster.bands[0]))
        correction = plots.correction(design, groups, dict(zip(labels, overview.forest_ha)))
        size = whole.forest_ha.item() / target.hectares
        estimate, margin = result["total"] + size * correction.shift, size * correction.margin
        assisted = {"estimate": estimate, "standard_error": size * correction.variance**0.5}
        assisted |= {"lower": estimate - margin, "upper": estimate + margin}
        overview = overview.join(pd.DataFrame(assisted, index=overview.index[-1:]))
        result |= assisted
    if surveyed is not None:
        if surveyed_per_area:
            surveyed = surveyed * (columns.forest_ha / target.hectares)
        columns["surveyed_total"] = surveyed
        columns["difference"] = columns.total_expanded - columns.surveyed_total
    write_table(table.with_columns({name: columns[name].to_numpy() for name in columns}, "_stand"), output)
    if summary:
        write_table(Table("summary", overview), summary)
    if report:
        write_totals_report(report, target, table.name, group_field, overview, columns, design.design)
    return {
        "total_unit": target.unit_label.partition("/")[0],
        **result,
        "styles": {
            "output": LayerStyle(f"Totals of {target.name}"),
            "summary": LayerStyle("Summary of totals"),
        },
    }


def _target(raster: Raster, unit: str) -> Quantity:
    quantity = quantity_of_map(raster, raster.bands[0], unit)
    if quantity.kind == MEAN:
        raise InputError(
            f"“{raster.name}” holds {quantity.name}, which is a mean and has no total. For its mean by stand, use "
            "QGIS's Zonal statistics."
        )
    if quantity.unit == OTHER:
        raise InputError(
            f"A total needs the unit per area that “{raster.name}” is in, such as m³/ha. Set UNIT."
        )
    return quantity


def _sums(forest: ForestMap, polygons: Polygons | None, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Each polygon's sums; and those of the part of it that counts towards the total."""
    if polygons:
        grid = forest.grid
        common_bounds(
            [(forest.raster.name, grid.bounds, grid.crs), (name, polygons.bounds, grid.crs)], grid.crs
        )
        with feedback.step(0, 0.3, "Looking for overlaps"):
            remains = without_overlaps(polygons)
        with feedback.step(0.3, 0.9, "Adding up"):
            both = forest.within([*polygons.geometries, *remains.values()])
        sums = both[: len(polygons.geometries)]
        counted = sums.copy()
        counted[list(remains)] = both[len(sums) :]
    else:
        sums = counted = forest.whole()[None]
    if not sums[:, OBSERVED].any():
        raise InputError(
            f"“{forest.raster.name}” has no value in {name}. Check the map, the mask and its classes."
        )
    return sums, counted
