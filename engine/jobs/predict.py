from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...common.inputs import ADD_RESIDUALS, MapOptions, Sources
from ..modelling.file import load_model
from ..modelling.mapping import write_map
from ..modelling.scene import Scene
from ..predictors.catalogue import Catalogue
from ..runtime import feedback, staging
from ..runtime.job import job


@job()
def predict(
    model: str,
    sources: Sources,
    map_options: MapOptions,
    output: str,
    add_residuals: bool = ADD_RESIDUALS,
    force_residuals: bool = False,
) -> dict[str, Any]:
    """Maps a stored model on any sources that meet its conditions."""
    staging.claim(output)
    fitted = load_model(model)
    with feedback.step(0, 0.02, "Checking the sources"):
        scene = Scene(fitted, Catalogue(sources), map_options)
        if not map_options.extrapolate:
            scene.check_not_shifted()
        if fitted.kriged and add_residuals and not force_residuals and scene.is_as_trained is False:
            add_residuals = False
            feedback.warn(
                "These are not the sources of training, so the kriged residuals are not added and the intervals are "
                "wider. If the sources show the same forest in the plots' year, switch on FORCE_RESIDUALS."
            )
    if fitted.kriged and not add_residuals:
        # Its validated plots are those of the model with the residuals, so totals must tell the two apart.
        attributes = [
            replace(one, kriged=None, quantity=replace(one.quantity, model=f"{one.quantity.model}-unkriged"))
            for one in fitted.attributes
        ]
        fitted = replace(fitted, attributes=attributes)
    with feedback.step(0.02, 1):
        return {"styles": {"output": write_map(output, fitted, scene, map_options)}}
