"""Grey-level co-occurrence textures (Haralick et al. 1973), with their grey range fitted to the image."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ....common.choices import MAX_LEVELS, MAX_SHIFT, MAX_WINDOW, MEASURES
from ....common.errors import InputError
from ....common.inputs import Candidates, Texture
from ...imagery.image import Image
from ..catalogue import Catalogue
from ..derived import can_derive, image_stack, open_derived
from ..kernels import glcm
from ..recipe import Predictor
from ..sets import ready_set
from . import Kind, Step
from .band import bands_of_set, spectral_bands

_BULK = (2, 98)  # percentiles, as in the usual linear stretch of an image
_PERCENTILE_SAMPLE = 200_000


def grey_range(values: np.ndarray, levels: int) -> tuple[float, float]:
    """From the minimum to the maximum, leaving out those far beyond the bulk."""
    values = values[~np.isnan(values)]
    if not len(values):
        return 0, levels
    low, high = np.percentile(values[:: len(values) // _PERCENTILE_SAMPLE + 1], _BULK)
    if high > low:  # as far again as half the bulk's width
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
        ranges = [
            grey_range(values, settings.levels) for values in image_stack(image, bands).sample(image.grid)
        ]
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


def _offer(catalogue: Catalogue, settings: Candidates) -> list[Predictor]:
    image = catalogue.image
    if not image:
        return []
    chosen, texture = ready_set(settings, image), settings.texture
    of_set = textures(image, bands_of_set(image, chosen, chosen.textured), chosen.measures.split(), texture)
    return of_set + textures(image, spectral_bands(image), texture.measures, texture)


def _is_sound(predictor: Predictor) -> bool:
    recipe = predictor.recipe
    window, levels, dx, dy = sizes = [recipe["window"], recipe["levels"], *recipe["shift"]]
    return (
        all(isinstance(size, int) for size in sizes)
        and window in range(3, MAX_WINDOW + 1, 2)
        and 2 <= levels <= MAX_LEVELS
        and 0 < max(abs(dx), abs(dy)) <= MAX_SHIFT
        and 0 < recipe["high"] - recipe["low"] < 1e39  # more than float32 can span
        and recipe["measure"] in MEASURES
        and all(isinstance(recipe[name], bool) for name in ("symmetric", "all_directions"))
        and len(predictor.inputs) == 1
    )


def _step(predictors: list[Predictor]) -> Step:
    recipe, measures = predictors[0].recipe, [predictor.recipe["measure"] for predictor in predictors]
    levels, distance = recipe["levels"], max(map(abs, recipe["shift"]))
    halo = recipe["window"] // 2 + distance
    shifts = [recipe["shift"]]
    if recipe["all_directions"]:
        shifts = [(distance, 0), (distance, distance), (0, distance), (-distance, distance)]
    needs_counts = bool({"entropy", "second_moment"} & set(measures))

    def compute(plane: np.ndarray) -> list[np.ndarray]:
        grey = glcm.quantise(plane, float(recipe["low"]), float(recipe["high"]), levels, halo)
        results = [
            glcm.measures(grey, halo, levels, recipe["window"], dx, dy, recipe["symmetric"], needs_counts)
            for dx, dy in shifts
        ]
        mean = results[0]
        if len(results) > 1:
            with np.errstate(invalid="ignore"):  # beside nodata, a direction may have no pairs
                mean = np.nansum(results, axis=0) / np.sum(~np.isnan(results), axis=0, dtype=np.float32)
        return [mean[list(MEASURES).index(measure)] for measure in measures]

    return Step(compute, halo, len(MEASURES))


KIND = Kind(_offer, _is_sound, can_derive, open_derived, "IMAGE", _step)
