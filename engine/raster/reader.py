"""Reads windows of a raster as float32, with NaN for everything that is not a measurement."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from ...common.errors import InputError, listing
from ...common.inputs import RasterInput
from ..geo import transform, wkt_of
from ..geo.operations import expect_crs
from ..runtime.job import close_with_job
from ..runtime.kernels import kernel
from ..tables.table import find_name
from .bands import BandInfo, describe, is_alpha
from .fill import MAX_VALUE, Fill
from .geotiff import PRIVATE_DOMAIN
from .grid import Grid, Window
from .mosaic import gaps_in, source_boxes
from .opening import open_dataset
from .sampling import sample_cells
from .sparse import is_sparse, occupied_tiles
from .stored import Stored
from .truncation import cut_short

# A sample's patches along each side, and their pixels along each side. The second serves where the first finds
# nothing but fill. Our own choices.
_PATCHES = [(8, 32), (24, 8)]
_SPARSE_TILES = 16  # of a mostly empty raster, in whose gaps all those patches may lie
_MIN_SAMPLED = 100  # pixels that differ from the commonest value


class Raster:
    """Threads share one handle, and so one block cache: a compressed strip is decoded only once."""

    def __init__(self, source: RasterInput, guesses_fill: bool = True) -> None:
        """Without `guesses_fill`, a code such as 9999 is a value: the caller knows what the product fills with."""
        self.path = source.path
        self.name = source.name or Path(source.path).stem
        self.dataset = open_dataset(source)
        self._lock = threading.RLock()
        self._samples: dict[tuple[int, ...], np.ndarray] = {}
        self._occupied: dict[tuple[BandInfo, ...], list[Window]] = {}
        close_with_job(self.close)
        self.metadata: dict[str, str] = self.dataset.GetMetadata() or {}
        bands = [self.dataset.GetRasterBand(index + 1) for index in range(self.dataset.RasterCount)]
        self.alpha = [band.GetBand() for band in bands if is_alpha(band, self.sample)]  # bands' numbers
        self.bands = [
            describe(band, source, self.sample) for band in bands if band.GetBand() not in self.alpha
        ]
        self._sources = {band.GetBand(): source_boxes(band) for band in bands}
        self._fills = {band.number: Fill(band, self.sample, self.name) for band in self.bands if guesses_fill}
        if not self.bands:
            raise InputError(f"“{self.name}” has no bands of its own. Load one of its sub-layers in QGIS.")
        crs = source.crs or wkt_of(self.dataset.GetSpatialRef())
        affine = self.dataset.GetGeoTransform(can_return_null=True)
        if not affine or _is_singular(affine):
            raise InputError(f"“{self.name}” is not georeferenced. Georeference or warp it first.")
        if not crs:
            raise InputError(f"“{self.name}” has no CRS. Set it in QGIS: Layer Properties → Source.")
        expect_crs(crs)
        self.grid = Grid(crs, affine, self.dataset.RasterXSize, self.dataset.RasterYSize)
        if not self.grid.cell_size > 0:
            raise InputError(
                f"The coordinates of “{self.name}” do not fit its CRS. "
                "Set the right CRS in QGIS: Layer Properties → Source."
            )

    def close(self) -> None:
        with self._lock:
            self.dataset = None

    def band(self, wanted: str) -> BandInfo:
        """By its name or its number; the first if none is wanted."""
        names = [band.name for band in self.bands]
        if found := find_name(wanted or names[0], names):
            return self.bands[names.index(found)]
        for band in self.bands:
            if str(band.number) == wanted:
                return band
        raise InputError(f"“{self.name}” has no band “{wanted}”. It has: {listing(names)}.")

    def private_metadata(self, band: BandInfo) -> dict[str, str]:
        with self._lock:
            return self.dataset.GetRasterBand(band.number).GetMetadata(PRIVATE_DOMAIN) or {}

    def read(self, window: Window, bands: Sequence[BandInfo]) -> np.ndarray:
        """The window may reach beyond the raster."""
        inside = window.overlap(self.grid.window)
        if inside == window and window.size:
            return self._read_inside(window, bands)
        values = np.full((len(bands), *window.shape), np.nan, np.float32)
        if inside.size:
            values[inside.within(window)] = self._read_inside(inside, bands)
        return values

    def occupied(self, bands: Sequence[BandInfo]) -> list[Window]:
        """Windows outside which these bands are blank."""
        with self._lock:
            if tuple(bands) not in self._occupied:
                read = partial(self.read, bands=bands)
                self._occupied[tuple(bands)] = self._stored.occupied(self.grid.window, read)
            return self._occupied[tuple(bands)]

    def cells(self, bands: Sequence[BandInfo]) -> np.ndarray:
        """A sample of their measurements, as from `sample_cells`."""
        read = partial(self.read, bands=bands)
        return sample_cells(read, self.grid.window, self.occupied(bands), len(bands), self.name)

    @cached_property
    def _stored(self) -> Stored:
        with self._reading():
            return Stored.of(self.dataset)

    def at_points(self, points: np.ndarray, crs: str, band: BandInfo | None = None) -> np.ndarray:
        """A band, by default the first, at points shaped (..., 2). Those in one row of pixels are read together."""
        cells = np.floor(self.grid.to_cells(transform(points, crs, self.grid.crs)))
        is_inside = ((cells >= 0) & (cells < (self.grid.width, self.grid.height))).all(axis=-1)
        values = np.full(is_inside.shape, np.nan)
        for row in np.unique(cells[is_inside][:, 1]):
            chosen = is_inside & (cells[..., 1] == row)
            cols = cells[chosen][:, 0].astype(np.int64)
            window = Window(int(cols.min()), int(row), int(np.ptp(cols)) + 1, 1)
            values[chosen] = self.read(window, [band or self.bands[0]])[0, 0, cols - window.col]
        return values

    def stored(self, window: Window, numbers: Sequence[int]) -> np.ndarray:
        """The values as the file has them, in a window inside it."""
        values = np.empty((len(numbers), *window.shape), np.float32)
        with self._reading():
            target = values if len(numbers) > 1 else values[0]
            self.dataset.ReadAsArray(*window, buf_obj=target, band_list=list(numbers))
        return values

    def sample(self, numbers: Sequence[int]) -> np.ndarray:
        """Stored values from a few fixed patches, shaped (band, cell), for judging what the bands hold."""
        with self._lock:
            if tuple(numbers) not in self._samples:
                whole = Window(0, 0, self.dataset.RasterXSize, self.dataset.RasterYSize)
                for patches in self._rounds_of_patches(whole):
                    parts = [self.stored(patch, numbers) for patch in patches]
                    values = np.hstack([part.reshape(len(numbers), -1) for part in parts])
                    if values.shape[1] == whole.size or _is_telling(values[0]):
                        break
                self._samples[tuple(numbers)] = values
            return self._samples[tuple(numbers)]

    def _rounds_of_patches(self, whole: Window) -> Iterator[list[Window]]:
        for count, side in _PATCHES:
            yield _patches(whole, count, side)
        if self._stored.distinct and is_sparse(whole, self._stored.distinct):
            tiles = occupied_tiles(whole, self._stored.distinct)
            yield tiles[:: math.ceil(len(tiles) / _SPARSE_TILES)]

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except RuntimeError as error:
            raise cut_short(self.path, error) from error

    def _read_inside(self, window: Window, bands: Sequence[BandInfo]) -> np.ndarray:
        values = self.stored(window, [band.number for band in bands])
        is_hidden = self._hidden(window, bands)
        screens = dict.fromkeys(band.screen for band in bands if band.screen)
        is_screened = {screen: screen(window, bands, values) for screen in screens}
        for plane, band in zip(values, bands):
            _blank(plane.reshape(-1), band.blanks)
            boxes = self._sources[band.number]
            is_gap = None if boxes is None else gaps_in(window, boxes)
            for is_blank in (is_hidden, is_gap, is_screened[band.screen] if band.screen else None):
                if is_blank is not None:
                    _blank_where(plane.reshape(-1), is_blank.reshape(-1))
            if fill := self._fills.get(band.number):
                fill.blank(plane.reshape(-1))
            _scale(plane.reshape(-1), band.scale, band.offset)
        return values

    def _hidden(self, window: Window, bands: Sequence[BandInfo]) -> np.ndarray | None:
        """By the file's mask or alpha band. GDAL itself heeds alpha only in 2 or 4 bands that have no nodata."""
        with self._reading():
            masks = [self.dataset.GetRasterBand(number) for number in self.alpha]
            if bands[0].is_masked:
                masks.append(self.dataset.GetRasterBand(bands[0].number).GetMaskBand())
            planes = [mask.ReadAsArray(*window) == 0 for mask in masks]
        return np.logical_or.reduce(planes) if planes else None


