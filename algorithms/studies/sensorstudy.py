from ...common import inputs
from ...processing_provider.base import Algorithm
from ...processing_provider.outputs import TableOut
from ...processing_provider.parameters import Field, Group, Switch
from .. import learning, shared
from ..loggers.base import GROWTH_FIGURES, GROWTH_TEXTS, HORIZON, IMPORTANCE, LOOKBACK, STEM, logger_group
from ..loggers.quality import QUALITY


class SensorStudy(Algorithm):
    """Repeats the study “L²” (Forests 16(6), 895) on one tree's logger table, and gives its tables in one report.

    It fills the gaps by L², predicts the stem's change and ranks the drivers by SHAP. Both networks are tested beside
    their ablations and the study's rivals. That trains over a hundred networks, so it takes minutes. Needs PyTorch.
    """

    title = "Sensor study: gaps and stem growth by L²"
    section = "Published studies"
    figures = {"FILLED": "Values filled", **GROWTH_FIGURES}
    texts = GROWTH_TEXTS
    first = ("INPUT", "TIME_FIELD", "TARGET")
    inputs = [
        logger_group(
            Field(
                "CHANNELS",
                "Channels",
                "They are filled, and are the stem's drivers. By default all fields of numbers.",
                parent="INPUT",
                several=True,
            )
        ),
        STEM,
        Group("GROWTH_SETTINGS", inputs.GrowthSettings, [HORIZON, LOOKBACK, learning.SEED]),
        QUALITY,
        Switch(
            "ABLATIONS", "Test the networks without each part", "The study's Tables 1 to 3.", default=True
        ),
        Switch("RIVALS", "Test the study's rival methods", "Its Tables 4 to 6.", default=True),
        shared.ENCODING,
        TableOut("OUTPUT", "Filled table", "By L², with a flag for each filled value.", required=True),
        TableOut("FORECASTS", "Forecasts", "Each tested time, with the stem's size by every model."),
        IMPORTANCE,
        shared.report(),
    ]
