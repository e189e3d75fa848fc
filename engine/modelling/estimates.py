"""What a model says of cells or rows: an estimate with its interval, or why there is none."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...common.status import Status
from ..inventory.validated import own_name
from .encoding import as_features, texture_features
from .haze import is_hazy
from .model import KrigedResiduals, Model
from .vegetation import at_cover

ENDS, APPLICABLE = ("lower", "upper"), "applicable"
_NEXT_TO_BARE = 0.05  # of the plots' lowest cover: whatever such a cell holds, it is little; our own choice


@dataclass
class Estimates:
    status: np.ndarray
    # Shaped (attribute, case). NaN where the status is not MAPPED, and for a mean where there are no trees.
    values: np.ndarray
    # If asked for, as `uncertainty_names`: each interval's ends; and 1 inside the area of applicability and 0
    # outside, mapped or not.
    uncertainty: list[np.ndarray]


def uncertainty_names(model: Model) -> list[str]:
    names = [attribute.quantity.name for attribute in model.attributes]
    return [*(own_name(name, end, len(names)) for name in names for end in ENDS), APPLICABLE]


def estimate(
    model: Model,
    values: np.ndarray,
    places: np.ndarray | None = None,
    variances: Callable[[KrigedResiduals], np.ndarray] | None = None,
    *,
    has_uncertainty: bool = False,
    extrapolate: bool = False,
) -> Estimates:
    """`places` are as for the model's `predict`, and `variances` gives the kriging variances there."""
    estimates = model.predict(values, places)
    is_known, is_bare = ~np.isnan(estimates[0]), model.is_bare(values)
    status = np.where(is_known, np.uint8(Status.MAPPED), np.uint8(Status.UNOBSERVED))
    closed, shares = at_cover(values, model.recipes.predictors, model.min_cover)
    bare = np.flatnonzero(is_bare & is_known)
    for attribute, row in zip(model.attributes, estimates):
        if not attribute.is_of_stock:
            row[bare] = np.nan
    bounds, applicable = [], []
    if has_uncertainty:
        excess, is_unlike = _likeness(model, closed)
        for attribute, row in zip(model.attributes, estimates):
            margins = excess * attribute.widening
            if model.min_cover and attribute.is_of_stock:
                margins += row * (1 - shares)  # no plot tells how closely stock follows cover below theirs
            ends = attribute.bounds(
                row, variances(attribute.kriged) if variances and attribute.kriged else None, margins
            )
            ends[:, bare] = row[bare]
            bounds += list(ends)
        is_inside = ((excess == 0) & (shares == 1)) | is_bare
        applicable = [np.where(is_known & bool(model.applicability), is_inside, np.nan)]
    elif not extrapolate:
        is_unlike = _is_unlike(model, closed)
    if not extrapolate:
        is_far = is_unlike & is_known & ~is_bare
        blank, far = np.flatnonzero(is_far & (shares > _NEXT_TO_BARE)), np.flatnonzero(is_far)
        status[blank] = Status.UNLIKE_THE_PLOTS
        for position, attribute in enumerate(model.attributes):
            for plane in (estimates[position], *bounds[2 * position : 2 * position + 2]):
                plane[blank if attribute.is_of_stock else far] = np.nan
    return Estimates(status, estimates, [*bounds, *applicable])


def _is_unlike(model: Model, values: np.ndarray) -> np.ndarray:
    """Means nothing for a case that lacks a predictor."""
    if not model.applicability:
        return np.zeros(values.shape[1], bool)
    return model.applicability.is_unlike(*_features(model, values)) | is_hazy(model, values)


def _likeness(model: Model, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if not model.applicability:
        return np.zeros(values.shape[1]), np.zeros(values.shape[1], bool)
    excess, is_unlike = model.applicability.likeness(*_features(model, values))
    is_veiled = is_hazy(model, values)
    excess[is_veiled] = np.maximum(excess[is_veiled], model.applicability.limit)
    return excess, is_unlike | is_veiled


def _features(model: Model, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    predictors = model.recipes.predictors
    return as_features(values, predictors, model.classes), texture_features(predictors, model.classes)
