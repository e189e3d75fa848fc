from __future__ import annotations

from typing import Any

from ...common.inputs import COEFFICIENTS, ImageSettings, RasterInput
from ...common.style import LayerStyle
from ..imagery.image import Image
from ..predictors.derived import image_stack
from ..predictors.kinds.index import tasseled_cap
from ..predictors.writing import write_predictors
from ..raster.reader import Raster
from ..runtime import staging
from ..runtime.job import job


@job()
def tasseledcap(
    input: RasterInput, image_settings: ImageSettings, output: str, coefficients: str = COEFFICIENTS
) -> dict[str, Any]:
    """Writes brightness, greenness and wetness."""
    staging.claim(output)
    image = Image(Raster(input), image_settings)
    write_predictors(output, image.grid, image_stack(image, tasseled_cap(image, coefficients)))
    return {"styles": {"output": LayerStyle(f"{image.name} tasseled cap")}}
