from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from ...common.cloud_inputs import Clouds, Metrics
from ...common.errors import listing
from ...common.inputs import USUAL_CELL, Extent, RasterInput
from ...common.style import LayerStyle
from ..lidar.cloud import Cloud
from ..lidar.names import HEIGHT
from ..predictors.cloud_source import CloudSource, with_margin
from ..predictors.kinds.lidar import lidar_predictors
from ..predictors.stack import PredictorStack
from ..predictors.writing import write_predictors
from ..raster.area import common_bounds, extent_limit
from ..raster.cluster import Cluster
from ..raster.grid import Grid
from ..raster.reader import Raster
from ..raster.work import Work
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
    """Writes height and intensity statistics for each cell of a grid."""
    staging.claim(output)
    cloud = Cloud(clouds)
    grid = Raster(template).grid if template else cloud.grid(resolution or USUAL_CELL)
    limits = [*extent_limit(extent, grid.crs), ("The grid", grid.bounds, grid.crs)]
    common_bounds([*limits, (cloud.name, cloud.bounds, cloud.crs)], grid.crs)
    if extent or (template and resolution):
        grid = grid.covering(common_bounds(limits, grid.crs), resolution if template else None)
    box = with_margin(cloud.box_of(grid, grid.window), metrics.tree_metrics)
    if metrics.intensity and (lacking := cloud.without_intensity(box)):
        feedback.warn(f"There is no intensity in {listing(lacking)}, so its metrics are left out.")
        metrics = replace(metrics, intensity=False)
    cluster = Cluster(scheduler, partial(_open_work, clouds, metrics, grid)) if scheduler else None
    with feedback.step(0, 1, "Computing metrics"):
        write_predictors(output, grid, _stack(cloud, metrics), cluster=cluster)
    return {
        "styles": {
            "output": LayerStyle(f"{cloud.name}: metrics", is_grey=True, band=HEIGHT.index("h_p95") + 1)
        }
    }


def _stack(cloud: Cloud, metrics: Metrics) -> PredictorStack:
    return PredictorStack([CloudSource(cloud, lidar_predictors(metrics))])


def _open_work(clouds: Clouds, metrics: Metrics, grid: Grid) -> Work:
    return _stack(Cloud(clouds), metrics).work(grid)
