from ...common import choices
from ...common.inputs import COEFFICIENTS
from ...processing_provider.base import Algorithm
from ...processing_provider.outputs import RasterOut
from ...processing_provider.parameters import Choice
from .. import imagery


class TasseledCap(Algorithm):
    """Computes brightness, greenness and wetness from Landsat or Sentinel-2 reflectance.

    The coefficients follow the sensor and processing level, which Prepare imagery records in its output.
    """

    title = "Tasseled cap"
    section = "Predictors"
    inputs = [
        imagery.IMAGE,
        Choice(
            "COEFFICIENTS",
            "Coefficients",
            "Published sets.",
            default=COEFFICIENTS,
            options=choices.TASSELED_CAPS,
        ),
        imagery.image_settings(advanced=False),
        RasterOut("OUTPUT", "Tasseled cap", "Bands brightness, greenness and wetness.", required=True),
    ]
