from __future__ import annotations

from typing import Any

import numpy as np

from ...common.errors import InputError, listing
from ...common.inputs import SceneSettings
from .. import geo
from ..imagery.composite import Composite
from ..imagery.product import Product
from ..imagery.products import in_season, read_products
from ..imagery.roles import NUMBERED, UNFIT_ROLES
from ..imagery.scene import Scene
from ..raster.area import common_bounds, extent_limit
from ..raster.dem import Dem
from ..raster.reader import Raster
from ..raster.sparse import windows_over
from ..runtime import feedback, staging
from ..runtime.job import job


@job()
def prepareimagery(scene_settings: SceneSettings, output: str, looks: str | None = None) -> dict[str, Any]:
    """Turns Landsat or Sentinel-2 products into reflectance, or the median of several."""
    staging.claim(output, looks)
    products = read_products([scene_settings.input, *scene_settings.scenes], scene_settings.mask_snow)
    products = in_season(products, scene_settings.season_start, scene_settings.season_end)
    roles = _shared_roles(products)
    scenes = [Scene(product, roles, scene_settings.mask_clouds) for product in products]
    dem = Dem(Raster(scene_settings.dem), scene_settings.height_unit) if scene_settings.dem else None
    for scene in scenes:
        if scene_settings.dark_object:
            scene.subtract_dark_objects()
        if dem:
            scene.correct_for_terrain(dem)
    crs = scenes[0].crs
    boxes = np.array([geo.transform_bounds(scene.bounds, scene.crs, crs) for scene in scenes])
    covered = geo.bounds_of(boxes)
    bounds = common_bounds([*extent_limit(scene_settings.extent, crs), ("The scenes", covered, crs)], crs)
    grid = scenes[0].grid.covering(bounds, scene_settings.resolution)
    occupied = windows_over(grid, boxes, margin=1)

    steps = {
        "clouds masked": scene_settings.mask_clouds and all(product.obscured for product in products),
        "dark objects subtracted": scene_settings.dark_object,
        "terrain corrected": scene_settings.dem,
    }
    metadata = {"LEVEL": "surface"} if scene_settings.dark_object else {}
    composite = Composite(scenes, roles, grid)
    written = composite.write(
        output, looks, occupied, [words for words, is_done in steps.items() if is_done], metadata
    )
    if not written.clear_share:
        raise InputError(
            "Every pixel is cloud, shadow, snow or fill. Choose other scenes, or switch MASK_CLOUDS off."
        )
    feedback.info(f"{written.clear_share:.0%} of the output is clear.")
    return {"styles": {"output": written.style, "looks": written.looks_style}}


def _shared_roles(products: list[Product]) -> list[str]:
    kinds = {(product.sensor.partition("_")[0], product.level) for product in products}
    if len(kinds) > 1:
        found = listing(f"{product.name} ({product.level})" for product in products)
        raise InputError(
            f"A composite needs scenes of one satellite family and one level, but these are: {found}."
        )
    expected = [role for role in NUMBERED[products[0].sensor].values() if role not in UNFIT_ROLES]
    roles = [role for role in expected if all(role in product.bands for product in products)]
    if not roles:
        raise InputError("The scenes have no band file in common. Use the whole products.")
    if roles != expected:
        feedback.warn(
            f"Not every scene has a file for {listing(role for role in expected if role not in roles)}; left out."
        )
    return roles
