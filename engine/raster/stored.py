"""Finds where a raster has values, without reading its empty ground."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..geo import gdal
from .grid import Window
from .sparse import can_be_sparse, cells_in, is_sparse, occupied_tiles

# All of these are our own choices.
_MIN_SIDE, _MAX_WINDOWS = 256, 1024  # where the search for stored ground ends
_MAX_TRIMMED_CELLS = 2**23  # beyond these, the empty rims are too small a part to be worth a reading
_MIN_RATIO = 20  # of compression, which a file that is mostly one value reaches

Read = Callable[[Window], np.ndarray]  # some bands, with NaN for what is no measurement


class Stored(NamedTuple):
    """A raster's ground, by how its file holds it."""

    distinct: list[Window]
    # Ground that is the same throughout, such as a mosaic's gaps: a window that speaks for it, and what holds it.
    repeated: list[tuple[Window, list[Window]]]

    @classmethod
    def of(cls, dataset: Any) -> Stored:
        whole = Window(0, 0, dataset.RasterXSize, dataset.RasterYSize)
        if not can_be_sparse(whole):
            return cls([whole], [])
        bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
        written = _written(bands, whole)
        if not is_sparse(whole, written.distinct) and _is_mostly_repeats(dataset, bands):
            return _by_bytes(dataset, bands, whole)
        return written

    def occupied(self, whole: Window, read: Read) -> list[Window]:
        """Outside these windows, all that is read is blank. Just the whole, unless it is mostly empty."""
        if not self.repeated:
            return [whole]
        parts = list(self.distinct)
        for witness, windows in self.repeated:
            if not np.isnan(read(witness)).all():
                parts += windows
        if whole not in parts and cells_in(whole, parts) <= _MAX_TRIMMED_CELLS:
            parts = _trimmed(occupied_tiles(whole, parts), read)
        return parts if is_sparse(whole, parts) else [whole]


def _written(bands: list[Any], whole: Window) -> Stored:
    """GDAL can tell a mosaic's gaps and a sparse file's absent blocks."""

    def is_absent(window: Window) -> bool:
        return all(
            band.GetDataCoverageStatus(*window, gdal.GDAL_DATA_COVERAGE_STATUS_DATA)[0]
            == gdal.GDAL_DATA_COVERAGE_STATUS_EMPTY
            for band in bands
        )

    side, written, gap = _MIN_SIDE << (max(whole.shape) // _MIN_SIDE).bit_length(), [whole], None
    while side > _MIN_SIDE and len(written) < _MAX_WINDOWS:
        side //= 2
        quarters, written = [quarter for window in written for quarter in window.tiles(side, side)], []
        for quarter in quarters:
            if is_absent(quarter):
                gap = quarter
            else:
                written.append(quarter)
    return Stored(written, [(Window(*gap.origin, 1, 1), [whole])]) if gap else Stored([whole], [])


def _is_mostly_repeats(dataset: Any, bands: list[Any]) -> bool:
    """Whether it is a GeoTIFF that is far smaller than its values. A mask would tell equal blocks apart."""
    file = Path(dataset.GetDescription())
    if dataset.GetDriver().ShortName != "GTiff" or not file.is_file():
        return False
    if bands[0].GetMaskFlags() == gdal.GMF_PER_DATASET:
        return False
    bits = dataset.RasterXSize * dataset.RasterYSize * len(bands) * gdal.GetDataTypeSize(bands[0].DataType)
    return bool(file.stat().st_size * _MIN_RATIO < bits / 8)


def _by_bytes(dataset: Any, bands: list[Any], whole: Window) -> Stored:
    """Blocks with the same bytes have the same values, so one of them can speak for all."""
    width, height = bands[0].GetBlockSize()
    planes = bands if dataset.GetMetadataItem("INTERLEAVE", "IMAGE_STRUCTURE") == "BAND" else bands[:1]
    alike = defaultdict(list)
    with Path(dataset.GetDescription()).open("rb") as file:

        def stored_bytes(band: Any, block: Window) -> bytes:
            place = f"{block.col // width}_{block.row // height}"
            file.seek(int(band.GetMetadataItem(f"BLOCK_OFFSET_{place}", "TIFF") or 0))
            return file.read(int(band.GetMetadataItem(f"BLOCK_SIZE_{place}", "TIFF") or 0))

        for block in whole.tiles(width, height):
            alike[block.shape, tuple(hash(stored_bytes(band, block)) for band in planes)].append(block)
    groups = alike.values()
    return Stored(
        [group[0] for group in groups if len(group) == 1],
        [(group[0], group) for group in groups if len(group) > 1],
    )


def _trimmed(tiles: Iterable[Window], read: Read) -> list[Window]:
    trimmed = []
    for tile in tiles:
        is_known = np.asarray(~np.isnan(read(tile)).all(axis=0))
        cols, rows = (np.flatnonzero(is_known.any(axis=axis)).tolist() for axis in (0, 1))
        if cols:
            trimmed.append(Window.around((cols[0], rows[0], cols[-1], rows[-1])).moved(*tile.origin))
    return trimmed
