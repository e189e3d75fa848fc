"""Images of several dates as predictors: `nir_t03` is the third date's band, and `clear_t03` whether it was seen."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ....common.errors import InputError, listing
from ....common.inputs import Candidates
from ...raster.grid import Window
from ...raster.reader import BandInfo, Raster
from ...raster.warp import warp
from ...runtime.kernels import kernel
from ...tables.table import find_name
from ..catalogue import Catalogue
from ..conditions import Conditions, date_span
from ..recipe import Predictor
from ..request import Request
from ..source import GriddedSource, Source
from . import Kind

CLEAR = "clear"
_CLEAR_ONE_IN = 3  # a cell that is seen on fewer of the dates is nodata; our own choice


def split_name(name: str) -> tuple[str, int] | None:
    match = re.fullmatch("(.+)_t([0-9]{1,3})", name)
    return (match[1], int(match[2])) if match else None


def _bands(raster: Raster) -> dict[str, BandInfo]:
    """Unnamed bands carry their file's name, which differs between dates."""
    is_named = {band: raster.dataset.GetRasterBand(band.number).GetDescription() for band in raster.bands}
    return {band.name if named else f"band{band.number}": band for band, named in is_named.items()}


class SeriesSource(GriddedSource):
    def __init__(self, rasters: Sequence[Raster], predictors: Sequence[Predictor]) -> None:
        super().__init__("The image series", rasters[0].grid, predictors)
        if wrong := {item.recipe["dates"] for item in predictors} - {len(rasters)}:
            raise InputError(f"The model was trained on {wrong.pop()} dates, and SERIES has {len(rasters)}.")
        parts = [split_name(item.name) or ("", 0) for item in predictors]
        names = sorted({band for band, _ in parts} - {CLEAR}) or list(_bands(rasters[0]))[:1]
        self._dates = [date - 1 for _, date in parts]
        self._planes = [[*names, CLEAR].index(band) for band, _ in parts]
        self._images = []
        for raster in rasters:
            own = _bands(raster)
            if absent := [name for name in names if not find_name(name, own)]:
                raise InputError(
                    f"“{raster.name}” of the series lacks {listing(absent)}. It has: {listing(own)}."
                )
            self._images.append((raster, [own[find_name(name, own) or name] for name in names]))
        each = [Conditions.of_raster(raster) for raster in rasters]
        self.conditions = replace(each[0], date=date_span(one.date for one in each))
        self.layers += len(rasters) * (len(names) + 1)

    def read(self, window: Window) -> np.ndarray:
        count = len(self._images[0][1])
        stack = np.empty((len(self._images), count + 1, *window.shape), np.float32)
        for planes, (raster, bands) in zip(stack, self._images):
            planes[:-1] = warp(
                partial(raster.read, bands=bands), raster.grid, np.zeros(count, bool), self.grid, window
            )
            planes[-1] = ~np.isnan(planes[:-1]).any(axis=0)
        _bridge_clouds(stack.reshape(*stack.shape[:2], -1))
        return stack[self._dates, self._planes]


@kernel
def _bridge_clouds(stack: np.ndarray) -> None:
    """A cloudy date lies between its clear neighbours. The last band says which dates are clear."""
    dates = len(stack)
    for cell in range(stack.shape[2]):
        if _CLEAR_ONE_IN * stack[:, -1, cell].sum() < dates:
            stack[:, :, cell] = np.nan
            continue
        before = -1
        for date in range(dates):
            if stack[date, -1, cell]:
                before = date
                continue
            after = date
            while after < dates and not stack[after, -1, cell]:
                after += 1
            first = before if before >= 0 else after
            last = after if after < dates else before
            share = (date - first) / (last - first) if last > first else 0.0
            for band in range(stack.shape[1] - 1):
                earlier, later = stack[first, band, cell], stack[last, band, cell]
                stack[date, band, cell] = (1 - share) * earlier + share * later


def _offer(catalogue: Catalogue, settings: Candidates) -> list[Predictor]:
    rasters = catalogue.series
    return [
        Predictor(f"{band}_t{date + 1:02}", "Image series", "series", recipe={"dates": len(rasters)})
        for date in range(len(rasters))
        for band in [*_bands(rasters[0]), CLEAR]
    ]


def _is_sound(predictor: Predictor) -> bool:
    _, date = split_name(predictor.name) or ("", 0)
    return 0 < date <= predictor.recipe["dates"]


def _can_give(request: Request, predictor: Predictor) -> bool:
    return bool(request.catalogue.series) and not request.is_renamed(predictor)


def _open(request: Request, predictors: list[Predictor]) -> list[Source]:
    return [SeriesSource(request.catalogue.series, predictors)]


KIND = Kind(_offer, _is_sound, _can_give, _open, "SERIES")
