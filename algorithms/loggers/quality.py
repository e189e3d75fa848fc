"""The parameters of quality control."""

from ...common import inputs
from ...processing_provider.parameters import Field, Group, Number, Switch

QUALITY = Group(
    "QUALITY_CONTROL",
    inputs.QualityControl,
    [
        Switch("CHECK", "Check the readings", "For impossible values, spikes, stuck probes and jumps."),
        Field(
            "UNCHECKED",
            "Channels to leave unchecked",
            "Their readings are all believed.",
            parent="INPUT",
            several=True,
            advanced=True,
        ),
        Number(
            "SPIKE",
            "Least height of a spike",
            "In usual changes from step to step. A lower one flags more.",
            low=2,
            high=1000,
            decimals=1,
            advanced=True,
        ),
        Number(
            "JUMP",
            "A stem's largest real step",
            "In the stem's unit. Every larger step is taken out as a jump. By default it is found from the record, "
            "and frost and thaw are left in.",
            advanced=True,
        ),
    ],
)
