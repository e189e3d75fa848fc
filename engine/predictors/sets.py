"""Ready sets of candidate predictors, and what the user adds to them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ...common.choices import MEASURES
from ...common.errors import InputError
from ...common.inputs import Candidates, Components
from ..imagery import roles as sensors
from ..imagery.image import Image
from ..raster.dem import Dem
from ..runtime import feedback
from .kinds.component import principal_components
from .kinds.index import check_scale, chosen_indices, has_bands_for, index_set, own_index, tasseled_cap
from .kinds.terrain import terrain_predictors
from .kinds.texture import textures
from .recipe import Predictor

_MAX_CELLS_FOR_DEFAULT_WETNESS = 20_000_000


@dataclass(frozen=True)
class _Set:
    bands: str = ""  # roles; "all" for every band
    indices: str = ""
    textured: str = ""
    measures: str = " ".join(MEASURES)
    has_tasseled_cap: bool = False
    components: Components = field(default_factory=Components)
    terrain: str = "elevation"


_LANDSAT = "coastal blue green red nir swir1 swir2"
_SENTINEL = "blue green red rededge1 rededge2 rededge3 nir nir2 swir1 swir2"
_SETS = {
    "auto": _Set(
        "all",
        "ndvi evi ndre ndmi nbr",
        "red nir swir1",
        "mean variance homogeneity entropy",
        True,
        terrain="elevation slope northness eastness twi",
    ),
    "bands": _Set("all"),
    "paper_000": _Set(
        _LANDSAT,
        "rvi ndvi dvi evi pvi tvi",
        _LANDSAT,
        has_tasseled_cap=True,
        components=Components(3),
        terrain="elevation slope",
    ),
    "paper_001": _Set("", " ".join(index_set("visible")), "red green blue", terrain="elevation slope"),
    "paper_002": _Set("", "ndvi", terrain="elevation slope_sin aspect_cos"),
    "paper_004": _Set(
        _SENTINEL,
        "ndvi fvc evi ndre osavi kndvi",
        _SENTINEL,
        has_tasseled_cap=True,
        components=Components(variance=90),
        terrain="slope northness eastness twi trasp",
    ),
}
_AUTO_VISIBLE = replace(
    _SETS["auto"], indices="ngrdi exg ngbdi gbrvi", textured="green", has_tasseled_cap=False
)


def spectral_bands(image: Image) -> list[Predictor]:
    bands = [
        band for band in image.bands if image.role(band) not in sensors.UNFIT_ROLES and not band.is_classes
    ]
    return [image.predictor(band) for band in bands]


def from_image(image: Image, settings: Candidates) -> list[Predictor]:
    chosen, is_auto = _SETS[settings.predictor_set], settings.predictor_set == "auto"
    if is_auto and "nir" not in image.roles:
        chosen = _AUTO_VISIBLE
    if is_auto and not image.roles:
        feedback.info(
            f"The bands of “{image.name}” have no known roles, so they are used as they are. "
            "For indices and textures, set SENSOR or BAND_ROLES."
        )

    def bands(roles: str) -> list[Predictor]:
        return [
            image.predictor(image.band(role)) for role in roles.split() if not is_auto or role in image.roles
        ]

    skipped: list[str] = []

    def if_possible(make: Callable[[], list[Predictor]]) -> list[Predictor]:
        """The automatic set makes do with what the image allows; a named one must be complete."""
        try:
            return make()
        except InputError as error:
            if not is_auto:
                raise
            skipped.append(str(error))
            return []

    def index(name: str) -> list[Predictor]:
        made = [own_index(image, name, settings.spectral)]
        check_scale(image, made)
        return made

    predictors = (
        [image.predictor(band) for band in image.bands] if chosen.bands == "all" else bands(chosen.bands)
    )
    for name in chosen.indices.split():
        if not is_auto or has_bands_for(image, name):
            predictors += if_possible(lambda name=name: index(name))  # type: ignore[misc]
    if settings.tasseled_cap:
        predictors += tasseled_cap(image)
    elif chosen.has_tasseled_cap and (not is_auto or "swir2" in image.roles):
        predictors += if_possible(lambda: tasseled_cap(image))
    if skipped:
        feedback.warn(f"Some usual predictors are left out. {skipped[0]}")
    predictors += chosen_indices(image, settings.spectral)
    if settings.pca != Components() or chosen.components != Components():
        inputs = spectral_bands(image) if chosen.bands in ("all", "") else bands(chosen.bands)
        wanted = settings.pca if settings.pca != Components() else chosen.components
        if wanted.of_textures:
            inputs = textures(image, inputs, settings.texture.measures or list(MEASURES), settings.texture)
        predictors += principal_components(image, inputs, wanted).predictors
    predictors += textures(image, bands(chosen.textured), chosen.measures.split(), settings.texture)
    return predictors + textures(image, spectral_bands(image), settings.texture.measures, settings.texture)


def from_dem(dem: Dem, settings: Candidates) -> list[Predictor]:
    names = _SETS[settings.predictor_set].terrain.split()
    if settings.predictor_set == "auto" and dem.grid.window.size > _MAX_CELLS_FOR_DEFAULT_WETNESS:
        names.remove("twi")
    for name in settings.terrain:
        names += ["northness", "eastness"] if name == "aspect" else [name]
    return terrain_predictors(names)
