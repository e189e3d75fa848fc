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
) -> dict[str, Any]:
    staging.claim(output)
    look = write_map(output, load_model(model), Catalogue(sources), band_map or {}, map_area, resolution)
    return {"looks": {"output": look}}
