from __future__ import annotations

from typing import Any

from ...common.inputs import Applying, Sources
from .. import staging
from ..mapping import write_map
from ..models.file import load_model
from ..predictors.catalogue import Catalogue


@staging.transaction()
def predict(
    model: str, sources: Sources, applying: Applying, output: str, add_residuals: bool = True
) -> dict[str, Any]:
    staging.claim(output)
    fitted = load_model(model)
    if not add_residuals:
        fitted.kriged = None
    return {"looks": {"output": write_map(output, fitted, Catalogue(sources), applying)}}
