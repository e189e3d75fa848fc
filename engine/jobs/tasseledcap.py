from __future__ import annotations

from typing import Any

from ...common.inputs import Imaging, Look, RasterInput
from .. import staging
from ..predictors.derived import DerivedSource
from ..predictors.imagery import Imagery
from ..predictors.indices import tasseled_cap
from ..predictors.writing import write_predictors
from ..raster.reader import Raster


@staging.transaction()
def tasseledcap(
    input: RasterInput, imaging: Imaging, output: str, coefficients: str = "auto"
) -> dict[str, Any]:
    staging.claim(output)
    imagery = Imagery(Raster(input), imaging)
    write_predictors(output, imagery.grid, [DerivedSource(imagery, tasseled_cap(imagery, coefficients))])
    return {"looks": {"output": Look(f"{imagery.name} tasseled cap")}}
