from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...common.inputs import MapArea, Sources
from .. import staging
from ..mapping import write_map
from ..models.file import load_model
from ..predictors.catalogue import Catalogue


@staging.transaction()
def predict(
    model: str,
    sources: Sources,
    map_area: MapArea,
    output: str,
    band_map: Mapping[str, str] | None = None,
    resolution: float | None = None,
    uncertainty: bool = False,
    add_residuals: bool = True,
) -> dict[str, Any]:
    staging.claim(output)
    fitted = load_model(model)
    if not add_residuals:
        fitted.kriged = None
    look = write_map(output, fitted, Catalogue(sources), band_map or {}, map_area, resolution, uncertainty)
    return {"looks": {"output": look}}
