from ...common.inputs import SURFACE_CELL
from ...processing_provider.base import Algorithm
from ...processing_provider.outputs import FileOut, RasterOut
from ...processing_provider.parameters import Number
from .. import clouds, shared


class LidarSurfaces(Algorithm):
    """Makes terrain, surface and pit-free canopy height models from a point cloud, all in metres.

    The ground is classified first if the cloud has none. Ground that was not scanned is nodata.
    """

    title = "Terrain and canopy models"
    section = "LiDAR"
    inputs = [
        clouds.clouds(),
        Number(
            "RESOLUTION",
            "Cell size (m)",
            "About the spacing of the pulses.",
            default=SURFACE_CELL,
            low=0.1,
            high=100,
        ),
        shared.SCHEDULER,
        RasterOut("TERRAIN", "Terrain", "A TIN of the ground points."),
        RasterOut("SURFACE", "Surface", "Terrain plus canopy height."),
        RasterOut("CANOPY", "Canopy height", "Above the terrain."),
        FileOut(
            "NORMALISED",
            "Normalised cloud",
            "Z is the height above the ground.",
            on_request=True,
            filter=clouds.CLOUD_FILES,
        ),
    ]
