from ...processing_provider.base import Algorithm
from ...processing_provider.outputs import TableOut
from ...processing_provider.parameters import Field
from ...processing_provider.tables import Table
from .. import shared


class PredictTable(Algorithm):
    """Applies a saved model to the rows of a table, such as plots or stands with their predictors."""

    title = "Predict table"
    section = "Mapping"
    inputs = [
        shared.MODEL,
        Table(
            "INPUT",
            "Table with predictors",
            "It needs a field for each of the model's predictors.",
            required=True,
        ),
        Field(
            "AREA_FIELD",
            "Field with the area (ha)",
            "Adds each row's total as predicted_total.",
            parent="INPUT",
            advanced=True,
        ),
        *shared.coordinates("INPUT"),
        shared.EXTRAPOLATE,
        shared.ADD_RESIDUALS,
        shared.BAND_MAP,
        shared.ENCODING,
        TableOut(
            "OUTPUT",
            "Predictions",
            "The table, with predicted, its 90% interval (lower, upper), applicable and status.",
            required=True,
        ),
    ]
