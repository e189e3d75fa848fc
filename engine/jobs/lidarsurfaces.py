from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ...common.inputs import Clouds, Look, RasterInput
from .. import feedback, staging
from ..lidar.cloud import Cloud
from ..lidar.surfaces import canopy_of, terrain_of
from ..lidar.writing import check_writable, write_cloud
from ..raster.grid import Window
from ..raster.reader import Raster
from ..raster.tiles import Band, write_raster


@staging.transaction()
def lidarsurfaces(
    clouds: Clouds,
    resolution: float,
    terrain: str | None = None,
    surface: str | None = None,
    canopy: str | None = None,
    normalised: str | None = None,
) -> dict[str, Any]:
    staging.claim(terrain, surface, canopy, normalised)
    cloud = Cloud(clouds)
    if normalised:
        check_writable(cloud, normalised)
    with feedback.step(0, 0.5):
        cloud.prepare()
    grid = cloud.grid(resolution)
    models: dict[str, Any] = {
        "canopy": partial(canopy_of, cloud, grid),
        "terrain": partial(terrain_of, cloud, grid),
    }
    if cloud.is_normalised:
        models["terrain"] = lambda window, canopy=models["canopy"]: 0 * canopy(window)
        if terrain or surface:
            feedback.warn(f"“{cloud.name}” is already normalised, so its terrain is 0 everywhere.")

    def top(window: Window) -> np.ndarray:
        return models["terrain"](window) + models["canopy"](window)

    looks = {}
    rasters = [
        ("canopy", canopy, "canopy_height"),
        ("terrain", terrain, "elevation"),
        ("surface", surface, "surface"),
    ]
    for number, (name, path, band) in enumerate(rasters):
        if path:
            with feedback.step(0.5 + number / 8, 0.625 + number / 8, f"Computing the {name}"):
                written = write_raster(path, grid, [Band(band, "m")], models.get(name, top))[0]
            raster = Raster(RasterInput(str(staging.stage(path))))  # the surface reads the others back
            models[name] = partial(raster.read, bands=raster.bands)
            ramp = written.round_range if name == "canopy" and written.count else None
            looks[name] = Look(f"{cloud.name}: {name}", "m", ramp, is_grey=True)
    models.clear()
    if normalised:
        with feedback.step(0.875, 1, "Writing points"):
            write_cloud(cloud, normalised, as_heights=True)
    return {"looks": looks}
