from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...common.choices import MEASURES
from ...common.inputs import ImageSettings, LayerStyle, RasterInput, Texture
from ..imagery.image import Image
from ..predictors.derived import DerivedSource
from ..predictors.kinds.texture import textures
from ..predictors.writing import write_predictors
from ..raster.reader import Raster
from ..runtime import staging
from ..runtime.job import job


@job()
def texture(input: RasterInput, texture: Texture, output: str, bands: Sequence[str] = ()) -> dict[str, Any]:
    staging.claim(output)
    image = Image(Raster(input), ImageSettings())
    chosen = [image.predictor(band) for band in [*map(image.band, bands)] or image.bands]
    predictors = textures(image, chosen, texture.measures or list(MEASURES), texture)
    ranges = {
        item.inputs[0].name: f"{item.recipe['low']:.9g} {item.recipe['high']:.9g}" for item in predictors
    }
    metadata = {f"GREY_RANGE_{number}": span for number, span in enumerate(ranges.values(), 1)}
    write_predictors(output, image.grid, [DerivedSource(image, predictors)], metadata=metadata)
    return {"styles": {"output": LayerStyle(f"{image.name} texture", is_grey=True)}}
