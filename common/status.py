"""Why a cell of a map has an estimate, or has none. Maps, totals, reports and the dock all read this."""

from __future__ import annotations

from enum import IntEnum

STATUS_BAND = "status"  # a masked map's last band


class Status(IntEnum):
    """The values are stored in users' maps."""

    NON_FOREST = 0
    MAPPED = 1
    UNOBSERVED = 2
    UNLIKE_THE_PLOTS = 3

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    Status.NON_FOREST: "Non-forest",
    Status.MAPPED: "Mapped",
    Status.UNOBSERVED: "Unobserved",
    Status.UNLIKE_THE_PLOTS: "Unlike every plot",
}
