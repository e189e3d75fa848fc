"""A text table's cells, held in no more memory than their file takes.

As a Python string, a cell of five bytes would take over sixty. So a field's cells are joined, a block of rows at a
time, and split again when the field is asked for.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .escaping import MARK, unescape_formula

_SEPARATOR = "\0"  # no table that we read holds it
_SHORT = 8  # bytes
_FIRST_BYTES = np.array([256**count - 1 for count in range(_SHORT + 1)], np.uint64)  # masks
_IN_NUMBERS = b"\0 0123456789+-.,:/eENA"


def pack(cells: list[str], is_escaped: bool) -> bytes:
    text = _SEPARATOR.join(cells)
    if is_escaped and MARK in text:
        text = _SEPARATOR.join(map(unescape_formula, cells))
    return text.encode()


def is_filled(block: bytes) -> bool:
    return bool(block.strip(_SEPARATOR.encode()))


@dataclass(frozen=True)
class PackedCells:
    """It has `columns`, `index`, `take` and `[name]` as a DataFrame does."""

    blocks: dict[str, list[bytes]]  # by field
    block_starts: np.ndarray  # the position of each block's first cell
    positions: np.ndarray  # of the table's rows among the cells
    index: pd.Index

    @property
    def columns(self) -> list[str]:
        return list(self.blocks)

    def take(self, rows: np.ndarray) -> PackedCells:
        return replace(self, positions=self.positions[rows], index=self.index[rows])

    def with_numbers(self, name: str, values: np.ndarray) -> PackedCells:
        codes, distinct = pd.factorize(values)
        cells = np.full(self.positions.max(initial=0) + 1, "", object)
        cells[self.positions] = np.array([*map(str, distinct.tolist()), ""], object)[codes]
        blocks = [pack(block.tolist(), False) for block in np.split(cells, self.block_starts[1:])]
        return replace(self, blocks={**self.blocks, name: blocks})

    def __getitem__(self, name: str) -> pd.Series:
        codes, distinct = self.factorize(name)
        return pd.Series(distinct[codes], self.index, object, name, copy=False)

    def _joined(self, name: str) -> bytes:
        # A table's first rows are often looked at, and need only its first block.
        needed = np.searchsorted(self.block_starts, self.positions.max(initial=0), "right")
        return _SEPARATOR.encode().join([*self.blocks[name][:needed], bytes(_SHORT)])

    def texts(self, name: str) -> np.ndarray:
        return np.array(self._joined(name).decode().split(_SEPARATOR), object)[self.positions]

    def factorize(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Which of the field's distinct texts each row has, and those texts."""
        data = self._joined(name)
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == 0)
        starts = np.append(0, ends + 1)[self.positions]
        lengths = ends[self.positions] - starts
        if lengths.max(initial=0) > _SHORT:
            return pd.factorize(self.texts(name))
        # A short cell's bytes are compared as one integer, which is several times faster than making its string.
        from_each_byte = np.ndarray(len(data) - _SHORT + 1, "<u8", data, strides=(1,))
        codes, keys = pd.factorize(from_each_byte[starts] & _FIRST_BYTES[lengths])
        return codes, np.array(list(map(bytes.decode, keys.view(f"S{_SHORT}").tolist())), object)

    def has_words(self, name: str) -> bool:
        return any(block.translate(None, _IN_NUMBERS) for block in self.blocks[name])

    def unpacked(self) -> pd.DataFrame:
        return pd.DataFrame({name: self[name] for name in self.blocks}, self.index)
