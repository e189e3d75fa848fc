"""Ready sets of candidate predictors, and what the user adds to them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ...common.choices import MEASURES
from ...common.errors import InputError
from ...common.inputs import Candidates, Components
from .. import feedback
from . import sensors
from .components import principal_components
from .imagery import Imagery
from .indices import check_scale, chosen_indices, has_bands_for, index_set, own_index, tasseled_cap
from .recipe import Predictor
from .terrain import Dem, terrain_predictors
from .textures import textures

_MOST_CELLS_FOR_DEFAULT_WETNESS = 20_000_000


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


def spectral_bands(imagery: Imagery) -> list[Predictor]:
    bands = [
        band
        for band in imagery.bands
        if imagery.role(band) not in sensors.UNFIT_ROLES and not band.is_classes
    ]
    return [imagery.predictor(band) for band in bands]


def from_image(imagery: Imagery, settings: Candidates) -> list[Predictor]:
    chosen, is_auto = _SETS[settings.predictor_set], settings.predictor_set == "auto"
    if is_auto and "nir" not in imagery.roles:
        chosen = _AUTO_VISIBLE
    if is_auto and not imagery.roles:
        feedback.info(
            f"The bands of “{imagery.name}” have no known roles, so they are used as they are. "
            "For indices and textures, set SENSOR or BAND_ROLES."
        )

    def bands(roles: str) -> list[Predictor]:
        return [
            imagery.predictor(imagery.band(role))
            for role in roles.split()
            if not is_auto or role in imagery.roles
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
        made = [own_index(imagery, name, settings.spectral)]
        check_scale(imagery, made)
        return made

    predictors = (
        [imagery.predictor(band) for band in imagery.bands] if chosen.bands == "all" else bands(chosen.bands)
    )
    for name in chosen.indices.split():
        if not is_auto or has_bands_for(imagery, name):
            predictors += if_possible(lambda name=name: index(name))  # type: ignore[misc]
    if settings.tasseled_cap:
        predictors += tasseled_cap(imagery)
    elif chosen.has_tasseled_cap and (not is_auto or "swir2" in imagery.roles):
        predictors += if_possible(lambda: tasseled_cap(imagery))
    if skipped:
        feedback.warn(f"Some usual predictors are left out. {skipped[0]}")
    predictors += chosen_indices(imagery, settings.spectral)
    if settings.pca != Components() or chosen.components != Components():
        inputs = spectral_bands(imagery) if chosen.bands in ("all", "") else bands(chosen.bands)
        wanted = settings.pca if settings.pca != Components() else chosen.components
        if wanted.of_textures:
            inputs = textures(imagery, inputs, settings.texture.measures or list(MEASURES), settings.texture)
        predictors += principal_components(imagery, inputs, wanted).predictors
    predictors += textures(imagery, bands(chosen.textured), chosen.measures.split(), settings.texture)
    return predictors + textures(
        imagery, spectral_bands(imagery), settings.texture.measures, settings.texture
    )


def from_dem(dem: Dem, settings: Candidates) -> list[Predictor]:
    names = _SETS[settings.predictor_set].terrain.split()
    if settings.predictor_set == "auto" and dem.grid.window.size > _MOST_CELLS_FOR_DEFAULT_WETNESS:
        names.remove("twi")
    for name in settings.terrain:
        names += ["northness", "eastness"] if name == "aspect" else [name]
    return terrain_predictors(names)
