"""What the algorithms for logger tables share."""

from __future__ import annotations

from ...common import choices, inputs
from ...processing_provider.base import Algorithm
from ...processing_provider.outputs import TableOut
from ...processing_provider.parameters import Choice, Field, Group, Number, Parameter
from ...processing_provider.tables import LoggerTable

LSTM_LAYERS = Number("LSTM_LAYERS", "LSTM layers", "For ablations.", low=1, high=3, whole=True, advanced=True)
STEM = Field("TARGET", "Stem diameter or radius", "In any unit.", parent="INPUT", required=True)
HORIZON = Number(
    "HORIZON", "Hours ahead", "The span of the change to predict.", low=0.1, high=2400, decimals=1
)
LOOKBACK = Number(
    "LOOKBACK", "Hours back", "How much of the past the model sees.", low=0.1, high=9600, decimals=1
)
SETTLING_DAYS = Number(
    "SETTLING_DAYS",
    "Days of growth until the maximum is trusted",
    "A record may begin in frost or drought. With 0, growth and deficit count from the first reading.",
    high=365,
    whole=True,
    advanced=True,
)
IMPORTANCE = TableOut("IMPORTANCE", "Drivers", "By their mean absolute SHAP value.")
GROWTH_FIGURES = {
    "RMSE": "Validated RMSE",
    "NETWORK_RMSE": "RMSE of the network",
    "PERSISTENCE_RMSE": "RMSE of persistence",
    "LINEAR_RMSE": "RMSE of the linear model",
}
GROWTH_TEXTS = {"MODEL_USED": "The model that ranks the drivers"}


class LoggerAlgorithm(Algorithm):
    section = "Sensors"

    def groupId(self) -> str:
        return "sensors"  # released ids stay, whatever the folder is called


def logger_group(*others: Parameter) -> Group:
    return Group(
        "LOGGER",
        inputs.Logger,
        [
            LoggerTable(
                "INPUT",
                "Logger table",
                "A Campbell, TOMST, HOBO, METER or FLUXNET file as it is, or any table with a row for each time. "
                "QGIS says that it cannot load a .dat, but the file is read all the same.",
                required=True,
            ),
            Field(
                "TIME_FIELD",
                "Time",
                "One field; or date and time; or year, day of year and hour; or year, month, day, hour and minute. "
                "By default, fields with such names.",
                parent="INPUT",
                several=True,
            ),
            Choice(
                "DATE_ORDER",
                "Order of dates",
                "Needed where 03/04 could be either.",
                options=choices.DATE_ORDERS,
            ),
            *others,
        ],
    )
