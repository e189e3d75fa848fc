from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...common.choices import MEASURES
from ...common.inputs import Imaging, Look, RasterInput, Texture
from .. import staging
from ..predictors.derived import DerivedSource
from ..predictors.imagery import Imagery
from ..predictors.textures import textures
from ..predictors.writing import write_predictors
from ..raster.reader import Raster


@staging.transaction()
def texture(input: RasterInput, texture: Texture, output: str, bands: Sequence[str] = ()) -> dict[str, Any]:
    staging.claim(output)
    imagery = Imagery(Raster(input), Imaging())
    chosen = [imagery.predictor(band) for band in [*map(imagery.band, bands)] or imagery.bands]
    predictors = textures(imagery, chosen, texture.measures or list(MEASURES), texture)
    ranges = {
        item.inputs[0].name: f"{item.recipe['low']:.9g} {item.recipe['high']:.9g}" for item in predictors
    }
    metadata = {f"GREY_RANGE_{number}": span for number, span in enumerate(ranges.values(), 1)}
    write_predictors(output, imagery.grid, [DerivedSource(imagery, predictors)], metadata=metadata)
    return {"looks": {"output": Look(f"{imagery.name} texture", is_grey=True)}}
