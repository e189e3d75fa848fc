from ...common.inputs import USUAL_CELL
from ...processing_provider.base import Algorithm
from ...processing_provider.outputs import RasterOut
from ...processing_provider.parameters import Box, Number
from ...processing_provider.rasters import Raster
from .. import clouds, shared


class LidarMetrics(Algorithm):
    """Computes height, density and intensity metrics and canopy cover for each cell of a grid.

    The cloud need not be normalised or classified. A clearing that was scanned is 0; ground that was not is nodata.
    To map stock, you can also give the cloud straight to Map stock.
    """

    title = "LiDAR metrics"
    section = "LiDAR"
    inputs = [
        clouds.clouds(),
        Number(
            "RESOLUTION",
            "Cell size (m)",
            f"By default {USUAL_CELL:g}, or the template's. Match the plots' area.",
            low=0.5,
            high=1000,
        ),
        Raster("TEMPLATE", "Template", "A raster whose grid the output follows."),
        clouds.metrics(is_extra=False),
        Box("EXTENT", "Extent", "By default the whole cloud, or the template.", advanced=True),
        shared.SCHEDULER,
        RasterOut("OUTPUT", "Metrics", "Bands such as h_p95, h_mean, cover and i_mean.", required=True),
    ]
