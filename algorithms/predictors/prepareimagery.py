from ...common import inputs
from ...processing_provider.base import Algorithm
from ...processing_provider.outputs import RasterOut
from ...processing_provider.parameters import Box, File, Files, Group, Number, Switch
from ...processing_provider.rasters import Raster
from .. import imagery


class PrepareImagery(Algorithm):
    """Turns Landsat or Sentinel-2 products, as downloaded, into cloud-masked reflectance with named bands.

    Level 2 products give surface reflectance. Level 1 products give top-of-atmosphere reflectance; there is
    no full atmospheric correction. Several scenes give their median, in which each pass of a satellite counts once.
    """

    title = "Prepare imagery"
    section = "Predictors"
    inputs = [
        Group(
            "SCENE_SETTINGS",
            inputs.SceneSettings,
            [
                File(
                    "INPUT",
                    "Product",
                    "Its …_MTL.txt or MTD_MSIL….xml, its archive, or a folder of one or more products.",
                    required=True,
                ),
                Files("SCENES", "More products", "For a median composite."),
                *imagery.SEASON,
                Raster("DEM", "Elevation model", "Levels the shading of slopes, by the C correction."),
                Switch("DARK_OBJECT", "Subtract haze", "Dark-object subtraction, for Level 1 products only."),
                Switch(
                    "MASK_CLOUDS", "Mask cloud and shadow", "By the product's quality band.", advanced=True
                ),
                Switch("MASK_SNOW", "Mask snow too", "By the same band.", advanced=True),
                imagery.HEIGHT_UNIT,
                Number(
                    "RESOLUTION",
                    "Cell size (m)",
                    "By default the finest band's.",
                    low=1,
                    high=100_000,
                    advanced=True,
                ),
                Box("EXTENT", "Extent", "By default all that the scenes cover.", advanced=True),
            ],
        ),
        RasterOut("OUTPUT", "Reflectance", "Bands blue, green, red, nir, swir1 and so on.", required=True),
        imagery.looks(on_request=True),
    ]
