from ...common import choices, inputs
from ...processing_provider.outputs import LargeTableOut, TableOut
from ...processing_provider.parameters import Choice, Field, Group, Number, Switch
from .. import learning, shared
from .base import LSTM_LAYERS, LoggerAlgorithm, logger_group
from .quality import QUALITY


class FillGaps(LoggerAlgorithm):
    """Checks sensor series, fills their gaps, and gives each filled value a 90% interval.

    Blank cells, fault codes and missing rows are gaps. Your readings never change: one that is not believed is
    flagged, and a cleaned series stands beside it. A gap that cannot be known stays blank, with the reason.
    """

    title = "Fill sensor gaps"
    figures = {"FILLED": "Values filled"}
    inputs = [
        logger_group(
            Field("CHANNELS", "Channels", "By default all fields of numbers.", parent="INPUT", several=True),
            Field(
                "STATION_FIELD",
                "Station",
                "If there are several; they help to fill each other.",
                parent="INPUT",
            ),
        ),
        Group(
            "FILLING",
            inputs.Filling,
            [
                Choice("METHOD", "Method", "L² needs PyTorch.", options=choices.FILL_METHODS),
                Number(
                    "MAX_GAP",
                    "Longest gap to fill (days)",
                    "By default as long as could be tested, up to 60 days.",
                    high=60,
                    advanced=True,
                ),
                Choice(
                    "NETWORK",
                    "L²: network",
                    "The second is our variant. It was quicker and more accurate on real stations.",
                    options=choices.L2_NETWORKS,
                    advanced=True,
                ),
                Number(
                    "TRUNCATION",
                    "LRTC-TNN: truncation",
                    "The share of each rank kept whole.",
                    low=0.01,
                    high=0.9,
                    advanced=True,
                ),
                Switch(
                    "LRTC", "L²: start from LRTC-TNN", "Otherwise from linear interpolation.", advanced=True
                ),
                Number(
                    "CONVOLUTIONS", "L²: convolutions", "For ablations.", high=3, whole=True, advanced=True
                ),
                LSTM_LAYERS,
                Switch("ATTENTION", "L²: self-attention", "For ablations.", advanced=True),
                learning.SEED,
            ],
        ),
        QUALITY,
        shared.ENCODING,
        LargeTableOut(
            "OUTPUT",
            "Filled table",
            "Your table, with fields such as tair_filled, tair_lower, tair_upper and tair_flag for each channel.",
            required=True,
        ),
        LargeTableOut(
            "CLEANED",
            "Cleaned series",
            "Only the time and the channels, without faults and jumps, and filled.",
            on_request=True,
        ),
        TableOut(
            "SUMMARY",
            "Summary by channel",
            "What was rejected, filled and left blank, and the fills' RMSE.",
            on_request=True,
        ),
        shared.report(),
    ]
