"""What quality control found, and how."""

from __future__ import annotations

from ....common.inputs import QualityControl
from ...loggers.quality import Quality
from ...loggers.series import Series
from ..citing import Methods
from ..document import Report


def add_quality(report: Report, series: Series, quality: Quality) -> None:
    """A section with each channel's flags."""


def describe_quality(methods: Methods, series: Series, quality: Quality, settings: QualityControl) -> None:
    """A paragraph of the methods."""
