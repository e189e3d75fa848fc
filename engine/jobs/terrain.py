from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...common.choices import TERRAIN
from ...common.inputs import Look, RasterInput
from .. import feedback, staging
from ..predictors.terrain import MOST_WETNESS_CELLS, UNITS, Dem, TerrainSource, terrain_predictors
from ..predictors.writing import write_predictors
from ..raster.reader import Raster


@staging.transaction()
def terrain(
    input: RasterInput, output: str, terrain: Sequence[str] = (), height_unit: str = "auto"
) -> dict[str, Any]:
    staging.claim(output)
    dem = Dem(Raster(input), height_unit)
    names = list(terrain or TERRAIN)
    if not terrain and dem.grid.window.size > MOST_WETNESS_CELLS:
        feedback.warn(f"The wetness index is left out: its limit is {MOST_WETNESS_CELLS:,} cells.")
        names.remove("twi")
    write_predictors(output, dem.grid, [TerrainSource(dem, terrain_predictors(names))], units=UNITS)
    return {"looks": {"output": Look(f"{dem.name} terrain", is_grey=True)}}
