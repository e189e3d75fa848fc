"""Texture recipes, with their grey range fitted to the image."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ....common.errors import InputError
from ....common.inputs import Texture
from ...imagery.image import Image
from ..derived import DerivedSource
from ..recipe import Predictor


def grey_range(values: np.ndarray, levels: int) -> tuple[float, float]:
    """From the least to the greatest value, leaving out those far beyond the bulk."""
    values = values[~np.isnan(values)]
    if not len(values):
        return 0, levels
    low, high = np.percentile(values[:: len(values) // 200_000 + 1], [2, 98])
    if high > low:
        values = values[(values >= 1.5 * low - 0.5 * high) & (values <= 1.5 * high - 0.5 * low)]
    low, high = float(values.min()), float(values.max())
    if 0 <= low <= high < levels and (values == values.round()).all():
        return 0, levels  # they are grey levels already
    return low, high if high > low else low + max(abs(low), 1)


def textures(
    image: Image, bands: Sequence[Predictor], measures: Sequence[str], settings: Texture
) -> list[Predictor]:
    if settings.window % 2 == 0:
        raise InputError(
            f"The texture WINDOW must be odd, so that it has a centre; {settings.window} is not."
        )
    if settings.shift_x == settings.shift_y == 0:
        raise InputError("SHIFT_X and SHIFT_Y cannot both be 0: each pixel would be paired with itself.")
    if not bands or not measures:
        return []
    low, high = settings.grey_min, settings.grey_max
    if low is None and high is None:
        ranges = [grey_range(values, settings.levels) for values in DerivedSource(image, bands).sample()]
    elif low is None or high is None or low >= high:
        raise InputError("Give both GREY_MIN and a greater GREY_MAX, or neither.")
    else:
        ranges = [(low, high)] * len(bands)
    return [
        Predictor.of(
            [band],
            f"{band.name}_{measure}",
            "texture",
            "texture",
            measure=measure,
            window=settings.window,
            levels=settings.levels,
            shift=[settings.shift_x, settings.shift_y],
            symmetric=settings.symmetric,
            all_directions=settings.all_directions,
            low=low,
            high=high,
        )
        for band, (low, high) in zip(bands, ranges)
        for measure in measures
    ]
