"""Any number of files as one cloud, whose points know their height above the ground."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...common.errors import InputError
from ...common.inputs import Clouds
from .. import geo
from ..raster.grid import Grid
from ..runtime import feedback
from ..runtime.threads import in_threads, prefetched
from .files import CloudFile, chunks_of, open_files
from .store import (
    BUCKET,
    GIVEN_FLAGS,
    GIVEN_GROUND,
    GROUND,
    HAS_HEIGHT,
    NOISE,
    OUTLIER,
    WITHHELD,
    Z_TICKS,
    Points,
    Store,
)

MAX_DENSITY = 3000  # points per m²
_MAX_HEIGHT = 130 * Z_TICKS  # above any tree: birds and cloud
_BLOCK_POINTS = 3_000_000
_BLOCK_MARGIN = 10 * BUCKET  # the largest block and its buffer
_MIN_CLASSIFIED = 0.6  # of a block's buckets have ground points, where the file's classes are used
# How heights are told from elevations. These and the share above are our own choices.
_SURELY_ELEVATION = 60 * Z_TICKS  # a file's lowest point
_SURELY_TREES = 5 * Z_TICKS  # a file's highest point
_WOODED = 2 * Z_TICKS  # between a bucket's lowest and highest points
_AT_ZERO = 0.3 * Z_TICKS  # a bucket's lowest point
_MIN_SHARE_AT_ZERO = 0.9  # of the buckets
_MIN_SHARE_LEVEL = 0.4  # of the low points


class Cloud:
    def __init__(self, settings: Clouds) -> None:
        self.settings, self.files = settings, open_files(settings)
        first = self.files[0]
        self.name = first.path.name if len(self.files) == 1 else f"{len(self.files):,} point clouds"
        self.crs, self.unit = first.crs, first.unit
        self._extents = np.array([file.bounds for file in self.files])
        self.bounds = geo.bounds_of(self._extents / self.unit)
        self.store = Store()
        self.starts: dict[CloudFile, int] = {}  # where each loaded file lies in the store
        self.is_normalised = False
        self.densest = 0.0  # points per m²
        self._looks_normalised: dict[bool, str] = {}
        self._grounded: set[tuple[int, int]] = set()

    def grid(self, cell_size: float) -> Grid:
        """Over the whole cloud, with edges at multiples of the cell size."""
        step = cell_size / self.unit
        west, north = self.bounds[0] // step, -(-self.bounds[3] // step)
        width, height = (
            int(span + 1e-6) + 1 for span in (self.bounds[2] / step - west, north - self.bounds[1] / step)
        )
        return Grid(self.crs, (west * step, step, 0.0, north * step, 0.0, -step), width, height)

    def prepare(
        self, boxes: Sequence[Sequence[float]] | np.ndarray | None = None, is_grounded: bool = True
    ) -> None:
        """Readies the points in boxes given in metres, or all of them."""
        boxes = self._extents if boxes is None else np.reshape(boxes, (-1, 4))
        with feedback.step(0, 0.5, "Reading points"):
            self._load(boxes)
        if is_grounded and not self.is_normalised:
            with feedback.step(0.5, 1, "Finding heights above the ground"):
                list(in_threads(self._ground_block, self._blocks(boxes)))

    def without_intensity(self, boxes: np.ndarray) -> list[str]:
        """The names of such files around boxes given in metres."""
        return [file.path.name for file in self._files_around(boxes) if not file.has_intensity]

    def _files_around(self, boxes: np.ndarray) -> list[CloudFile]:
        lower, upper = boxes[:, :2] - _BLOCK_MARGIN, boxes[:, 2:] + _BLOCK_MARGIN
        return [
            file
            for file in self.files
            if ((lower < file.bounds[2:]) & (upper > file.bounds[:2])).all(axis=1).any()
        ]

    def _load(self, boxes: np.ndarray) -> None:
        files = [file for file in self._files_around(boxes) if file not in self.starts]
        before, total = self.store.size, sum(file.header.point_count for file in files)
        runs: dict[CloudFile, list[np.ndarray]] = {}
        for file, chunk in prefetched(chunks_of(files)):
            self.starts.setdefault(file, self.store.size)
            runs.setdefault(file, []).append(self.store.add(chunk, file))
            feedback.progress((self.store.size - before) / total)
        self.store.index()
        if files:
            self._judge(runs)

    def _judge(self, runs: dict[CloudFile, list[np.ndarray]]) -> None:
        buckets = _by_bucket(self.store.runs)
        self.densest = buckets["count"].max() / BUCKET**2
        if self.densest > MAX_DENSITY:
            raise InputError(
                f"“{self.name}” has {self.densest:,.0f} points per m² in places; the limit is {MAX_DENSITY:,}. Thin it."
            )
        if self.settings.z_values != "auto":
            self.is_normalised = self.settings.z_values == "heights"
            return
        for file, parts in runs.items():
            own = _by_bucket(np.concatenate(parts))
            if own["z_min"].min() > _SURELY_ELEVATION or (
                _is_level(own) and own["z_max"].max() > _SURELY_TREES
            ):
                self._looks_normalised[_is_level(own)] = file.path.name
        if len(self._looks_normalised) > 1:
            raise InputError(
                f"“{self._looks_normalised[True]}” seems to hold heights above the ground, and "
                f"“{self._looks_normalised[False]}” elevations. Use one kind; if all are elevations, say so in Z_VALUES."
            )
        self.is_normalised = _is_level(buckets)
        feedback.info(
            f"“{self.name}” holds {'heights above the ground' if self.is_normalised else 'elevations'}."
        )

    def _blocks(self, boxes: np.ndarray) -> list[np.ndarray]:
        """Bounds of squares on a lattice that does not depend on the files, with few enough points to hold."""
        side = next(
            (side for side in (8, 4, 2) if ((side + 2) * BUCKET) ** 2 * self.densest <= _BLOCK_POINTS), 1
        )
        blocks = set()
        for box in boxes:
            runs = self.store.runs_in(box)
            for col, row in set(zip(runs["col"].tolist(), runs["row"].tolist())) - self._grounded:
                blocks.add((col // side * side, row // side * side))
        self._grounded.update(
            (col + at % side, row + at // side) for col, row in blocks for at in range(side**2)
        )
        return [
            np.array([col, row, col + side - 0.5, row + side - 0.5]) * BUCKET for col, row in sorted(blocks)
        ]

    def _ground_block(self, bounds: np.ndarray) -> None:
        from .ground import find_ground  # normalised clouds need none of this
        from .outliers import find_outliers
        from .terrain import bounds_of, terrain_tin
        from .tin import heights_at

        runs = self.store.runs_in(bounds + np.array([-1, -1, 1, 1]) * BUCKET)
        points = self.store.points(runs)
        corners = np.array([runs["col"], runs["row"]]).T * BUCKET
        is_own_run = ((corners >= bounds[:2]) & (corners <= bounds[2:])).all(axis=1)
        is_own = np.repeat(is_own_run, runs["count"])
        is_used = ~points.has(NOISE | WITHHELD)
        is_ground = is_used & points.has(GIVEN_GROUND)
        # Tiles of one survey may differ in whether they were classified.
        has_ground = np.add.reduceat(is_ground, np.cumsum(runs["count"]) - runs["count"], dtype=np.int64) > 0
        own_buckets = (
            pd.DataFrame(corners[is_own_run]).assign(has=has_ground[is_own_run]).groupby([0, 1])["has"].max()
        )
        is_classified = own_buckets.mean() > _MIN_CLASSIFIED and not self.settings.reclassify
        is_outlier = np.zeros(len(points), bool)
        if is_used.any() and (self.settings.remove_outliers or not is_classified):
            is_outlier[is_used] = find_outliers(points.take(is_used))
            is_outlier &= ~(is_ground & is_classified)
            is_used &= ~is_outlier
        if is_used.any() and not is_classified:
            is_ground[:] = False
            is_ground[is_used] = find_ground(points.take(is_used), self.settings.densification)
        own = points.take(is_own)
        found = np.where(is_ground[is_own], GROUND, 0) | np.where(is_outlier[is_own], OUTLIER, 0)
        if is_ground.any():
            terrain = heights_at(terrain_tin(points.take(is_ground), bounds_of(points)), own.x, own.y)
            heights = np.nan_to_num(own.records["z"] - np.round(terrain * Z_TICKS))
            own.records["height"] = np.where(found & GROUND, 0, heights)
            found |= np.where(np.isnan(terrain), 0, HAS_HEIGHT)
        own.records["flags"] = own.records["flags"] & GIVEN_FLAGS | found
        self.store.update(runs[is_own_run], own.records)

    def points(self, bounds: Sequence[float] | np.ndarray) -> Points:
        """At least those in the bounds, without noise and without points below the ground."""
        points = self.store.points(self.store.runs_in(bounds))
        heights = points.records["height"]
        is_used = ~points.has(NOISE | WITHHELD | OUTLIER) & (heights >= 0) & (heights <= _MAX_HEIGHT)
        if not self.is_normalised:
            is_used &= points.has(HAS_HEIGHT)
        return points if is_used.all() else points.take(is_used)


def _by_bucket(runs: np.ndarray) -> pd.DataFrame:
    totals = {"count": "sum", "z_min": "min", "z_max": "max", "low": "sum", "level": "sum"}
    return pd.DataFrame(runs).groupby(["row", "col"]).agg(totals)


def _is_level(buckets: pd.DataFrame) -> bool:
    """Whether the ground lies at zero. Open water at sea level says nothing, so it is judged under trees."""
    wooded = buckets[buckets["z_max"] - buckets["z_min"] > _WOODED]
    judged = wooded if len(wooded) else buckets
    reaches_zero = np.average(judged["z_min"] <= _AT_ZERO, weights=judged["count"])
    return bool(
        reaches_zero > _MIN_SHARE_AT_ZERO and judged["level"].sum() > _MIN_SHARE_LEVEL * judged["low"].sum()
    )
