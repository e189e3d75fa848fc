"""Points in a temporary file, sorted into square buckets, so that any box can be read in little memory.

A LAZ file can only be read from end to end, and it is unpacked just once.
"""

from __future__ import annotations

import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..runtime.job import close_with_job
from ..runtime.kernels import kernel
from .files import CloudFile

BUCKET = 32  # metres
XY_TICKS, Z_TICKS = 2000, 10_000  # to a metre: whole numbers make results independent of files' offsets
_SIDE = BUCKET * XY_TICKS
_FAR = 1 << 40  # beyond any row, column or height
FIRST, NOISE, GIVEN_GROUND, WITHHELD = 1, 2, 4, 8  # as the file says
GIVEN_FLAGS = FIRST | NOISE | GIVEN_GROUND | WITHHELD
GROUND, OUTLIER, HAS_HEIGHT = 16, 32, 64  # as we find
GROUND_CLASS, LOW_NOISE_CLASS, WATER_CLASS, HIGH_NOISE_CLASS = 2, 7, 9, 18  # of ASPRS LAS 1.4
RECORD = np.dtype(
    [("x", "u2"), ("y", "u2"), ("z", "i4"), ("height", "i4"), ("intensity", "u2"), ("flags", "u2")]
)
# A run is one bucket's points from one chunk. `low` are under 1 m, and `level` within 25 cm of zero.
_RUN = np.dtype([(name, "i8") for name in ("row", "col", "start", "count", "z_min", "z_max", "low", "level")])


@dataclass
class Points:
    x: np.ndarray
    y: np.ndarray
    records: np.ndarray

    def __len__(self) -> int:
        return len(self.x)

    def take(self, chosen: np.ndarray) -> Points:
        at = np.flatnonzero(chosen) if chosen.dtype == bool else chosen
        return Points(self.x[at], self.y[at], self.records.take(at))

    def has(self, flags: int) -> np.ndarray:
        return self.records["flags"] & flags != 0

    def metres(self, name: str) -> np.ndarray:
        return self.records[name] / Z_TICKS


class Store:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="foreststock-")  # noqa: SIM115 - the job closes it
        close_with_job(self._file.close)
        self._lock = threading.Lock()
        self._added: list[np.ndarray] = []
        self.size = 0
        self.runs = np.empty(0, _RUN)

    def add(self, chunk: Any, file: CloudFile) -> np.ndarray:
        """Returns its runs. They can be found by place after `index`."""
        records, runs, _ = sort_chunk(chunk, file)
        self.write(self.size, records)
        runs["start"] += self.size
        self.size += len(records)
        self._added.append(runs)
        return runs

    def index(self) -> None:
        runs = np.concatenate([self.runs, *self._added])
        self.runs, self._added = runs[np.lexsort((runs["start"], runs["col"], runs["row"]))], []
        self._rows = np.ascontiguousarray(self.runs["row"])

    def runs_in(self, bounds: Sequence[float] | np.ndarray) -> np.ndarray:
        west, south, east, north = (int(value // BUCKET) for value in bounds)
        runs = self.runs[slice(*np.searchsorted(self._rows, [south, north + 1]))]
        runs = runs[(runs["col"] >= west) & (runs["col"] <= east)]
        return runs[np.argsort(runs["start"])]

    def points(self, runs: np.ndarray) -> Points:
        records = np.empty(runs["count"].sum(), RECORD)
        for start, part in _spans(runs):
            self.read(start, records[part])
        x, y = _places(records, runs)
        return Points(x, y, records)

    def update(self, runs: np.ndarray, records: np.ndarray) -> None:
        for start, part in _spans(runs):
            self.write(start, records[part])

    def read(self, start: int, into: np.ndarray) -> None:
        with self._lock:
            self._file.seek(start * RECORD.itemsize)
            self._file.readinto(into.view(np.uint8).data)

    def write(self, start: int, records: np.ndarray) -> None:
        with self._lock:
            self._file.seek(start * RECORD.itemsize)
            self._file.write(records.view(np.uint8).data)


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


def sort_chunk(chunk: Any, file: CloudFile) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Records by bucket, their runs, and where among them each of the chunk's points went."""
    by_class = np.zeros(256, np.uint8)
    by_class[[GROUND_CLASS, WATER_CLASS]], by_class[[LOW_NOISE_CLASS, HIGH_NOISE_CLASS]] = GIVEN_GROUND, NOISE
    flags = by_class.take(np.asarray(chunk.classification))
    flags |= np.where(np.asarray(chunk.return_number) <= 1, np.uint8(FIRST), np.uint8(0))
    flags[np.flatnonzero(chunk.withheld)] |= WITHHELD
    ticks = np.array([file.unit * XY_TICKS, file.unit * XY_TICKS, file.z_unit * Z_TICKS])
    # The nudge settles halves the same way whatever the offset.
    scales, offsets = chunk.scales * ticks, chunk.offsets * ticks + 0.5001
    records, runs, places = _sort(chunk.X, chunk.Y, chunk.Z, chunk.intensity, flags, scales, offsets)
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
        if not flags[point] & (NOISE | WITHHELD):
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
