from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...common.inputs import ADD_RESIDUALS, MapOptions, Sources
from ..modelling.file import load_model
from ..modelling.mapping import write_map
from ..predictors.catalogue import Catalogue
from ..runtime import staging
from ..runtime.job import job


@job()
def predict(
    model: str, sources: Sources, map_options: MapOptions, output: str, add_residuals: bool = ADD_RESIDUALS
) -> dict[str, Any]:
    """Maps a stored model on any sources that meet its conditions."""
    staging.claim(output)
    fitted = load_model(model)
    if fitted.kriged and not add_residuals:
        fitted.kriged = None
        # Its validated plots are those of the model with the residuals, so totals must tell the two apart.
        fitted.quantity = replace(fitted.quantity, model=f"{fitted.quantity.model}-unkriged")
    return {"styles": {"output": write_map(output, fitted, Catalogue(sources), map_options)}}
