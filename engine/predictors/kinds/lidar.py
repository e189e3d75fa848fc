"""Area-based metrics of a point cloud (Næsset 2002)."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from ....common.cloud_inputs import Metrics
from ....common.inputs import Candidates
from ...lidar.classes import USUAL, name_of_choice
from ...lidar.names import CANOPY, HEIGHT, INTENSITY, MAIN_HEIGHT, PULSE_DENSITY, TREES
from ...runtime import feedback
from ..catalogue import Catalogue
from ..conditions import FOUND_GROUND
from ..recipe import Predictor
from ..request import Request
from ..sets import ready_set
from ..source import Source
from . import Kind

_MAX_CUT_OFF = 100  # metres
_GROUPS = {
    **dict.fromkeys([*HEIGHT, PULSE_DENSITY], "LiDAR height"),
    **dict.fromkeys(INTENSITY, "LiDAR intensity"),
    **dict.fromkeys(TREES, "LiDAR trees"),
    **dict.fromkeys(CANOPY, "LiDAR canopy"),
}


def lidar_predictors(settings: Metrics, heights: Sequence[str] = HEIGHT) -> list[Predictor]:
    """In the order of the bands of LiDAR metrics, where new ones go last."""
    names = list(heights)
    if settings.intensity:
        names += INTENSITY
    if settings.tree_metrics:
        names += TREES
    if settings.pulse_density:
        names.append(PULSE_DENSITY)
    if settings.canopy_metrics:
        names += CANOPY
    recipe = {"min_height": settings.min_height, "cover_height": settings.cover_height}
    return [Predictor(name, _GROUPS[name], "lidar", recipe=recipe) for name in names]


def _offer(catalogue: Catalogue, settings: Candidates) -> list[Predictor]:
    if not catalogue.cloud:
        return []
    chosen, metrics = ready_set(settings, catalogue.image), settings.metrics
    if chosen.has_all_lidar:
        return lidar_predictors(replace(metrics, intensity=True, tree_metrics=True))
    if chosen.is_automatic:
        heights = HEIGHT if metrics.all_heights else MAIN_HEIGHT
        return lidar_predictors(replace(metrics, canopy_metrics=True), heights)
    return lidar_predictors(metrics)


def _is_sound(predictor: Predictor) -> bool:
    cut_offs = predictor.recipe["min_height"], predictor.recipe["cover_height"]
    return (
        predictor.name in _GROUPS
        and all(0 <= height <= _MAX_CUT_OFF for height in cut_offs)
        and bool(re.fullmatch(f"|{USUAL}|[0-9]{{1,3}}(,[0-9]{{1,3}})*", predictor.conditions.classes))
    )


def _can_give(request: Request, predictor: Predictor) -> bool:
    return request.catalogue.cloud is not None and not request.is_renamed(predictor)


def _open(request: Request, predictors: list[Predictor]) -> list[Source]:
    from ..cloud_source import CloudSource  # laspy is loaded only for those who need it

    if (cloud := request.catalogue.cloud) is None:
        return []
    if predictors[0].conditions.normalisation == FOUND_GROUND and not cloud.settings.reclassify:
        feedback.info(f"The ground of “{cloud.name}” is found anew, as in training.")
        cloud.settings = replace(cloud.settings, reclassify=True)
    classes = predictors[0].conditions.classes
    if classes not in ("", USUAL) and name_of_choice(cloud.settings.classes) == USUAL:
        feedback.info(f"Classes {classes} of “{cloud.name}” count as vegetation, as in training.")
        cloud.settings = replace(cloud.settings, classes=classes)
    return [CloudSource(cloud, predictors)]


KIND = Kind(_offer, _is_sound, _can_give, _open, "POINT_CLOUDS")