def _patches(whole: Window, count: int, side: int) -> list[Window]:
    """Evenly spread; along a short side, they take all of it."""

    def stretches(length: int) -> list[tuple[int, int]]:
        if length <= count * side:
            return [(0, length)]
        return [(int((index + 0.5) * length / count) - side // 2, side) for index in range(count)]

    rows, cols = stretches(whole.height), stretches(whole.width)
    return [Window(col, row, width, height) for row, height in rows for col, width in cols]


def _is_telling(values: np.ndarray) -> bool:
    """Whether a sample shows more than fill. A band that is opaque throughout is no fill."""
    codes, counts = np.unique(np.nan_to_num(values), return_counts=True)
    return bool(len(values) - counts.max() >= _MIN_SAMPLED or codes[counts.argmax()] == 255)


def _is_singular(affine: tuple[float, ...]) -> bool:
    _, x_per_col, x_per_row, _, y_per_col, y_per_row = affine
    return x_per_col * y_per_row == x_per_row * y_per_col


@kernel
def _blank(values: np.ndarray, blanks: np.ndarray) -> None:
    """In place, like the next two. The loops are branch-free, so that they vectorise."""
    nan = np.float32(np.nan)
    for index in range(len(blanks)):
        low, high = blanks[index, 0], blanks[index, 1]
        for cell in range(len(values)):
            values[cell] = nan if (values[cell] >= low) & (values[cell] <= high) else values[cell]


@kernel
def _blank_where(values: np.ndarray, is_blank: np.ndarray) -> None:
    nan = np.float32(np.nan)
    for cell in range(len(values)):
        values[cell] = nan if is_blank[cell] else values[cell]


@kernel
def _scale(values: np.ndarray, scale: float, offset: float) -> None:
    nan = np.float32(np.nan)
    for cell in range(len(values)):
        values[cell] = np.float32(values[cell] * scale + offset) if abs(values[cell]) < MAX_VALUE else nan
