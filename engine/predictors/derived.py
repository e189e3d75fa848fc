"""Computes recipes over an image's bands: formulas, textures and components, which may build on each other."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from ...common.choices import MAX_LEVELS, MAX_SHIFT, MAX_WINDOW, MEASURES
from ...common.errors import InputError, listing
from ..imagery.image import Image
from ..raster.grid import Window
from ..raster.reader import BandInfo
from ..tables.formula import Formula
from .kernels import glcm
from .recipe import Predictor
from .source import GriddedSource

KINDS = ("formula", "texture", "component")


def check_recipe(predictor: Predictor, depth: int = 0) -> None:
    """Raises ValueError, KeyError or TypeError for a recipe that is not safe to compute."""
    recipe, inputs = predictor.recipe, predictor.inputs
    if predictor.kind == "formula":
        is_sound = len(Formula(recipe["formula"]).names) == len(inputs) > 0
    elif predictor.kind == "component":
        is_sound = len(recipe["weights"]) == len(inputs) > 0 and math.isfinite(
            sum(recipe["weights"]) + recipe["offset"]
        )
    elif predictor.kind == "texture":
        window, levels, dx, dy = sizes = [recipe["window"], recipe["levels"], *recipe["shift"]]
        is_sound = (
            all(isinstance(size, int) for size in sizes)
            and window in range(3, MAX_WINDOW + 1, 2)
            and 2 <= levels <= MAX_LEVELS
            and 0 < max(abs(dx), abs(dy)) <= MAX_SHIFT
            and 0 < recipe["high"] - recipe["low"] < 1e39
            and recipe["measure"] in MEASURES
            and isinstance(recipe["symmetric"] & recipe["all_directions"], bool)
            and len(inputs) == 1
        )
    else:
        is_sound = predictor.kind == "band" and isinstance(recipe.get("role", ""), str)
    if not is_sound or depth > 3:
        raise ValueError(f"the recipe of {predictor.name} is malformed")
    for source in inputs:
        check_recipe(source, depth + 1)


def bands_under(predictor: Predictor) -> list[Predictor]:
    return (
        [predictor]
        if predictor.kind == "band"
        else [band for item in predictor.inputs for band in bands_under(item)]
    )


def _halo(predictor: Predictor) -> int:
    own = _reach(predictor.recipe) if predictor.kind == "texture" else 0
    return own + max(map(_halo, predictor.inputs), default=0)


def _reach(texture: Mapping[str, Any]) -> int:
    return texture["window"] // 2 + max(map(abs, texture["shift"]))


class DerivedSource(GriddedSource):
    """Each step is computed once per window, however many predictors use it."""

    is_measured = False

    def __init__(
        self, image: Image, predictors: Sequence[Predictor], names: Mapping[str, str] | None = None
    ) -> None:
        """`names` says what the user calls the recipes' bands, where that differs."""
        super().__init__(image.name, image.grid, predictors)
        self._imagery, self._names = image, names or {}
        self._halo = max(map(_halo, predictors))
        self._bands: dict[int, BandInfo] = {}
        self._steps: dict[str, tuple[Callable[..., Any], list[tuple[str, int]]]] = {}
        self._measures: dict[str, set[str]] = {}
        self._places = [self._plan(predictor) for predictor in predictors]
        self.layers = len(self._bands) + len(self._steps) + 7 * len(self._measures)

    def _plan(self, predictor: Predictor) -> tuple[str, int]:
        """The step that gives the predictor, and which of that step's planes it is."""
        recipe = predictor.recipe
        if predictor.kind == "band":
            band = self._imagery.match(predictor, self._names.get(predictor.name, predictor.name))
            if band is None:
                raise InputError(
                    f"The model needs the band {predictor.name}, which “{self.name}” lacks. It has: "
                    f"{listing(band.name for band in self._imagery.bands)}. Set SENSOR or BAND_ROLES, or pair "
                    "the names in BAND_MAP."
                )
            self._bands.setdefault(band.number, band)
            return "bands", list(self._bands).index(band.number)
        inputs = [self._plan(item) for item in predictor.inputs]
        key = json.dumps(
            [inputs, {name: value for name, value in recipe.items() if name not in ("inputs", "measure")}]
        )
        if predictor.kind == "texture":
            wanted = self._measures.setdefault(key, set())
            wanted.add(recipe["measure"])
            self._steps.setdefault(key, (partial(_texture, recipe, wanted), inputs))
            return key, list(MEASURES).index(recipe["measure"])
        work = (
            partial(_formula, Formula(recipe["formula"]))
            if predictor.kind == "formula"
            else partial(_component, recipe)
        )
        self._steps.setdefault(key, (work, inputs))
        return key, 0

    def read(self, window: Window) -> np.ndarray:
        frame = window.grown(self._halo)
        planes = {"bands": self._imagery.raster.read(frame, list(self._bands.values()))}
        for key, (work, inputs) in self._steps.items():
            planes[key] = work(*(planes[step][plane] for step, plane in inputs))
        inner = window.within(frame)[1:]
        return np.stack([planes[step][plane][inner] for step, plane in self._places])


def _formula(formula: Formula, *planes: np.ndarray) -> list[np.ndarray]:
    return [formula.evaluate(dict(zip(formula.names, planes)))]


def _component(recipe: Mapping[str, Any], *planes: np.ndarray) -> list[np.ndarray]:
    total = np.full(planes[0].shape, float(recipe["offset"]))
    for weight, plane in zip(recipe["weights"], planes):
        total += np.multiply(plane, weight, dtype=float)
    return [total.astype(np.float32)]


def _texture(recipe: Mapping[str, Any], wanted: set[str], plane: np.ndarray) -> np.ndarray:
    margin, levels = _reach(recipe), recipe["levels"]
    grey = glcm.quantise(plane, float(recipe["low"]), float(recipe["high"]), levels, margin)
    step = max(map(abs, recipe["shift"]))
    shifts = (
        [(step, 0), (step, step), (0, step), (-step, step)] if recipe["all_directions"] else [recipe["shift"]]
    )
    counted = bool(wanted & {"entropy", "second_moment"})
    results = [
        glcm.measures(grey, margin, levels, recipe["window"], dx, dy, recipe["symmetric"], counted)
        for dx, dy in shifts
    ]
    if len(results) == 1:
        return results[0]
    with np.errstate(invalid="ignore"):  # beside nodata, a direction may have no pairs
        return np.nansum(results, axis=0) / np.sum(~np.isnan(results), axis=0, dtype=np.float32)
