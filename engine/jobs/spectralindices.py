from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...common.inputs import ImageSettings, Indices, RasterInput
from ...common.style import LayerStyle
from ..imagery.image import Image
from ..predictors.derived import image_stack
from ..predictors.kinds.index import chosen_indices, has_bands_for
from ..predictors.sets import index_set
from ..predictors.writing import write_predictors
from ..raster.reader import Raster
from ..runtime import staging
from ..runtime.job import job


@job()
def spectralindices(
    input: RasterInput, image_settings: ImageSettings, spectral: Indices, output: str
) -> dict[str, Any]:
    """Writes our indices, the catalogue's and the user's own formulas."""
    staging.claim(output)
    image = Image(Raster(input), image_settings)
    if not (spectral.indices or spectral.catalogue or spectral.formulas):
        usual = index_set("vegetation" if "nir" in image.roles else "visible")
        spectral = replace(spectral, indices=[name for name in usual if has_bands_for(image, name)] or usual)
    write_predictors(output, image.grid, image_stack(image, chosen_indices(image, spectral)))
    return {"styles": {"output": LayerStyle(f"{image.name} indices", is_grey=True)}}
