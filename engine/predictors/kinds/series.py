"""Images of several dates as predictors: `nir_t03` is the third date's band, and `clear_t03` whether it was seen."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from ....common.errors import InputError, listing
from ...raster.grid import Window
from ...raster.reader import BandInfo, Raster
from ...raster.warp import warp
from ...runtime import feedback
from ...runtime.kernels import kernel
from ...tables.table import find_name
from ..recipe import Predictor
from ..source import GriddedSource

CLEAR = "clear"
_DATE = re.compile(r"(?<![0-9])((?:19|20)[0-9]{2})[-_.]?(0[1-9]|1[0-2])(?:[-_.]?([0-3][0-9]))?(?![0-9])")


def split_name(name: str) -> tuple[str, int] | None:
    match = re.fullmatch("(.+)_t([0-9]{1,3})", name)
    return (match[1], int(match[2])) if match else None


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


def _bands(raster: Raster) -> dict[str, BandInfo]:
    """Unnamed bands carry their file's name, which differs between dates."""
    is_named = {band: raster.dataset.GetRasterBand(band.number).GetDescription() for band in raster.bands}
    return {band.name if named else f"band{band.number}": band for band, named in is_named.items()}


def series_predictors(rasters: Sequence[Raster]) -> list[Predictor]:
    return [
        Predictor(f"{band}_t{date + 1:02}", "Image series", "series", recipe={"dates": len(rasters)})
        for date in range(len(rasters))
        for band in [*_bands(rasters[0]), CLEAR]
    ]


def check_series_recipe(item: Predictor) -> None:
    parts = split_name(item.name)
    if not parts or not 0 < parts[1] <= item.recipe["dates"]:
        raise ValueError(f"the recipe of “{item.name}” is impossible")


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
    """A cloudy date lies between its clear neighbours. A cell seen on under a third of the dates is nodata."""
    dates = len(stack)
    for cell in range(stack.shape[2]):
        if 3 * stack[:, -1, cell].sum() < dates:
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
            first, last = after if before < 0 else before, before if after == dates else after
            share = (date - first) / (last - first) if last > first else 0.0
            for band in range(stack.shape[1] - 1):
                stack[date, band, cell] = (1 - share) * stack[first, band, cell] + share * stack[
                    last, band, cell
                ]
