"""A model as plain data and back: a description for JSON, and arrays by path. See docs/model-format.md."""

from __future__ import annotations

import hashlib
import json
import math
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ..geo import check_is_wkt
from ..inventory.plots import MAX_PLOTS
from ..inventory.quantity import Quantity
from ..kriging.space import Space
from ..kriging.surface import Surface
from ..kriging.variogram import FAMILIES, Variogram
from ..learners.arrays import Part, from_folder, into_folder, require, require_array
from ..learners.registry import find_learner
from ..predictors.recipe import Recipes
from ..predictors.storage import recipes_as_data, recipes_from
from .applicability import Applicability
from .encoding import MAX_CLASSES, Classes, feature_counts
from .intervals import Intervals
from .model import KrigedResiduals, Member, Model

_MAX_MEMBERS = 20
_ID_LENGTH = 12
_FOLDER = "attribute0"


def model_contents(model: Model) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    attribute = {
        "quantity": asdict(model.quantity),
        "method": model.method,
        "members": [
            {"method": member.method, "weight": member.weight, "kind": member.regressor.kind}
            for member in model.members
        ],
        "never_negative": model.never_negative,
        "min_cover": model.min_cover,
        "kriging": None,
        "validation": model.validation,
    }
    arrays = {}
    for number, member in enumerate(model.members):
        arrays.update(into_folder(f"member{number}", member.regressor.arrays()))
    if model.intervals:
        arrays.update(into_folder("intervals", model.intervals.arrays()))
    if model.applicability:
        arrays.update(into_folder("applicability", model.applicability.arrays()))
    if kriged := model.kriged:
        attribute["kriging"] = {
            "space": asdict(kriged.space),
            "variogram": asdict(kriged.surface.variogram),
            "variances": kriged.variances,
        }
        arrays.update({"residuals/places": kriged.surface.places, "residuals/values": kriged.surface.values})
        arrays.update(into_folder("kriged_intervals", kriged.intervals.arrays()))
    description = {
        "recipes": recipes_as_data(model.recipes),
        "classes": model.classes,
        "attributes": [attribute],
    }
    return description, into_folder(_FOLDER, arrays)


def model_id(model: Model) -> str:
    """A digest of the fitted model, apart from what its validation found."""
    description, arrays = model_contents(
        replace(model, quantity=replace(model.quantity, model=""), applicability=None, validation={})
    )
    digest = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for array in arrays.values():
        digest.update(array.tobytes())
    return digest.hexdigest()[:_ID_LENGTH]


def model_from(description: dict[str, Any], arrays: dict[str, np.ndarray]) -> Model:
    """Checks everything, since it may be damaged or made by anyone."""
    recipes, classes = recipes_from(description["recipes"]), description["classes"]
    _check_classes(classes, recipes)
    features = sum(feature_counts(recipes.predictors, classes))
    (attribute,) = description["attributes"]
    arrays = from_folder(_FOLDER, arrays)

    def part(kind: type[Part], folder: str) -> Part:
        made = kind.from_arrays(from_folder(folder, arrays))
        made.check(features)
        return made

    require(0 < len(attribute["members"]) <= _MAX_MEMBERS, "it has no learner, or too many")
    members = []
    for number, entry in enumerate(attribute["members"]):
        regressor = find_learner(entry["method"]).regressor
        require(entry["kind"] == regressor.kind, "a learner has arrays of the wrong kind")
        members.append(Member(entry["method"], float(entry["weight"]), part(regressor, f"member{number}")))
    model = Model(
        Quantity(**attribute["quantity"]),
        recipes,
        classes,
        str(attribute["method"]),
        members,
        bool(attribute["never_negative"]),
        min_cover=float(attribute["min_cover"]),
        validation=dict(attribute["validation"]),
    )
    require(0 <= model.validation.get("plot_area", 0) < 1e12, "its plots' area is impossible")
    require(0 <= model.min_cover < math.inf, "its lowest cover is impossible")
    if from_folder("intervals", arrays):
        model.intervals = part(Intervals, "intervals")
    if from_folder("applicability", arrays):
        model.applicability = part(Applicability, "applicability")
    if kriging := attribute["kriging"]:
        space = Space(**kriging["space"])
        check_is_wkt(space.crs)
        surface = _surface(Variogram(**kriging["variogram"]), **from_folder("residuals", arrays))
        variances = _variances(*kriging["variances"]) if kriging["variances"] else None
        model.kriged = KrigedResiduals(space, surface, part(Intervals, "kriged_intervals"), variances)
    return model


def _check_classes(classes: Classes, recipes: Recipes) -> None:
    categorical = {item.name for item in recipes.predictors if item.is_classes}
    require(set(classes) == categorical, "classes are missing")
    for labels in classes.values():
        is_text = all(isinstance(label, str) for label in labels)
        require(is_text and 0 < len(labels) <= MAX_CLASSES, "bad classes")


def _variances(near: float, far: float) -> tuple[float, float]:
    require(0 <= near <= far < math.inf, "the kriging variances are impossible")
    return float(near), float(far)


def _surface(variogram: Variogram, places: np.ndarray, values: np.ndarray) -> Surface:
    require_array(places, np.float64, None, 3)
    require_array(values, np.float64, len(places))
    require(0 < len(values) <= MAX_PLOTS, "there are no residuals, or too many")
    sizes = variogram.nugget, variogram.partial_sill, variogram.range
    is_sound = variogram.family in FAMILIES and min(sizes) >= 0 and math.isfinite(sum(sizes))
    require(is_sound and variogram.range > 0, "the variogram is impossible")
    return Surface(places, values, variogram)
