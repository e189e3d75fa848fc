"""Principal components of an image's bands or textures."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....common.errors import InputError
from ....common.inputs import KEPT_VARIANCE, Components
from ...imagery.image import Image
from ..derived import DerivedSource
from ..recipe import Predictor


@dataclass
class Analysis:
    predictors: list[Predictor]  # the components that were kept
    names: list[str]
    variances: np.ndarray
    loadings: np.ndarray  # (component, input), unit vectors
    is_standardised: bool
    cells: int


def principal_components(image: Image, inputs: Sequence[Predictor], settings: Components) -> Analysis:
    values = DerivedSource(image, inputs).sample()
    values = values[:, ~np.isnan(values).any(axis=0)].astype(float)
    if len(inputs) < 2 or values.shape[1] < 2 or not np.ptp(values, axis=1).any():
        raise InputError(
            f"Components need two or more bands that vary and overlap, which “{image.name}” lacks."
        )
    if (settings.components or 0) > len(inputs):
        raise InputError(f"“{image.name}” gives at most {len(inputs)} components. Lower COMPONENTS.")
    is_optical = all(item.recipe.get("role", "thermal") != "thermal" for item in inputs)
    is_standardised = settings.scaling == "correlation" or (settings.scaling == "auto" and not is_optical)
    covariance = np.cov(values)
    deviations = np.sqrt(covariance.diagonal()) if is_standardised else np.ones(len(inputs))
    deviations[deviations == 0] = 1
    variances, vectors = np.linalg.eigh(covariance / np.outer(deviations, deviations))
    variances, loadings = variances[::-1].clip(0), vectors.T[::-1]
    # A component's sign is arbitrary; this makes it the same on every computer.
    loadings = loadings * np.sign(
        np.take_along_axis(loadings, np.abs(loadings).argmax(axis=1)[:, None], axis=1)
    )
    enough = np.cumsum(variances) / variances.sum() >= (settings.variance or KEPT_VARIANCE) / 100 - 1e-12
    count = settings.components or int(enough.argmax()) + 1
    prefix = "texture_pc" if inputs[0].kind == "texture" else "pc"
    predictors = [
        Predictor.of(
            inputs,
            f"{prefix}{number}",
            "component",
            "component",
            weights=weights.tolist(),
            offset=-float(weights @ values.mean(axis=1)),
        )
        for number, weights in enumerate(loadings[:count] / deviations, 1)
    ]
    return Analysis(
        predictors, [item.name for item in inputs], variances, loadings, is_standardised, values.shape[1]
    )
