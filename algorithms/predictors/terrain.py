from ...common import choices
from ...processing_provider.base import Algorithm
from ...processing_provider.outputs import RasterOut
from ...processing_provider.parameters import Choice
from ...processing_provider.rasters import Raster
from .. import imagery


class Terrain(Algorithm):
    """Computes slope, aspect, solar radiation and wetness from an elevation model.

    The model may be in any CRS, degrees included. Aspect is blank on flats; use northness and eastness
    wherever values are averaged or modelled.
    """

    title = "Terrain"
    section = "Predictors"
    inputs = [
        Raster("INPUT", "Elevation model", "Its first band is used.", required=True),
        Choice("TERRAIN", "Bands to compute", "By default all.", options=choices.TERRAIN, several=True),
        imagery.HEIGHT_UNIT,
        RasterOut("OUTPUT", "Terrain", "Angles are in degrees.", required=True),
    ]
