from ...common import choices, inputs
from ...processing_provider.outputs import LargeTableOut, TableOut
from ...processing_provider.parameters import Choice, Field, Group, Number
from .. import shared
from .base import SETTLING_DAYS, LoggerAlgorithm, logger_group
from .quality import QUALITY


class Dendrometer(LoggerAlgorithm):
    """Gives the growth and tree water deficit of any number of trees, with their daily cycles and growing seasons.

    Spikes are set aside and jumps corrected. By the zero-growth concept, a stem grows only while it is larger than
    ever before, and what it lacks of that maximum is its deficit. Results are in the readings' unit. What a gap
    hides is left blank, with the reason.
    """

    title = "Analyse dendrometers"
    figures = {"TREES": "Trees"}
    inputs = [
        logger_group(
            Field(
                "STEMS",
                "Stem sizes",
                "A field for each tree, or one for all. By default those that look like a dendrometer, or the "
                "only field of numbers.",
                parent="INPUT",
                several=True,
                argument="channels",
            ),
            Field(
                "STATION_FIELD",
                "Tree",
                "If the trees share one field of sizes. By default a field such as series or tree_id.",
                parent="INPUT",
            ),
        ),
        Group(
            "DENDROMETER_SETTINGS",
            inputs.DendrometerSettings,
            [
                Field(
                    "TEMPERATURE_FIELD",
                    "Air temperature",
                    "To mark frost. Unless the stem sizes are chosen, it is found by its name.",
                    parent="INPUT",
                ),
                Choice(
                    "TO_RADIUS",
                    "Convert to radius",
                    "Most papers give growth and deficit of the radius.",
                    options=choices.TO_RADIUS,
                ),
                Choice(
                    "YEAR_START",
                    "Years start in",
                    "So that one year holds one growing season.",
                    options=choices.YEAR_STARTS,
                ),
                Number(
                    "SEASON_SHARE",
                    "Growth before the season's start (%)",
                    "A share of the year's. As much is left at its end.",
                    low=0.1,
                    high=25,
                    decimals=1,
                    advanced=True,
                ),
                SETTLING_DAYS,
            ],
        ),
        QUALITY,
        shared.ENCODING,
        LargeTableOut(
            "OUTPUT", "Series", "Each tree's readings, corrected size, growth and deficit.", required=True
        ),
        LargeTableOut("DAILY", "Days", "Each tree's daily minimum, maximum, amplitude, growth and deficit."),
        TableOut("SEASONS", "Seasons", "Each tree's yearly growth, with its start and end."),
        shared.report(),
    ]
