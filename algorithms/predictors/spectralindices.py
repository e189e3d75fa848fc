from ...processing_provider.base import Algorithm
from ...processing_provider.outputs import RasterOut
from .. import imagery


class SpectralIndices(Algorithm):
    """Computes vegetation indices, catalogue indices or your own formulas.

    With nothing chosen, it computes the ten vegetation indices that the bands allow, or the 17 visible-light
    ones for an image without near infrared. Division by zero gives nodata.
    """

    title = "Spectral indices"
    section = "Predictors"
    inputs = [
        imagery.IMAGE,
        imagery.indices(),
        imagery.image_settings(advanced=False),
        RasterOut("OUTPUT", "Indices", "A band each.", required=True),
    ]
