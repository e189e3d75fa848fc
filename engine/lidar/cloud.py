"""Any number of files as one cloud, whose points know their height above the ground."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np

from ...common.cloud_inputs import Clouds
from ...common.errors import InputError
from .. import geo
from ..raster.grid import Grid, Window
from ..runtime import feedback
from ..runtime.kernels import kernel
from ..runtime.threads import in_threads, prefetched
from .classes import FileClasses, check_mostly_known, parse_classes, report_classes
from .duplicates import mark_duplicates
from .files import name_of, open_files
from .levels import by_bucket, is_level, is_telling
from .originals import Originals
from .points import BUILT, GIVEN_GROUND, HAS_HEIGHT, OUTLIER, UNUSED, Z_TICKS, Points
from .scanned import MAX_GAP
from .store import BUCKET, OUTWARDS, Store, boxes_of

# All of these are our own choices.
MAX_DENSITY = 3000  # points per m²
_MAX_HEIGHT = 130 * Z_TICKS  # above any tree: birds and cloud
_MAX_DEPTH = 2 * Z_TICKS  # below the ground, of a return that still comes from it
_NEAR_GROUND = 2 * Z_TICKS  # a return of any kind below this shows that the pulse passed the canopy
_BLOCK_POINTS = 3_000_000
_BLOCK_SIDES, _WIDE_BLOCK = (8, 4, 2), 12  # buckets; the last for a cloud that is classified whole
_BLOCK_MARGIN = 10 * BUCKET  # a block and its buffer
_MIN_FILLED = 0.05  # points per m² of a file's bounds; with fewer, they are mostly empty


class Cloud:
    """Boxes are in metres on the ground, which are the coordinates of `crs` times `unit`."""

    def __init__(self, settings: Clouds, is_rewritten: bool = False, with_heights: bool = True) -> None:
        """One that `is_rewritten` keeps its points' other fields. Without heights, its ground is only classified."""
        parse_classes(settings.classes)
        self.settings, self.files = settings, open_files(settings)
        self.name = name_of(self.files)
        self.crs, self.unit = self.files[0].plane
        if self.crs != self.files[0].crs:
            feedback.info(
                f"{geo.crs_name(self.files[0].crs)} distorts distances across “{self.name}”, so it is measured "
                f"and mapped in {geo.crs_name(self.crs)}."
            )
        self._extents = np.array([file.bounds for file in self.files])
        self.bounds = geo.bounds_of(self._extents / self.unit)
        self.store = Store()
        self.originals = Originals() if is_rewritten else None
        self.is_normalised = False
        self.densest = 0.0  # points per m²
        self._with_heights = with_heights
        self._loaded: dict[int, FileClasses] = {}  # by their number in `files`
        self._not_canopy, self._not_returns = np.zeros((2, len(self.files)), np.int64)  # flags, by file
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

    def box_of(self, grid: Grid, window: Window) -> np.ndarray:
        return np.array(geo.transform_bounds(grid.bounds_of(window), grid.crs, self.crs)) * self.unit

    def occupied(self, grid: Grid) -> list[Window]:
        """Windows outside which there is no scanned ground. It needs no `prepare`, as a cluster's client has none."""
        box = self.box_of(grid, grid.window)
        near = self._files_around(box[None])
        areas = np.prod(self._extents[:, 2:] - self._extents[:, :2], axis=1)
        self._load([at for at in near if self.files[at].header.point_count < _MIN_FILLED * areas[at]])
        unread = self._extents[[at for at in near if at not in self._loaded]]
        return [*self._windows(unread, grid), *self.prepared_parts(grid, grid.window)]

    def prepared_parts(self, grid: Grid, window: Window) -> list[Window]:
        """The same for a window that is prepared. They may reach beyond it."""
        box = self.box_of(grid, window) + OUTWARDS * MAX_GAP
        return self._windows(boxes_of(self.store.runs_in(box)), grid) if np.isfinite(box).all() else []

    def _windows(self, boxes: np.ndarray, grid: Grid) -> list[Window]:
        boxes = (boxes + OUTWARDS * MAX_GAP) / self.unit
        cells = grid.to_cells(geo.transform(boxes[:, [[0, 1], [2, 1], [0, 3], [2, 3]]], self.crs, grid.crs))
        return [Window.around(geo.bounds_of(corners)) for corners in cells]

    def prepare(self, boxes: Sequence[Sequence[float]] | np.ndarray | None = None) -> None:
        """Readies the points in the boxes, or all of them."""
        boxes = self._extents if boxes is None else np.reshape(boxes, (-1, 4))
        with feedback.step(0, 0.5, "Reading points"):
            self._load(self._files_around(boxes))
        if not self.is_normalised:
            from .heights import ground_block  # normalised clouds need none of this

            with feedback.step(0.5, 1, "Finding heights above the ground"):
                work = partial(ground_block, self.store, self.settings, self._with_heights)
                list(in_threads(work, self._blocks(boxes)))

    def without_intensity(self, boxes: np.ndarray) -> list[str]:
        """The names of such files around the boxes."""
        files = (self.files[at] for at in self._files_around(boxes))
        return [file.path.name for file in files if not file.has_intensity]

    def _files_around(self, boxes: np.ndarray) -> list[int]:
        lower, upper = boxes[:, :2] - _BLOCK_MARGIN, boxes[:, 2:] + _BLOCK_MARGIN
        return [
            at
            for at, extent in enumerate(self._extents)
            if ((lower < extent[2:]) & (upper > extent[:2])).all(axis=1).any()
        ]

    def _load(self, numbers: list[int]) -> None:
        chosen = parse_classes(self.settings.classes)
        new = {
            at: FileClasses(self.files[at].header.point_format.id, chosen)
            for at in numbers
            if at not in self._loaded
        }
        if not new:
            return
        before, total = self.store.size, sum(self.files[at].header.point_count for at in new)
        all_fields = self.originals is not None
        chunks = ((at, chunk) for at in new for chunk in self.files[at].chunks(all_fields))
        for at, chunk in prefetched(chunks):
            places = self.store.add(chunk, new[at].flags_of(chunk), self.files[at], at)
            if self.originals:
                self.originals.add(self.files[at], chunk, places)
            feedback.progress((self.store.size - before) / total)
        self.store.index()
        self._loaded.update(new)
        for at, classes in new.items():
            self._not_canopy[at], self._not_returns[at] = classes.not_canopy, classes.not_returns
        if self._with_heights and not chosen:
            check_mostly_known(list(self._loaded.values()), self.name)
        report_classes(list(new.values()), name_of([self.files[at] for at in new]))
        self._judge(list(new))
        mark_duplicates(self.store, self._extents, list(new))

    def _judge(self, new_files: list[int]) -> None:
        runs = self.store.runs
        buckets = by_bucket(runs)
        self.densest = buckets["count"].max() / BUCKET**2
        if self.densest > MAX_DENSITY:
            raise InputError(
                f"“{self.name}” has {self.densest:,.0f} points per m² in places; the limit is {MAX_DENSITY:,}. Thin it."
            )
        if self.settings.z_values != "auto":
            self.is_normalised = self.settings.z_values == "heights"
            return
        for at in new_files:
            if is_telling(own := by_bucket(runs[runs["file"] == at])):
                self._looks_normalised[is_level(own)] = self.files[at].path.name
        if len(self._looks_normalised) > 1:
            raise InputError(
                f"“{self._looks_normalised[True]}” seems to hold heights above the ground, and "
                f"“{self._looks_normalised[False]}” elevations. Use one kind; if all are elevations, say so in Z_VALUES."
            )
        self.is_normalised = is_level(buckets)
        feedback.info(
            f"“{self.name}” holds {'heights above the ground' if self.is_normalised else 'elevations'}."
        )

    def _blocks(self, boxes: np.ndarray) -> list[np.ndarray]:
        """Bounds of squares on a lattice that does not depend on the files, with few enough points to hold."""
        # Larger blocks spend less on their buffers, but a plot or a tile would pay for ground far around it.
        sides = _BLOCK_SIDES if self._with_heights else (_WIDE_BLOCK, *_BLOCK_SIDES)
        side = next((side for side in sides if ((side + 2) * BUCKET) ** 2 * self.densest <= _BLOCK_POINTS), 1)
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

    def points(self, bounds: Sequence[float] | np.ndarray, only_returns: bool = False) -> Points:
        """At least those in the bounds, without noise. All but vegetation has a height of 0.

        With `only_returns`, points that the supplier made up are left out too.
        """
        runs = self.store.runs_in(bounds)
        points = self.store.points(runs)
        unused = np.full(len(runs), UNUSED | OUTLIER)
        if only_returns:
            unused |= self._not_returns[runs["file"]]
        not_canopy = self._not_canopy[runs["file"]]
        return points.take(_keep_vegetation(points.records, runs, unused, not_canopy, self.is_normalised))


@kernel
def _keep_vegetation(
    records: np.ndarray, runs: np.ndarray, unused: np.ndarray, not_canopy: np.ndarray, is_normalised: bool
) -> np.ndarray:
    """Lowers other surfaces to the ground, and returns which points count. The flags are given for each run."""
    is_kept, start = np.empty(len(records), np.bool_), 0
    for number in range(len(runs)):
        for point in range(start, start + runs[number].count):
            record = records[point]
            if record.flags & BUILT or (is_normalised and record.flags & GIVEN_GROUND):
                record.height, has_height = 0, True
            else:
                has_height = is_normalised or record.flags & HAS_HEIGHT != 0
            ceiling = _NEAR_GROUND if record.flags & not_canopy[number] else _MAX_HEIGHT
            is_kept[point] = (
                has_height and not record.flags & unused[number] and -_MAX_DEPTH <= record.height <= ceiling
            )
            if record.flags & not_canopy[number]:
                record.height = 0
        start += runs[number].count
    return is_kept
