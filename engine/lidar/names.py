"""What LiDAR metrics are called, and their recipes."""

from __future__ import annotations

from ...common.inputs import Metrics
from ..predictors.recipe import Predictor

PERCENTILES = (1, 5, 10, 20, 25, 30, 40, 50, 60, 70, 75, 80, 90, 95, 99)
_STATISTICS = [f"p{level}" for level in PERCENTILES]
_STATISTICS += ["max", "min", "mean", "median", "std", "var", "mean_ad", "median_ad", "skew", "kurt", "cv"]
HEIGHT = [*(f"h_{name}" for name in _STATISTICS), "h_crr", *(f"h_d{level}" for level in range(10)), "cover"]
INTENSITY = [f"i_{name}" for name in _STATISTICS]
PULSE_DENSITY = "pulse_density"
TREES = ["tree_height", "crown_width", "trees_ha"]
_GROUPS = {
    **dict.fromkeys([*HEIGHT, PULSE_DENSITY], "LiDAR height"),
    **dict.fromkeys(INTENSITY, "LiDAR intensity"),
    **dict.fromkeys(TREES, "LiDAR trees"),
}


def lidar_predictors(settings: Metrics) -> list[Predictor]:
    names = HEIGHT + INTENSITY * bool(settings.intensity) + TREES * settings.tree_metrics
    recipe = {"min_height": settings.min_height, "cover_height": settings.cover_height}
    return [
        Predictor(name, _GROUPS[name], "lidar", recipe=recipe)
        for name in names + [PULSE_DENSITY] * settings.pulse_density
    ]


def check_lidar_recipe(item: Predictor) -> None:
    if item.name not in _GROUPS or not all(
        0 <= item.recipe[name] <= 100 for name in ("min_height", "cover_height")
    ):
        raise ValueError(f"the recipe of “{item.name}” is impossible")
