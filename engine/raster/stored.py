"""Finds where a raster has values, without reading its empty ground."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ..geo import gdal
from .grid import Window
from .sparse import can_be_sparse, cells_in, is_sparse, occupied_tiles, resampled

# All of these are our own choices.
_MIN_SIDE, _MAX_WINDOWS = 256, 1024  # where the search for stored ground ends
_MAX_TRIMMED_CELLS = 2**23  # beyond these, the empty rims are too small a part to be worth a reading
_MIN_RATIO = 20  # of compression, which a file that is mostly one value reaches

Read = Callable[[Window], np.ndarray]  # all the bands, with NaN for what is no measurement


def stored_windows(dataset: Any, read: Read) -> list[Window]:
    """Outside these, every band is blank. Just the whole raster, unless it is mostly empty."""
    whole = Window(0, 0, dataset.RasterXSize, dataset.RasterYSize)
    if not can_be_sparse(whole):
        return [whole]
    bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
    stored = _written(bands, whole, read)
    if not is_sparse(whole, stored) and _is_mostly_repeats(dataset, bands):
        stored = _without_blank_blocks(dataset, bands, whole, read)
    if cells_in(whole, stored) <= _MAX_TRIMMED_CELLS and stored != [whole]:
        stored = _trimmed(occupied_tiles(whole, stored), read)
    return stored if is_sparse(whole, stored) else [whole]


def _written(bands: list[Any], whole: Window, read: Read) -> list[Window]:
    """Without a mosaic's gaps and a sparse file's absent blocks, which GDAL can tell."""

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
    # Without a nodata value, an absent block holds zeros.
    return written if gap and np.isnan(read(Window(*gap.origin, 1, 1))).all() else [whole]


def _is_mostly_repeats(dataset: Any, bands: list[Any]) -> bool:
    """Whether it is a GeoTIFF that is far smaller than its values. A mask would tell equal blocks apart."""
    file = Path(dataset.GetDescription())
    if dataset.GetDriver().ShortName != "GTiff" or not file.is_file():
        return False
    if bands[0].GetMaskFlags() == gdal.GMF_PER_DATASET:
        return False
    bits = dataset.RasterXSize * dataset.RasterYSize * len(bands) * gdal.GetDataTypeSize(bands[0].DataType)
    return bool(file.stat().st_size * _MIN_RATIO < bits / 8)


def _without_blank_blocks(dataset: Any, bands: list[Any], whole: Window, read: Read) -> list[Window]:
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
    # A lone block is as quickly computed as looked at.
    groups = [group for group in alike.values() if len(group) == 1 or not np.isnan(read(group[0])).all()]
    return [block for group in groups for block in group]


def _trimmed(tiles: Iterable[Window], read: Read) -> list[Window]:
    trimmed = []
    for tile in tiles:
        is_known = ~np.isnan(read(tile)).all(axis=0)
        cols, rows = (np.flatnonzero(is_known.any(axis=axis)).tolist() for axis in (0, 1))
        if cols:
            trimmed.append(Window.around((cols[0], rows[0], cols[-1], rows[-1])).moved(*tile.origin))
    return trimmed


def occupied_of(raster: Any) -> list[Window]:
    if hasattr(raster, "_fine"):
        return resampled(occupied_of(raster._fine), raster._fine.grid, raster.grid)
    if not hasattr(raster, "_occupied"):
        raster._occupied = stored_windows(raster.dataset, lambda window: raster.read(window, raster.bands))
    return raster._occupied
