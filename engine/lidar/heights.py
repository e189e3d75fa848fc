"""Finds the noise, the ground and each point's height above it, a block of buckets at a time."""

from __future__ import annotations

import numpy as np

from ...common.cloud_inputs import Clouds
from .ground import find_ground
from .outliers import find_outliers
from .points import BUILT, GIVEN_GROUND, GROUND, HAS_HEIGHT, OUTLIER, UNUSED, Z_TICKS
from .store import BUCKET, OUTWARDS, Store
from .terrain import terrain_tin
from .tin import heights_at

_MIN_CLASSIFIED = (
    0.6  # of a block's buckets have ground points, where the file's classes are used; our own choice
)


def ground_block(store: Store, settings: Clouds, with_heights: bool, bounds: np.ndarray) -> None:
    runs = store.runs_in(bounds + OUTWARDS * BUCKET)
    points = store.points(runs)
    corners = np.array([runs["col"], runs["row"]]).T * BUCKET
    is_own_run = ((corners >= bounds[:2]) & (corners <= bounds[2:])).all(axis=1)
    is_own = np.repeat(is_own_run, runs["count"])
    is_used = ~points.has(UNUSED | BUILT)
    is_ground = is_used & points.has(GIVEN_GROUND)

    def own_buckets_with(is_chosen: np.ndarray) -> int:
        has_any = np.logical_or.reduceat(is_chosen, np.cumsum(runs["count"]) - runs["count"])
        return len(np.unique(corners[is_own_run & has_any], axis=0))

    # Tiles of one survey may differ in whether they were classified.
    is_classified = (
        not settings.reclassify
        and is_ground.any()
        and own_buckets_with(is_ground) >= _MIN_CLASSIFIED * own_buckets_with(is_used)
    )
    is_outlier = np.zeros(len(points), bool)
    if is_used.any() and (settings.remove_outliers or not is_classified):
        used = points.take(is_used)
        is_noise = find_outliers(used)
        is_outlier[is_used] = is_noise
        if is_classified:
            is_outlier &= ~is_ground
        else:
            is_ground[is_used] = find_ground(used, is_noise, settings.densification)
    own = np.flatnonzero(is_own)
    records = points.records.take(own)
    flags = records["flags"]
    flags &= ~np.uint16(GROUND | OUTLIER | HAS_HEIGHT)
    flags |= is_ground[own] * np.uint16(GROUND) | is_outlier[own] * np.uint16(OUTLIER)
    if with_heights and is_ground.any():
        tin = terrain_tin(points.take(is_ground), points.bounds)
        terrain = heights_at(tin, points.x[own], points.y[own])
        heights = np.nan_to_num(records["z"] - np.round(terrain * Z_TICKS))
        records["height"] = np.where(is_ground[own], 0, heights)
        flags[~np.isnan(terrain)] |= HAS_HEIGHT
    store.update(runs[is_own_run], records)
