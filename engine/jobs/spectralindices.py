from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...common.inputs import Imaging, Indices, Look, RasterInput
from .. import staging
from ..predictors.derived import DerivedSource
from ..predictors.imagery import Imagery
from ..predictors.indices import chosen_indices, has_bands_for, index_set
from ..predictors.writing import write_predictors
from ..raster.reader import Raster


@staging.transaction()
def spectralindices(input: RasterInput, imaging: Imaging, spectral: Indices, output: str) -> dict[str, Any]:
    staging.claim(output)
    imagery = Imagery(Raster(input), imaging)
    if not (spectral.indices or spectral.catalogue or spectral.formulas):
        usual = index_set("vegetation" if "nir" in imagery.roles else "visible")
        spectral = replace(
            spectral, indices=[name for name in usual if has_bands_for(imagery, name)] or usual
        )
    write_predictors(output, imagery.grid, [DerivedSource(imagery, chosen_indices(imagery, spectral))])
    return {"looks": {"output": Look(f"{imagery.name} indices", is_grey=True)}}
