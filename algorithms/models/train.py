from ...processing_provider.base import Algorithm
from ...processing_provider.outputs import FileOut
from .. import shared


class Train(Algorithm):
    """Fits and validates a model on a table of plots with predictors.

    The table needs no geometry: the model can be applied to any raster whose bands have the predictors'
    names. Errors are measured on plots that the model has not seen.
    """

    title = "Train model"
    section = "Models"
    figures = shared.FIGURES
    first = ("INPUT", "TARGET", "UNIT")
    inputs = [
        shared.COLUMNS,
        shared.training("INPUT"),
        shared.ENCODING,
        FileOut(
            "MODEL", "Model", "For Predict map and Predict table.", required=True, filter=shared.MODEL_FILES
        ),
        shared.REPORT,
    ]
