"""Turns the contents of a model file of format 1 into those of format 2. They are checked afterwards."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ..inventory.quantity import Quantity
from ..learners.arrays import require_array


def from_format_1(
    description: dict[str, Any], arrays: dict[str, np.ndarray]
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    target = description["target"]
    quantity = Quantity.of_field(target["name"], target["unit"], is_signed=not description["never_negative"])
    attribute = {
        "quantity": asdict(replace(quantity, per_stand=target["per_stand"])),
        "min_cover": 0.0,
        **{key: description[key] for key in ("method", "members", "never_negative", "kriging", "validation")},
    }
    if description["kriging"]:
        attribute["kriging"] = {**description["kriging"], "variances": None}
    converted = {}
    if (
        centres := arrays.get("applicability/centres")
    ) is not None:  # it knew no taller stands and no widening
        converted["attribute0/applicability/taller"] = centres[:, :0]
        converted["attribute0/applicability/widening"] = np.array(0.0)
    for path, array in arrays.items():
        folder, name = path.split("/")
        for new_name, new_array in _converted(name, array).items():
            converted[f"attribute0/{folder}/{new_name}"] = np.asarray(new_array)
    return {
        "format": 2,
        "recipes": {
            "format": 1,
            "predictors": description["predictors"],
            "cell_size": description["cell_size"],
        },
        "classes": description["classes"],
        "attributes": [attribute],
    }, converted


def _converted(name: str, array: np.ndarray) -> dict[str, Any]:
    if name == "scaling":
        low, high, centre, factor = array
        return {
            "scaling/minimum": low,
            "scaling/maximum": high,
            "scaling/centre": centre,
            "scaling/factor": factor,
        }
    if name == "number":
        return {"value": array}
    if name == "ending":
        require_array(array, np.float64, 3)
        intercept, is_root, shift = array
        return {"intercept": intercept, "is_square_root": is_root != 0, "bias_correction": shift}
    if name == "widths":
        return {"layer_widths": array}
    if name == "log_limit":
        return {"has_log_link": len(array) > 0, "max_log_estimate": array[0] if len(array) else 0.0}
    if name == "layout":
        return {"layout/inputs": array[:, :-1], "layout/clear": array[:, -1]}
    if name == "gates":
        return dict(zip(("input_gate", "forget_gate", "cell_gate", "output_gate"), np.split(array, 4)))
    if name == "output":
        return {"weights": array[:-1], "intercept": array[-1]}
    if name == "history":
        steps, training, stopping = array.T
        return {"history/steps": steps, "history/training_loss": training, "history/stopping_loss": stopping}
    if name == "reaches":
        below, above = array
        return {"lower_widths": -below, "upper_widths": above}
    return {name: array}
