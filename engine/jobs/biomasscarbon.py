from __future__ import annotations

from typing import Any

import numpy as np

from ...common.errors import InputError, listing
from ...common.field_inputs import Factors
from ...common.inputs import RasterInput, TableInput, TableOutput, TargetInput
from ...common.style import LayerStyle
from ..inventory.carbon import RESULTS, Conversion
from ..inventory.plots import Plots
from ..inventory.quantity import quantity_of_map, unit_in_name
from ..inventory.target import read_target
from ..raster.grid import Window
from ..raster.outlines import copied_band, ground_bands
from ..raster.reader import Raster
from ..raster.tiles import write_raster
from ..raster.work import Work
from ..runtime import staging
from ..runtime.job import job
from ..tables.points import read_located
from ..tables.table import find_name
from ..tables.writing import write_table


@job()
def biomasscarbon(
    input: RasterInput | TableInput,
    factors: Factors,
    output: Any,
    field: str = "",
    unit: str = TargetInput.unit,
) -> dict[str, Any]:
    """Converts a map or a table of volume or biomass into biomass, carbon and CO₂e."""
    if isinstance(input, RasterInput):
        style = _convert_raster(input, field, unit, factors, output)
    else:
        style = _convert_table(input, field, unit, factors, output)
    return {"styles": {"output": style}}


def _convert_raster(source: RasterInput, name: str, unit: str, factors: Factors, output: str) -> LayerStyle:
    staging.claim(output)
    raster = Raster(source)
    band = raster.band(name)
    conversion = Conversion(quantity_of_map(raster, band, unit, trusts_name=True), factors)
    ground = list(ground_bands(raster).values())  # stand totals need these

    def compute(window: Window) -> np.ndarray:
        values, *others = raster.read(window, [band, *ground])
        return np.array([*conversion(values), *others])

    written = [quantity.as_band() for quantity in conversion.results]
    written += [copied_band(raster, one) for one in ground]
    work = Work(compute, occupied=lambda: raster.occupied([band, *ground]))
    biomass = write_raster(output, raster.grid, written, work, metadata={"UNIT": "t_ha"})[0]
    if not biomass.count:
        raise InputError(f"“{raster.name}” has no values in band “{band.name}”.")
    return LayerStyle("Above-ground biomass (t/ha)", "t/ha", biomass.round_range)


def _convert_table(
    source: TableInput, name: str, unit: str, factors: Factors, output: TableOutput
) -> LayerStyle:
    staging.claim(output.path)
    table = read_located(source)
    volumes = [field for field in table.fields if unit_in_name(field)[0].startswith(("m3", "ft3"))]
    name = name or find_name("agb_t_ha", table.fields) or (volumes[0] if len(volumes) == 1 else "")
    if not name:
        raise InputError(
            f"Name the volume or biomass in FIELD. “{table.name}” has: {listing(table.fields, 40)}."
        )
    plots = Plots.of_table(table) if unit.endswith("stand") else Plots(table)
    quantity, values = read_target(plots, TargetInput(name, unit))
    results = dict(zip(RESULTS, Conversion(quantity, factors)(np.where(plots.reasons == "", values, np.nan))))
    if quantity.name == "agb_t_ha":
        del results["agb_t_ha"]
    write_table(table.with_columns(results, "_input"), output)
    return LayerStyle(f"{table.name} with carbon")
