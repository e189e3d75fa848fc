"""An image's own bands, which are known by their role where they have one."""

from __future__ import annotations

from ....common.errors import InputError
from ....common.inputs import Candidates
from ...imagery.image import REFLECTANCE, Image
from ...imagery.roles import UNFIT_ROLES
from ...raster.reader import BandInfo
from ...runtime import feedback
from ...tables.table import find_name
from ..catalogue import Catalogue
from ..conditions import Conditions
from ..recipe import Predictor
from ..request import Request
from ..sets import ALL, ReadySet, ready_set
from ..source import Source
from . import Kind
from .raster import band_sources


def band_predictor(image: Image, band: BandInfo) -> Predictor:
    role = image.role(band)
    recipe = {"role": role, REFLECTANCE: image.is_reflectance} if role or band.unit == REFLECTANCE else {}
    return Predictor(band.name, "spectral", "band", band.is_classes, recipe)


def named_bands(image: Image, names: list[str]) -> list[Predictor]:
    """By name, role or number."""
    return [band_predictor(image, image.band(name)) for name in names]


def spectral_bands(image: Image) -> list[Predictor]:
    bands = [band for band in image.bands if image.role(band) not in UNFIT_ROLES and not band.is_classes]
    return [band_predictor(image, band) for band in bands]


def bands_of_set(image: Image, chosen: ReadySet, roles: str) -> list[Predictor]:
    return named_bands(
        image, [role for role in roles.split() if role in image.roles or not chosen.is_automatic]
    )


def matching_band(image: Image, predictor: Predictor, name: str) -> BandInfo | None:
    """The image's band for a predictor that may come from another scene. `name` is the user's for it."""
    by_name = {band.name: band for band in image.all_bands}
    band = by_name.get(find_name(name, by_name) or "")
    role = predictor.recipe.get("role")
    if name != predictor.name or not role:
        return band
    if role in image.roles:
        return image.roles[role]
    return (
        None if band and image.role(band) else band
    )  # B5 is near infrared on one sensor, red edge on another


def check_scale_as_trained(image: Image, predictor: Predictor, trained: Conditions) -> None:
    """Training's scale is not simply taken over, since offsets differ between scenes of one sensor."""
    was_reflectance = predictor.recipe.get(REFLECTANCE)
    if was_reflectance and not image.is_reflectance:
        error = image.unclear_scale("The model")
        if trained.scale and trained.scale != 1:
            raise InputError(f"{error} In training they were {trained.scale:g} and {trained.offset or 0:g}.")
        raise error
    if was_reflectance is False and image.is_reflectance:
        raise InputError(
            f"The model was trained on unscaled numbers, but “{image.name}” holds reflectance. "
            "Train again with SCALE and OFFSET."
        )


def _offer(catalogue: Catalogue, settings: Candidates) -> list[Predictor]:
    image = catalogue.image
    if not image:
        return []
    chosen = ready_set(settings, image)
    if chosen.is_automatic and not image.roles:
        feedback.info(
            f"The bands of “{image.name}” have no known roles, so they are used as they are. "
            "For indices and textures, set SENSOR or BAND_ROLES."
        )
    if chosen.bands == ALL:
        return [band_predictor(image, band) for band in image.bands]
    return bands_of_set(image, chosen, chosen.bands)


def _is_sound(predictor: Predictor) -> bool:
    return isinstance(predictor.recipe.get("role", ""), str)


def _can_give(request: Request, predictor: Predictor) -> bool:
    return bool(request.image and matching_band(request.image, predictor, request.names[predictor.name]))


def _open(request: Request, predictors: list[Predictor]) -> list[Source]:
    if (image := request.image) is None:
        return []
    pairs = []
    for predictor in predictors:
        check_scale_as_trained(image, predictor, predictor.conditions)
        if band := matching_band(image, predictor, request.names[predictor.name]):
            pairs.append((band, predictor))
    return band_sources(image.raster, pairs, Conditions.of_image(image))


KIND = Kind(_offer, _is_sound, _can_give, _open)
