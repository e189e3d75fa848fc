"""Points that several files hold, as tiles with buffers do. The tolerances are our own.

Flight lines overlap too, but with points of their own, so points are matched one by one.
"""

from __future__ import annotations

import numpy as np

from ..runtime.kernels import kernel
from ..runtime.threads import in_threads
from .points import DUPLICATE, FIRST, SYNTHETIC, WITHHELD, XY_TICKS, Z_TICKS
from .store import BUCKET, Store

_SAME_PLACE = round(0.0055 * XY_TICKS)  # a copy may have been rounded to centimetres
_SAME_LEVEL = round(0.5 * Z_TICKS)  # each tile may have been normalised by itself
_SAME_FLAGS = FIRST | WITHHELD | SYNTHETIC


def mark_duplicates(store: Store, extents: np.ndarray, new_files: list[int]) -> None:
    """In the buckets that a new file shares. The copy that lies deepest in its own file's extent is kept."""
    runs = store.runs
    starts = np.flatnonzero(np.append(True, (np.diff(runs["row"]) != 0) | (np.diff(runs["col"]) != 0)))
    is_shared = np.minimum.reduceat(runs["file"], starts) < np.maximum.reduceat(runs["file"], starts)
    is_new = np.logical_or.reduceat(np.isin(runs["file"], new_files), starts)
    spans = np.column_stack([starts, np.append(starts[1:], len(runs))])[is_shared & is_new]

    def mark(span: np.ndarray) -> None:
        own = runs[slice(*span)]
        centre = (np.array([own["col"][0], own["row"][0]]) + 0.5) * BUCKET
        boxes = extents[own["file"]]
        depths = np.minimum(centre - boxes[:, :2], boxes[:, 2:] - centre).min(axis=1)
        own = own[np.lexsort((own["file"], -depths))]
        records = store.records(own)
        _mark(records, np.repeat(own["file"], own["count"]), np.argsort(records["x"], kind="stable"))
        store.update(own, records)

    list(in_threads(mark, list(spans), report=False))


@kernel
def _mark(records: np.ndarray, files: np.ndarray, from_west: np.ndarray) -> None:
    """The later of any two points that match."""
    for at in range(len(from_west)):
        one = records[from_west[at]]
        for other_at in range(at + 1, len(from_west)):
            other = records[from_west[other_at]]
            if np.int64(other.x) - np.int64(one.x) > _SAME_PLACE:
                break
            if (
                abs(np.int64(other.y) - np.int64(one.y)) <= _SAME_PLACE
                and abs(np.int64(other.z) - np.int64(one.z)) <= _SAME_LEVEL
                and other.intensity == one.intensity
                and not (other.flags ^ one.flags) & _SAME_FLAGS
                and files[from_west[at]] != files[from_west[other_at]]
            ):
                records[max(from_west[at], from_west[other_at])].flags |= DUPLICATE
