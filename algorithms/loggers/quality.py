"""The parameters of quality control."""

from ...common import inputs
from ...processing_provider.parameters import Group, Switch

QUALITY = Group(
    "QUALITY_CONTROL",
    inputs.QualityControl,
    [Switch("CHECK", "Check the readings", "For impossible values, spikes, stuck probes and jumps.")],
)
