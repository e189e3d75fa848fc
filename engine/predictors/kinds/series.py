"""Images of several dates as predictors: `nir_t03` is the third date's band, and `clear_t03` whether it was seen."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from ....common.errors import InputError
from ....common.inputs import Candidates
from ...imagery.series import SeriesImage, check_one_scale
from ...raster.grid import Window
from ...raster.warp import warp
from ...runtime.kernels import kernel
from ..catalogue import Catalogue
from ..conditions import Conditions
from ..recipe import Predictor
from ..request import Request
from ..source import GriddedSource, Source
from . import Kind

CLEAR = "clear"
_MAGNITUDE = "magnitude"  # in a recipe: how large the values of that band and date were in training
_CLEAR_ONE_IN = 3  # a cell that is seen on fewer of the dates is nodata; our own choice


def split_name(name: str) -> tuple[str, int] | None:
    match = re.fullmatch("(.+)_t([0-9]{1,3})", name)
    return (match[1], int(match[2])) if match else None


def _check_scale_as_trained(image: SeriesImage, band: str, predictor: Predictor) -> None:
    trained, found = predictor.recipe.get(_MAGNITUDE), image.spread(band)
    if trained and found and image.is_on_another_scale(band, trained):
        raise InputError(
            f"“{image.name}” of the series is on another scale than the model's: {band} reaches about "
            f"{found.magnitude:.4g}, and in training {trained:.4g}. SCALE does not apply to SERIES. Give images "
            "that are scaled as in training (Prepare imagery gives reflectance), or train again on these."
        )


class SeriesSource(GriddedSource):
    def __init__(self, images: Sequence[SeriesImage], predictors: Sequence[Predictor]) -> None:
        super().__init__("The image series", images[0].grid, predictors)
        if wrong := {item.recipe["dates"] for item in predictors} - {len(images)}:
            raise InputError(f"The model was trained on {wrong.pop()} dates, and SERIES has {len(images)}.")
        parts = [split_name(item.name) or ("", 0) for item in predictors]
        names = sorted({band for band, _ in parts} - {CLEAR}) or list(images[0].measured)[:1]
        self._dates = [date - 1 for _, date in parts]
        self._planes = [[*names, CLEAR].index(band) for band, _ in parts]
        self._images = [(image.raster, image.named(names)) for image in images]
        self.conditions, self.reads = Conditions.of_series(images), self._images
        check_one_scale(images, names)
        for (band, date), predictor in zip(parts, predictors):
            _check_scale_as_trained(images[date - 1], band, predictor)
        self.layers += len(images) * (len(names) + 1)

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
    images, predictors = catalogue.series_images, []
    for date, image in enumerate(images, 1):
        for band in [*images[0].measured, CLEAR]:
            recipe: dict[str, float] = {"dates": len(images)}
            if spread := image.spread(band):
                recipe[_MAGNITUDE] = spread.magnitude
            predictors.append(Predictor(f"{band}_t{date:02}", "Image series", "series", recipe=recipe))
    return predictors


def _is_sound(predictor: Predictor) -> bool:
    _, date = split_name(predictor.name) or ("", 0)
    return 0 < date <= predictor.recipe["dates"] and predictor.recipe.get(_MAGNITUDE, 1) > 0


def _can_give(request: Request, predictor: Predictor) -> bool:
    return bool(request.catalogue.series) and not request.is_renamed(predictor)


def _open(request: Request, predictors: list[Predictor]) -> list[Source]:
    return [SeriesSource(request.catalogue.series_images, predictors)]


KIND = Kind(_offer, _is_sound, _can_give, _open, "SERIES")
