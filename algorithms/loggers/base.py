"""What the algorithms for logger tables share."""

from __future__ import annotations

from ...common import choices, inputs
from ...processing_provider.base import Algorithm
from ...processing_provider.parameters import Choice, Field, Group, Number, Parameter
from ...processing_provider.tables import Table

LSTM_LAYERS = Number("LSTM_LAYERS", "LSTM layers", "For ablations.", low=1, high=3, whole=True, advanced=True)


class LoggerAlgorithm(Algorithm):
    section = "Sensors"

    def groupId(self) -> str:
        return "sensors"  # released ids stay, whatever the folder is called


def logger_group(*others: Parameter) -> Group:
    return Group(
        "LOGGER",
        inputs.Logger,
        [
            Table("INPUT", "Logger table", "One row for each time.", required=True),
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
