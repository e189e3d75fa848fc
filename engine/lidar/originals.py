"""The files' points with all their fields, kept unpacked for a cloud that is written again."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import laspy
import numpy as np

from .files import CloudFile
from .points import RECORD
from .scratch import Scratch
from .store import Store


class Originals:
    def __init__(self) -> None:
        self._scratch = Scratch()
        self._chunks: list[tuple[CloudFile, int, int, int]] = []

    def add(self, file: CloudFile, chunk: Any, places: np.ndarray) -> None:
        """For each chunk that is added to the store, with where its points went."""
        self._chunks.append(
            (file, len(chunk), self._scratch.append(chunk.array), self._scratch.append(places))
        )

    def chunks(self, store: Store) -> Iterator[tuple[CloudFile, Any, np.ndarray]]:
        """Each with its file, and with our records of its points in the same order."""
        start = 0
        for file, count, fields_start, places_start in self._chunks:
            chunk = laspy.ScaleAwarePointRecord.zeros(count, header=file.header)
            places, records = np.empty(count, np.int32), np.empty(count, RECORD)
            self._scratch.read(fields_start, chunk.array)
            self._scratch.read(places_start, places)
            store.read(start, records)
            start += count
            yield file, chunk, records.take(places)
