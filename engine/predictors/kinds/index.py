"""Formulas over an image's bands: spectral indices and the tasseled cap.

Their sources are in resources/indices.csv and tasseled_cap.csv. The catalogue is that of Montero et al. (2023).
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from ....common import resource_table
from ....common.choices import TASSELED_CAPS
from ....common.errors import InputError
from ....common.inputs import Candidates, Indices
from ...imagery.image import Image
from ...imagery.roles import NUMBERED, ROLES
from ...runtime import feedback
from ...tables.formula import Formula
from ..catalogue import Catalogue
from ..derived import can_derive, image_stack, open_derived
from ..recipe import Predictor
from ..sets import ready_set
from . import Kind, Step
from .band import named_bands

_TABLE = {row["name"]: row for row in resource_table("indices")}
_END_MEMBERS = (5, 95)  # percentiles of NDVI taken as bare soil and full cover, as is usual for FVC
_SAVI_L = 0.5  # Huete 1988
_CATALOGUE_ROLES = {
    "A": "coastal",
    "B": "blue",
    "G": "green",
    "Y": "yellow",
    "R": "red",
    "RE1": "rededge1",
    "RE2": "rededge2",
    "RE3": "rededge3",
    "N": "nir",
    "N2": "nir2",
    "WV": "watervapour",
    "S1": "swir1",
    "S2": "swir2",
    "T": "thermal",
    "T1": "thermal",
}
_TASSELED_CAPS = {
    ("landsat_oli", "surface"): "oli_surface",
    ("landsat_oli", "toa"): "oli_toa",
    ("landsat_etm", "surface"): "tm_surface",
    ("landsat_etm", "toa"): "etm_toa",
    ("landsat_tm", "surface"): "tm_surface",
    ("landsat_tm", "toa"): "etm_toa",
}


def _expanded(formula: Formula, image: Image) -> Formula:
    """With the names of indices written out, unless the image has a band of that name."""
    while known := {
        name: _TABLE[name.lower()]["formula"]
        for name in formula.names
        if name.lower() in _TABLE and not image.find(name)
    }:
        formula = formula.substituted(known)
    return formula


def has_bands_for(image: Image, index: str) -> bool:
    names = _expanded(Formula(index), image).names
    return all(image.find(name) for name in names if name in ROLES)


def _predictor(
    image: Image, name: str, group: str, formula: Formula, constants: Mapping[str, float]
) -> Predictor:
    formula = formula.substituted({key: repr(value) for key, value in constants.items()})
    if not formula.names:
        raise InputError(f"The formula of “{name}” uses no band.")
    inputs = named_bands(image, list(formula.names))
    return Predictor.of(inputs, name, group, "index", formula=str(formula))


def needs_reflectance(predictor: Predictor) -> bool:
    """Whether multiplying all bands by the same number changes the result."""
    formula = Formula(predictor.recipe["formula"])
    bands = np.random.default_rng(0).uniform(0.02, 0.5, (len(formula.names), 50))
    small, large = (formula.evaluate(dict(zip(formula.names, bands * gain))) for gain in (1, 1000))
    return not np.allclose(small, large, rtol=1e-6, equal_nan=True)


def own_index(image: Image, name: str, settings: Indices) -> Predictor:
    return _user_formula(image, name, _TABLE[name]["formula"], settings)


def _user_formula(image: Image, name: str, text: str, settings: Indices) -> Predictor:
    formula = _expanded(Formula(text), image)
    constants = {
        "soil_slope": settings.soil_slope,
        "soil_offset": settings.soil_offset,
        **_constants(settings),
    }
    if {"ndvi_soil", "ndvi_full"} & set(formula.names) - set(constants):
        ndvi = image_stack(image, [own_index(image, "ndvi", settings)]).sample(image.grid)[0]
        soil, full = np.percentile(ndvi, _END_MEMBERS).tolist()
        constants = {"ndvi_soil": soil, "ndvi_full": full, **constants}
        feedback.info(f"Cover runs from NDVI {constants['ndvi_soil']:.4f} to {constants['ndvi_full']:.4f}.")
    return _predictor(image, name, "index", formula, constants)


def _constants(settings: Indices) -> dict[str, float]:
    try:
        return {name: float(value) for name, value in settings.constants.items()}
    except ValueError as error:
        raise InputError(f"CONSTANTS must be numbers with a decimal point ({error}).") from None


def _catalogue_index(image: Image, wanted: str, settings: Indices) -> Predictor:
    import spyndex  # slow to load, and seldom needed

    name = next((name for name in spyndex.indices if name.lower() == wanted.lower()), None)
    if name is None:
        advice = " Choose it under INDICES." if wanted.lower() in _TABLE else ""
        raise InputError(f"“{wanted}” is not in the Awesome Spectral Indices catalogue.{advice}")
    formula = Formula(spyndex.indices[name].formula)
    # The catalogue leaves kernels to the caller. This is the RBF one, with the usual length scale.
    kernels = {
        key: f"exp(-({key[1]} - {key[2]}) ** 2 / (2 * (({'N' if 'N' in key else 'G'} + R) / 2) ** 2))"
        for key in formula.names
        if re.fullmatch("k[NG][NGRBL]", key)
    }
    formula = formula.substituted(kernels)
    constants = {key: spyndex.constants[key].default for key in formula.names if key in spyndex.constants}
    if "L" in constants and "EVI" not in name:
        constants["L"] = _SAVI_L  # the catalogue's one default, 1, is EVI's; any other L is a soil adjustment
    constants.update({key: value for key, value in _constants(settings).items() if key in constants})
    if unset := [key for key, value in constants.items() if value is None]:
        raise InputError(f"{name} needs values for {', '.join(unset)}. Give them in CONSTANTS.")
    formula = formula.substituted(
        {**_CATALOGUE_ROLES, **{key: repr(value) for key, value in constants.items()}}
    )
    # Its RVI, for one, is another index than the RVI of forestry.
    own_name = f"asi_{name.lower()}" if name.lower() in _TABLE else name.lower()
    feedback.info(f"{own_name} = {formula}")
    return _predictor(image, own_name, "index", formula, {})


def chosen_indices(image: Image, settings: Indices) -> list[Predictor]:
    published = [own_index(image, name, settings) for name in settings.indices]
    published += [_catalogue_index(image, name, settings) for name in settings.catalogue]
    check_scale(image, published)
    lines = [line for line in re.split("[;\n]", settings.formulas) if line.strip()]
    for number, line in enumerate(lines, 1):
        name, _, text = line.rpartition("=")
        own = _user_formula(image, name.strip() or f"formula_{number}", text, settings)
        # An index or a plain ratio would be biased. Any other formula may remove the offset itself.
        is_index = any(word.lower() in _TABLE for word in Formula(text).names)
        if image.offset_error and (is_index or not needs_reflectance(own)):
            raise image.offset_error
        published.append(own)
    return published


def check_scale(image: Image, indices: Sequence[Predictor]) -> None:
    optical = [index for index in indices if any(band.recipe.get("role") for band in index.inputs)]
    if image.is_reflectance or not optical:
        return
    if image.offset_error:
        raise image.offset_error
    # Satellite products carry an offset, which does not cancel even in a ratio.
    if refused := [index.name for index in optical if needs_reflectance(index) or image.sensor in NUMBERED]:
        raise image.unclear_scale(f"Computing {', '.join(refused)}")
    if "nir" in image.roles:
        feedback.warn(
            f"The scale of “{image.name}” is unclear, so its ratios assume that 0 is black. If the values "
            "carry an offset, give SCALE and OFFSET."
        )


def tasseled_cap(image: Image, chosen: str = "auto") -> list[Predictor]:
    if chosen == "auto":
        chosen = (
            "sentinel2"
            if image.sensor == "sentinel2"
            else _TASSELED_CAPS.get((image.sensor, image.level), "")
        )
    if not chosen:
        raise InputError(
            f"The tasseled cap depends on the sensor and processing level, which “{image.name}” does not "
            "state. Set SENSOR and LEVEL."
        )
    components = []
    for row in resource_table("tasseled_cap"):
        if row["set"] == chosen:
            formula = Formula(" + ".join(f"{row[role]} * {role}" for role in ROLES if row.get(role)))
            components.append(_predictor(image, row["component"], "index", formula, {}))
    if not image.is_reflectance:
        raise image.unclear_scale("The tasseled cap")
    feedback.info(f"Tasseled cap coefficients: {TASSELED_CAPS[chosen]}.")
    return components


def _offer(catalogue: Catalogue, settings: Candidates) -> list[Predictor]:
    image = catalogue.image
    if not image:
        return []
    chosen = ready_set(settings, image)
    predictors: list[Predictor] = []
    skipped: list[str] = []

    @contextmanager
    def if_possible() -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if not chosen.is_automatic:
                raise
            skipped.append(str(error))

    for name in chosen.indices.split():
        if has_bands_for(image, name) or not chosen.is_automatic:
            with if_possible():
                index = own_index(image, name, settings.spectral)
                check_scale(image, [index])
                predictors.append(index)
    if settings.tasseled_cap:
        predictors += tasseled_cap(image)
    elif chosen.has_tasseled_cap and ("swir2" in image.roles or not chosen.is_automatic):
        with if_possible():
            predictors += tasseled_cap(image)
    if skipped:
        feedback.warn(f"Some usual predictors are left out. {skipped[0]}")
    return predictors + chosen_indices(image, settings.spectral)


def _is_sound(predictor: Predictor) -> bool:
    return len(Formula(predictor.recipe["formula"]).names) == len(predictor.inputs) > 0


def _step(predictors: list[Predictor]) -> Step:
    formula = Formula(predictors[0].recipe["formula"])
    return Step(lambda *planes: [formula.evaluate(dict(zip(formula.names, planes)))])


KIND = Kind(_offer, _is_sound, can_derive, open_derived, "IMAGE", _step)
