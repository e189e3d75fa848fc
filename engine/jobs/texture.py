from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...common.choices import MEASURES
from ...common.inputs import ImageSettings, RasterInput, Texture
from ...common.style import LayerStyle
from ..imagery.image import Image
from ..predictors.derived import image_stack
from ..predictors.kinds.band import band_predictor, named_bands
from ..predictors.kinds.texture import textures
from ..predictors.writing import write_predictors
from ..raster.reader import Raster
from ..runtime import staging
from ..runtime.job import job


@job()
def texture(input: RasterInput, texture: Texture, output: str, bands: Sequence[str] = ()) -> dict[str, Any]:
    """Writes grey-level co-occurrence textures of an image's bands."""
    staging.claim(output)
    image = Image(Raster(input), ImageSettings())
    chosen = named_bands(image, list(bands)) or [band_predictor(image, band) for band in image.bands]
    predictors = textures(image, chosen, texture.measures or list(MEASURES), texture)
    ranges = {
        item.inputs[0].name: f"{item.recipe['low']:.9g} {item.recipe['high']:.9g}" for item in predictors
    }
    metadata = {f"GREY_RANGE_{number}": span for number, span in enumerate(ranges.values(), 1)}
    write_predictors(output, image.grid, image_stack(image, predictors), metadata=metadata)
    return {"styles": {"output": LayerStyle(f"{image.name} texture", is_grey=True)}}
