from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ...common.inputs import Clouds, LayerStyle, RasterInput
from ..lidar.cloud import Cloud
from ..lidar.store import BUCKET
from ..lidar.surfaces import canopy_of, terrain_of
from ..lidar.writing import check_writable, write_cloud
from ..raster.cluster import on_cluster
from ..raster.grid import Grid, Window
from ..raster.reader import Raster
from ..raster.tiles import Band, Compute, write_raster
from ..runtime import feedback, staging
from ..runtime.job import job


@job()
def lidarsurfaces(
    clouds: Clouds,
    resolution: float,
    terrain: str | None = None,
    surface: str | None = None,
    canopy: str | None = None,
    normalised: str | None = None,
    scheduler: str = "",
) -> dict[str, Any]:
    staging.claim(terrain, surface, canopy, normalised)
    cloud = Cloud(clouds)
    if normalised:
        check_writable(cloud, normalised)
    if normalised or not scheduler:
        with feedback.step(0, 0.5):
            cloud.prepare()
    if cloud.is_normalised and (terrain or surface):
        feedback.warn(f"“{cloud.name}” is already normalised, so its terrain is 0 everywhere.")
    grid, styles = cloud.grid(resolution), {}
    written: dict[str, Raster] = {}
    rasters = [
        ("canopy", canopy, "canopy_height"),
        ("terrain", terrain, "elevation"),
        ("surface", surface, "surface"),
    ]
    for number, (name, path, band) in enumerate(rasters):
        if path:
            compute = partial(_model, cloud, grid, written, name)
            is_spread = scheduler and len(written) < 2
            supply = on_cluster(scheduler, partial(_open, clouds, grid, name)) if is_spread else None
            with feedback.step(0.5 + number / 8, 0.625 + number / 8, f"Computing the {name}"):
                cells = write_raster(path, grid, [Band(band, "m")], compute, supply=supply)[0]
            written[name] = Raster(RasterInput(str(staging.stage(path))))
            ramp = cells.round_range if name == "canopy" and cells.count else None
            styles[name] = LayerStyle(f"{cloud.name}: {name}", "m", ramp, is_grey=True)
    if normalised:
        with feedback.step(0.875, 1, "Writing points"):
            write_cloud(cloud, normalised, as_heights=True)
    return {"styles": styles}


def _model(cloud: Cloud, grid: Grid, written: dict[str, Raster], name: str, window: Window) -> np.ndarray:
    if name in written:
        return written[name].read(window, written[name].bands)
    part = partial(_model, cloud, grid, written, window=window)
    if name == "surface":
        return part("terrain") + part("canopy")
    if name == "terrain":
        return 0 * part("canopy") if cloud.is_normalised else terrain_of(cloud, grid, window)
    return canopy_of(cloud, grid, window)


def _open(clouds: Clouds, grid: Grid, name: str) -> Compute:
    cloud = Cloud(clouds)

    def compute(window: Window) -> np.ndarray:
        cloud.prepare(
            np.multiply(grid.bounds_of(window.grown(int(2 * BUCKET / grid.cell_size) + 1)), cloud.unit)
        )
        return _model(cloud, grid, {}, name, window)

    return compute
