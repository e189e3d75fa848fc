"""Points in a temporary file, sorted into square buckets, so that any box can be read in little memory.

A LAZ file can only be read from end to end, and it is unpacked just once.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..runtime.kernels import kernel
from .files import CloudFile
from .points import BUILT, RECORD, UNUSED, XY_TICKS, Z_TICKS, Points
from .scratch import Scratch

BUCKET = 32  # metres
OUTWARDS = np.array([-1, -1, 1, 1])  # grows bounds
_SIDE = BUCKET * XY_TICKS
_FAR = 1 << 40  # beyond any row, column or height
_BOX_BUCKETS = 8  # along the side of the largest box around runs
# A run is one bucket's points from one chunk. `low` are under 1 m, and `level` within 25 cm of zero.
_RUN = np.dtype(
    [(name, "i8") for name in ("row", "col", "file", "start", "count", "z_min", "z_max", "low", "level")]
)


class Store:
    def __init__(self) -> None:
        self._scratch = Scratch()
        self._added: list[np.ndarray] = []
        self._rows = np.empty(0, np.int64)
        self.size = 0
        self.runs = np.empty(0, _RUN)

    def add(self, chunk: Any, flags: np.ndarray, file: CloudFile, number: int) -> np.ndarray:
        """Returns where among the chunk's records each point went. They can be found by place after `index`."""
        records, runs, places = _sort_chunk(chunk, flags, file)
        self._scratch.append(records)
        runs["start"] += self.size
        runs["file"] = number
        self.size += len(records)
        self._added.append(runs)
        return places

    def index(self) -> None:
        runs = np.concatenate([self.runs, *self._added])
        self.runs, self._added = runs[np.lexsort((runs["start"], runs["col"], runs["row"]))], []
        self._rows = np.ascontiguousarray(self.runs["row"])

    def runs_in(self, bounds: Sequence[float] | np.ndarray) -> np.ndarray:
        west, south, east, north = (int(value // BUCKET) for value in bounds)
        runs = self.runs[slice(*np.searchsorted(self._rows, [south, north + 1]))]
        runs = runs[(runs["col"] >= west) & (runs["col"] <= east)]
        return runs[np.argsort(runs["start"])]

    def records(self, runs: np.ndarray) -> np.ndarray:
        records = np.empty(runs["count"].sum(), RECORD)
        for start, part in _spans(runs):
            self.read(start, records[part])
        return records

    def points(self, runs: np.ndarray) -> Points:
        records = self.records(runs)
        x, y = _places(records, runs)
        return Points(x, y, records)

    def update(self, runs: np.ndarray, records: np.ndarray) -> None:
        for start, part in _spans(runs):
            self._scratch.write(start * RECORD.itemsize, records[part])

    def read(self, start: int, into: np.ndarray) -> None:
        self._scratch.read(start * RECORD.itemsize, into)


def boxes_of(runs: np.ndarray) -> np.ndarray:
    """Bounds in metres that hold these runs, and little empty ground."""
    buckets = np.column_stack([runs["col"], runs["row"]])
    keys = runs["row"] // _BOX_BUCKETS * (1 << 30) + runs["col"] // _BOX_BUCKETS
    order = np.argsort(keys)
    _, starts = np.unique(keys[order], return_index=True)
    lower, upper = (extreme.reduceat(buckets[order], starts) for extreme in (np.minimum, np.maximum))
    return np.hstack([lower, upper + 1]) * float(BUCKET)


def _spans(runs: np.ndarray) -> list[tuple[int, slice]]:
    """Runs that follow on in the file, joined: where each stretch starts there, and its part of their records."""
    ends = np.append(0, np.cumsum(runs["count"]))
    firsts = np.flatnonzero(runs["start"] != np.append(-1, runs["start"] + runs["count"])[:-1])
    cuts = ends[np.append(firsts, len(runs))].tolist()
    return [(start, slice(*cut)) for start, *cut in zip(runs["start"][firsts].tolist(), cuts, cuts[1:])]


@kernel
def _places(records: np.ndarray, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    x, y, at = np.empty(len(records)), np.empty(len(records)), 0
    for run in runs:
        for point in range(at, at + run.count):
            x[point] = (run.col * _SIDE + np.int64(records[point].x)) / XY_TICKS
            y[point] = (run.row * _SIDE + np.int64(records[point].y)) / XY_TICKS
        at += run.count
    return x, y


def _sort_chunk(chunk: Any, flags: np.ndarray, file: CloudFile) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Records by bucket, their runs, and where among them each of the chunk's points went."""
    xs, ys, scales, offsets = file.in_plane(chunk)
    ticks = np.array([file.plane.unit * XY_TICKS, file.plane.unit * XY_TICKS, file.z_unit * Z_TICKS])
    # The nudge settles halves the same way whatever the offset.
    scales, offsets = scales * ticks, offsets * ticks + 0.5001
    records, runs, places = _sort(xs, ys, chunk.Z, chunk.intensity, flags, scales, offsets)
    used = runs[runs["z_min"] <= runs["z_max"]]
    corners = np.array([used["col"], used["row"]]).T * BUCKET
    if ((corners + 2 * BUCKET < file.bounds[:2]) | (corners - BUCKET > file.bounds[2:])).any():
        raise file.damaged("it has points outside the bounds in its header")
    return records, runs, places


@kernel
def _sort(
    xs: np.ndarray,
    ys: np.ndarray,
    zs: np.ndarray,
    intensities: np.ndarray,
    flags: np.ndarray,
    scales: np.ndarray,
    offsets: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count = len(xs)
    loose, places, runs = np.empty(count, RECORD), np.empty(count, np.int32), np.empty(count, _RUN)
    numbers = {(0, 0): 0}  # each bucket's run; numba learns the types from this entry
    numbers.clear()
    last, number = (_FAR, 0), 0
    for point in range(count):
        row, y = divmod(int(np.floor(ys[point] * scales[1] + offsets[1])), _SIDE)
        col, x = divmod(int(np.floor(xs[point] * scales[0] + offsets[0])), _SIDE)
        if (row, col) != last:
            last = row, col
            if last not in numbers:
                run = runs[len(numbers)]
                run.row, run.col = row, col
                run.count = run.low = run.level = 0
                run.z_min, run.z_max = _FAR, -_FAR
                numbers[last] = len(numbers)
            number = numbers[last]
        z = int(min(max(np.floor(zs[point] * scales[2] + offsets[2]), -1e9), 1e9))
        record, run = loose[point], runs[number]
        record.x, record.y, record.z, record.height = x, y, z, z
        record.intensity, record.flags, places[point] = intensities[point], flags[point], number
        run.count += 1
        if not flags[point] & (UNUSED | BUILT):
            run.z_min, run.z_max = min(run.z_min, z), max(run.z_max, z)
            run.low += z < Z_TICKS
            run.level += abs(z) <= Z_TICKS // 4
    runs = runs[: len(numbers)].copy()
    ends, total = np.empty(len(runs), np.int64), 0
    for number in np.argsort(runs["row"] * (1 << 30) + runs["col"]):
        runs[number].start = ends[number] = total
        total += runs[number].count
    records = np.empty(count, RECORD)
    for point in range(count):
        number = places[point]
        places[point], records[ends[number]] = ends[number], loose[point]
        ends[number] += 1
    return records, runs, places
