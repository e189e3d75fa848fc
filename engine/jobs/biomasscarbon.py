from __future__ import annotations

from typing import Any

import numpy as np

from ...common.choices import UNITS
from ...common.errors import InputError, listing
from ...common.inputs import STATUS_BAND, Factors, Look, Quantity, RasterInput, TableInput, TableOutput
from .. import staging
from ..field.plots import Dropped, footprints_if_any, read_located
from ..field.table import find_name
from ..field.target import read_target, unit_in_name
from ..field.writing import write_table
from ..inventory.carbon import RESULTS, Conversion
from ..raster.grid import Window
from ..raster.reader import Raster
from ..raster.tiles import Band, write_raster


@staging.transaction()
def biomasscarbon(
    input: RasterInput | TableInput, factors: Factors, output: Any, field: str = "", unit: str = "auto"
) -> dict[str, Any]:
    convert = _raster if isinstance(input, RasterInput) else _table
    return {"looks": {"output": convert(input, field, unit, factors, output)}}  # type: ignore[arg-type]


def _raster(source: RasterInput, name: str, unit: str, factors: Factors, output: str) -> Look:
    staging.claim(output)
    raster = Raster(source)
    bands = {band.name: band for band in raster.bands}
    if not (found := find_name(name or raster.bands[0].name, bands)):
        raise InputError(f"“{raster.name}” has no band “{name}”. It has: {listing(bands)}.")
    stated = [key for key, label in UNITS.items() if label == bands[found].unit]
    conversion = Conversion(unit if unit != "auto" else [*stated, unit_in_name(found)[0]][0], factors)
    status = [bands[STATUS_BAND]] if STATUS_BAND in bands else []  # stand totals need it

    def compute(window: Window) -> np.ndarray:
        values, *others = raster.read(window, [bands[found], *status])
        return np.array([*conversion(values), *others])

    written = [*(Band(*pair) for pair in RESULTS.items()), *(Band(STATUS_BAND) for _ in status)]
    biomass = write_raster(output, raster.grid, written, compute, metadata={"UNIT": "t_ha"})[0]
    if not biomass.count:
        raise InputError(f"“{raster.name}” has no values of 0 or more.")
    return Look("Above-ground biomass (t/ha)", "t/ha", biomass.round_range)


def _table(source: TableInput, name: str, unit: str, factors: Factors, output: TableOutput) -> Look:
    staging.claim(output.path)
    table = read_located(source)
    volumes = [field for field in table.fields if unit_in_name(field)[0].startswith(("m3", "ft3"))]
    name = name or find_name("agb_t_ha", table.fields) or (volumes[0] if len(volumes) == 1 else "")
    if not name:
        raise InputError(
            f"Name the volume or biomass in FIELD. “{table.name}” has: {listing(table.fields, 40)}."
        )
    dropped = Dropped(table)
    areas = footprints_if_any(table).areas if unit.endswith("stand") else np.empty(0)
    target, values = read_target(dropped, Quantity(name, unit), areas)
    results = dict(
        zip(RESULTS, Conversion(target.unit, factors)(np.where(dropped.reasons == "", values, np.nan)))
    )
    if target.name == "agb_t_ha":
        del results["agb_t_ha"]
    write_table(table.with_columns(results, "_input"), output)
    return Look(f"{table.name} with carbon")
