from ...processing_provider.base import Algorithm
from .. import learning, shared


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
        learning.training("INPUT"),
        shared.ENCODING,
        learning.deliverables(needs_model=True),
    ]
