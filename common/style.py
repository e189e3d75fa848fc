"""What a job says of its outputs, beside writing them."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class LayerStyle:
    """How an output wants to be shown in QGIS."""

    title: str
    unit: str = ""
    ramp: tuple[float, float] | None = None  # band 1's range, for a colour ramp
    status_band: int | None = None
    colours: list[tuple[int, float, float]] = field(default_factory=list)  # red, green, blue: band and range
    is_grey: bool = False  # one band alone, where mixing the first three as colours would mean nothing
    band: int = 1
    is_outlined: bool = False  # polygons, so that they do not hide the map below
    is_signed: bool = False  # a change: the ramp diverges from 0, as far to either side
    label_field: str = ""  # points, drawn to stand out on imagery and labelled with this field
    is_on_top: bool = False  # of the job's other outputs, which would hide it


CHANGE_COLOURS = ["#7f2704", "#e08a3c", "#f7f7f2", "#5aa9a0", "#01443a"]  # from loss to gain
UNLIKE_BESIDE_LOSSES = "#e7298a"  # the usual colour of ground unlike the plots would pass for a loss


def centred(low: float, high: float) -> tuple[float, float]:
    """The least range around 0 that holds this one."""
    reach = max(abs(low), abs(high)) or 1.0
    return -reach, reach
