from ...processing_provider.base import Algorithm
from ...processing_provider.outputs import RasterOut
from .. import imagery


class Texture(Algorithm):
    """Computes the eight grey-level co-occurrence measures, by ENVI's convention.

    Pairs with nodata are left out, and outliers do not stretch the grey levels.
    """

    title = "Texture"
    section = "Predictors"
    inputs = [
        imagery.IMAGE,
        imagery.BANDS,
        imagery.texture(),
        RasterOut("OUTPUT", "Texture", "Bands such as nir_contrast.", required=True),
    ]
