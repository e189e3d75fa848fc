"""Recipes in files, which may come from anyone."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ...common.choices import TERRAIN
from ...common.errors import InputError
from ..lidar.names import check_lidar_recipe
from ..runtime import staging
from .derived import check_recipe
from .kinds.series import check_series_recipe
from .recipe import Predictor, Recipes

_FORMAT = 1


def recipes_from(data: dict[str, Any]) -> Recipes:
    recipes = Recipes([Predictor(**entry) for entry in data["predictors"]], data["cell_size"])
    for item in recipes.predictors:
        is_plain = item.kind in ("field", "column") or (item.kind == "terrain" and item.name in TERRAIN)
        if item.kind == "lidar":
            check_lidar_recipe(item)
        elif item.kind == "series":
            check_series_recipe(item)
        elif item.recipe or not is_plain:
            check_recipe(item)
    return recipes


def recipes_as_data(recipes: Recipes) -> dict[str, Any]:
    return {"format": _FORMAT, **asdict(recipes)}


def save_recipes(recipes: Recipes, path: str) -> None:
    text = json.dumps(recipes_as_data(recipes), indent=1, ensure_ascii=False)
    staging.stage(path).write_text(text, encoding="utf-8")


def load_recipes(path: str) -> Recipes:
    staging.protect(path)
    try:
        data = json.loads(Path(path).read_bytes())
        if data["format"] > _FORMAT:
            raise InputError(f"“{path}” was written by a newer Forest Stock. Update the plugin.")
        return recipes_from(data)
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"“{path}” is not a recipes file from Extract predictors ({error}).") from error
