"""The ready sets of candidate predictors. Each kind reads its own part."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ...common import resource_table
from ...common.choices import MEASURES
from ...common.inputs import Candidates, Components
from ..imagery.image import Image

ALL = "all"


@dataclass(frozen=True)
class ReadySet:
    """Lists are of words with spaces between."""

    bands: str = ""  # roles, or ALL
    indices: str = ""
    textured: str = ""  # roles
    measures: str = " ".join(MEASURES)
    has_tasseled_cap: bool = False
    components: Components = field(default_factory=Components)
    terrain: str = "elevation"
    has_all_lidar: bool = False  # intensity and tree metrics too
    is_automatic: bool = False  # makes do with what the sources allow, where a study's set must be complete


def index_set(name: str) -> list[str]:
    return [row["name"] for row in resource_table("indices") if row["set"] == name]


_LANDSAT = "coastal blue green red nir swir1 swir2"
_SENTINEL = "blue green red rededge1 rededge2 rededge3 nir nir2 swir1 swir2"
_SETS = {
    "auto": ReadySet(
        bands=ALL,
        indices="ndvi evi ndre ndmi nbr",
        textured="red nir swir1",
        measures="mean variance homogeneity entropy",
        has_tasseled_cap=True,
        terrain="elevation slope northness eastness twi",
        is_automatic=True,
    ),
    "bands": ReadySet(bands=ALL),
    "paper_000": ReadySet(
        bands=_LANDSAT,
        indices="rvi ndvi dvi evi pvi tvi",
        textured=_LANDSAT,
        has_tasseled_cap=True,
        components=Components(3),
        terrain="elevation slope",
    ),
    "paper_001": ReadySet(
        indices=" ".join(index_set("visible")),
        textured="red green blue",
        terrain="elevation slope",
        has_all_lidar=True,
    ),
    "paper_002": ReadySet(indices="ndvi", terrain="elevation slope_sin aspect_cos"),
    "paper_004": ReadySet(
        bands=_SENTINEL,
        indices="ndvi fvc evi ndre osavi kndvi",
        textured=_SENTINEL,
        has_tasseled_cap=True,
        components=Components(variance=90),
        terrain="slope northness eastness twi trasp",
    ),
}
_AUTOMATIC_VISIBLE = replace(
    _SETS["auto"], indices="ngrdi exg ngbdi gbrvi", textured="green", has_tasseled_cap=False
)


def ready_set(settings: Candidates, image: Image | None) -> ReadySet:
    chosen = _SETS[settings.predictor_set]
    if chosen.is_automatic and image and "nir" not in image.roles:
        return _AUTOMATIC_VISIBLE
    return chosen
