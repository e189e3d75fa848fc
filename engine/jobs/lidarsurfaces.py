from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from ...common.cloud_inputs import Clouds
from ...common.inputs import RasterInput
from ...common.style import LayerStyle
from ..lidar.cloud import Cloud
from ..lidar.store import BUCKET
from ..lidar.surfaces import canopy_of, terrain_of
from ..lidar.writing import check_writable, write_cloud
from ..raster.cluster import Cluster
from ..raster.geotiff import Band
from ..raster.grid import Grid, Window
from ..raster.reader import Raster
from ..raster.tiles import write_raster
from ..raster.work import Work
from ..runtime import feedback, staging
from ..runtime.job import job

_BANDS = {"canopy": "canopy_height", "terrain": "elevation", "surface": "surface"}
_PROGRESS = (0, 0.625, 0.75, 0.875)  # where each raster starts; the first has to read the points
_MARGIN = 2 * BUCKET  # metres around a tile whose points may shape it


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
    """Writes canopy height, terrain, surface and the normalised cloud."""
    staging.claim(terrain, surface, canopy, normalised)
    cloud = Cloud(clouds, is_rewritten=bool(normalised))
    if normalised:
        check_writable(cloud, normalised)
    grid, styles = cloud.grid(resolution), {}
    wanted = {name: path for name, path in zip(_BANDS, (canopy, terrain, surface)) if path}
    written: dict[str, Raster] = {}
    for number, (name, path) in enumerate(wanted.items()):
        work, cluster = _work(cloud, grid, name, written), None
        if len(written) == 2:  # the surface is the sum of those two
            work = Work(work.compute, occupied=work.occupied)
        elif scheduler:
            cluster = Cluster(scheduler, partial(_open_work, clouds, grid, name))
        with feedback.step(_PROGRESS[number], _PROGRESS[number + 1], f"Computing the {name}"):
            cells = write_raster(path, grid, [Band(_BANDS[name], "m")], work, cluster=cluster)[0]
        written[name] = Raster(RasterInput(str(staging.stage(path))))
        ramp = cells.round_range if name == "canopy" and cells.count else None
        styles[name] = LayerStyle(f"{cloud.name}: {name}", "m", ramp, is_grey=True)
    if normalised:
        start = _PROGRESS[len(wanted)]
        with feedback.step(start, (start + 1) / 2):
            cloud.prepare()
        with feedback.step((start + 1) / 2, 1, "Writing points"):
            write_cloud(cloud, normalised, as_heights=True)
    return {"styles": styles}


def _open_work(clouds: Clouds, grid: Grid, name: str) -> Work:
    return _work(Cloud(clouds), grid, name, {})


def _work(cloud: Cloud, grid: Grid, name: str, written: dict[str, Raster]) -> Work:
    def prepare(window: Window) -> None:
        halo = int(_MARGIN / grid.cell_size) + 1
        cloud.prepare(cloud.box_of(grid, window.grown(halo)))
        if cloud.is_normalised and name != "canopy":
            feedback.warn(f"“{cloud.name}” is already normalised, so its terrain is 0 everywhere.")

    def heights(of: str, window: Window) -> np.ndarray:
        if of in written:
            return written[of].read(window, written[of].bands)
        if of == "surface":
            return heights("terrain", window) + heights("canopy", window)
        if of == "canopy":
            return canopy_of(cloud, grid, window)
        if cloud.is_normalised:
            return np.where(np.isnan(heights("canopy", window)), np.nan, 0)
        return terrain_of(cloud, grid, window)

    return Work(partial(heights, name), prepare, 0 if written else 0.8, partial(cloud.occupied, grid))
