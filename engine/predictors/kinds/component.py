"""Principal components of an image's bands or textures (Hotelling 1933)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....common.choices import MEASURES
from ....common.errors import InputError
from ....common.inputs import KEPT_VARIANCE, Candidates, Components, Texture
from ...imagery.image import Image
from ..catalogue import Catalogue
from ..derived import can_derive, image_stack, open_derived
from ..recipe import Predictor
from ..sets import ALL, ready_set
from . import Kind, Step
from .band import bands_of_set, spectral_bands
from .texture import textures


@dataclass
class Analysis:
    predictors: list[Predictor]  # the components that were kept
    names: list[str]
    variances: np.ndarray
    loadings: np.ndarray  # (component, input), unit vectors
    is_standardised: bool
    cells: int


def _analyse(image: Image, inputs: Sequence[Predictor], settings: Components) -> Analysis:
    values = image_stack(image, inputs).sample(image.grid)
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


def components_of(image: Image, bands: list[Predictor], settings: Components, texture: Texture) -> Analysis:
    """Of the bands, or of their textures."""
    if settings.of_textures:
        bands = textures(image, bands, texture.measures or list(MEASURES), texture)
    return _analyse(image, bands, settings)


def _offer(catalogue: Catalogue, settings: Candidates) -> list[Predictor]:
    image = catalogue.image
    chosen = ready_set(settings, image)
    wanted = settings.pca if settings.pca != Components() else chosen.components
    if not image or wanted == Components():
        return []
    bands = spectral_bands(image) if chosen.bands in (ALL, "") else bands_of_set(image, chosen, chosen.bands)
    return components_of(image, bands, wanted, settings.texture).predictors


def _is_sound(predictor: Predictor) -> bool:
    weights = predictor.recipe["weights"]
    return len(weights) == len(predictor.inputs) > 0 and math.isfinite(
        sum(weights) + predictor.recipe["offset"]
    )


def _step(predictors: list[Predictor]) -> Step:
    recipe = predictors[0].recipe

    def compute(*planes: np.ndarray) -> list[np.ndarray]:
        total = np.full(planes[0].shape, float(recipe["offset"]))
        for weight, plane in zip(recipe["weights"], planes):
            total += np.multiply(plane, weight, dtype=float)
        return [total.astype(np.float32)]

    return Step(compute)


KIND = Kind(_offer, _is_sound, can_derive, open_derived, "IMAGE", _step)
