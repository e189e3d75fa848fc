from ...common import choices, inputs
from ...processing_provider.outputs import TableOut
from ...processing_provider.parameters import Choice, Field, Group, Switch
from .. import learning, shared
from .base import (
    GROWTH_FIGURES,
    GROWTH_TEXTS,
    HORIZON,
    IMPORTANCE,
    LOOKBACK,
    LSTM_LAYERS,
    SETTLING_DAYS,
    STEM,
    LoggerAlgorithm,
    logger_group,
)
from .quality import QUALITY


class Growth(LoggerAlgorithm):
    """Predicts a stem's change, growth or water deficit from weather and soil, and ranks the drivers by SHAP.

    An LSTM network and a linear model are tested forward in time, beside persistence and a steady trend, and the
    best one ranks the drivers. Give one tree's record as it was logged. Only the network needs PyTorch.
    """

    title = "Explain stem growth"
    figures = GROWTH_FIGURES
    texts = GROWTH_TEXTS
    first = ("INPUT", "TIME_FIELD", "TARGET")
    inputs = [
        logger_group(
            Field(
                "PREDICTORS",
                "Drivers",
                "By default all other numbers.",
                parent="INPUT",
                several=True,
                argument="channels",
            )
        ),
        STEM,
        Group(
            "GROWTH_SETTINGS",
            inputs.GrowthSettings,
            [
                Choice(
                    "RESPONSE",
                    "Explain",
                    "Growth and deficit are by the zero-growth concept.",
                    options=choices.STEM_RESPONSES,
                ),
                Choice(
                    "MODEL",
                    "Model",
                    "Persistence and a steady trend are always tested too.",
                    options=choices.GROWTH_MODELS,
                ),
                HORIZON,
                LOOKBACK,
                Switch(
                    "CONCURRENT",
                    "Also use the weather during the change",
                    "This explains, but is no forecast.",
                ),
                SETTLING_DAYS,
                LSTM_LAYERS,
                Switch("FEATURE_ATTENTION", "Attention over the drivers", "For ablations.", advanced=True),
                Switch("TEMPORAL_ATTENTION", "Attention over time", "For ablations.", advanced=True),
                learning.SEED,
            ],
        ),
        QUALITY,
        shared.ENCODING,
        TableOut("OUTPUT", "Forecasts", "Each tested time, with every model's value.", required=True),
        IMPORTANCE,
        shared.report(),
    ]
