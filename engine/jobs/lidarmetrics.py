from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...common.errors import listing
from ...common.inputs import USUAL_CELL, Clouds, Extent, LayerStyle, Metrics, RasterInput
from ..lidar.cloud import Cloud
from ..lidar.names import HEIGHT, lidar_predictors
from ..predictors.kinds.lidar import LidarSource
from ..predictors.writing import write_predictors
from ..raster.area import common_bounds, extent_limit
from ..raster.cluster import on_cluster
from ..raster.grid import Grid, Window
from ..raster.reader import Raster
from ..raster.tiles import Compute, check_raster_path
from ..runtime import feedback, staging
from ..runtime.job import job


@job()
def lidarmetrics(
    clouds: Clouds,
    metrics: Metrics,
    output: str,
    resolution: float | None = None,
    template: RasterInput | None = None,
    extent: Extent | None = None,
    scheduler: str = "",
) -> dict[str, Any]:
    check_raster_path(output)
    staging.claim(output)
    cloud = Cloud(clouds)
    grid = Raster(template).grid if template else cloud.grid(resolution or USUAL_CELL)
    limits = [*extent_limit(extent, grid.crs), ("The grid", grid.bounds, grid.crs)]
    common_bounds([*limits, (cloud.name, cloud.bounds, cloud.crs)], grid.crs)
    if extent or (template and resolution):
        grid = grid.covering(common_bounds(limits, grid.crs), resolution if template else None)
    reading = 0 if scheduler else 0.7
    if not scheduler:
        with feedback.step(0, reading):
            LidarSource(cloud, lidar_predictors(replace(metrics, intensity=False))).prepare(grid)
    if metrics.intensity and cloud.without_intensity:
        feedback.warn(
            f"There is no intensity in {listing(cloud.without_intensity)}, so its metrics are left out."
        )
        metrics = replace(metrics, intensity=False)
    supply = on_cluster(scheduler, partial(_open, clouds, metrics, grid)) if scheduler else None
    with feedback.step(reading, 1, "Computing metrics"):
        write_predictors(output, grid, [LidarSource(cloud, lidar_predictors(metrics))], supply=supply)
    return {
        "styles": {
            "output": LayerStyle(f"{cloud.name}: metrics", is_grey=True, band=HEIGHT.index("h_p95") + 1)
        }
    }


def _open(clouds: Clouds, metrics: Metrics, grid: Grid) -> Compute:
    source = LidarSource(Cloud(clouds), lidar_predictors(metrics))

    def compute(window: Window) -> np.ndarray:
        source.prepare(grid.part(window))
        return source.on_cells(grid, window)

    return compute
