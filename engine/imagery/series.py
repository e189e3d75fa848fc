"""Images of several dates."""

from __future__ import annotations

import re

from ...common.errors import InputError, listing
from ..raster.reader import Raster
from ..runtime import feedback

_DATE = re.compile(r"(?<![0-9])((?:19|20)[0-9]{2})[-_.]?(0[1-9]|1[0-2])(?:[-_.]?([0-3][0-9]))?(?![0-9])")


def in_order(rasters: list[Raster]) -> list[Raster]:
    """By the dates in their names if all have one, and else as given."""
    if len(rasters) == 1:
        raise InputError("SERIES needs images of two or more dates. Give a single one as IMAGE.")
    dates = [match.groups("") for raster in rasters if (match := _DATE.search(raster.name))]
    if len(dates) == len(rasters):
        rasters = [rasters[index] for index in sorted(range(len(dates)), key=dates.__getitem__)]
    if rasters:
        feedback.info(f"The series runs: {listing((raster.name for raster in rasters), 24)}.")
    return rasters
