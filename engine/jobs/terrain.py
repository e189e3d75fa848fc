from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...common.choices import TERRAIN
from ...common.inputs import RasterInput, Sources
from ...common.style import LayerStyle
from ..predictors.kinds.terrain import (
    MAX_WETNESS_CELLS,
    UNITS,
    TerrainSource,
    terrain_predictors,
    wetness_cells,
)
from ..predictors.stack import PredictorStack
from ..predictors.writing import write_predictors
from ..raster.dem import Dem
from ..raster.reader import Raster
from ..runtime import feedback, staging
from ..runtime.job import job


@job()
def terrain(
    input: RasterInput, output: str, terrain: Sequence[str] = (), height_unit: str = Sources.height_unit
) -> dict[str, Any]:
    """Writes slope, aspect, wetness and other figures of a DEM."""
    staging.claim(output)
    dem = Dem(Raster(input), height_unit)
    names = list(terrain or TERRAIN)
    if not terrain and wetness_cells(dem) > MAX_WETNESS_CELLS:
        feedback.warn(f"The wetness index is left out: its limit is {MAX_WETNESS_CELLS:,} cells.")
        names.remove("twi")
    write_predictors(
        output, dem.grid, PredictorStack([TerrainSource(dem, terrain_predictors(names))]), units=UNITS
    )
    return {"styles": {"output": LayerStyle(f"{dem.name} terrain", is_grey=True)}}
