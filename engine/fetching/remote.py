"""A GeoTIFF on a web server, read by GDAL. A read gives the file's true values, or stops the run."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from ...common.errors import InputError
from ..geo import gdal, wkt_of
from ..raster.grid import Grid, Window
from ..raster.sparse import occupied_tiles
from .items import Asset
from .lanes import Lanes
from .tokens import Tokens
from .web import BUSY, TIMEOUT_SECONDS, Setback, Web, answer_of, host_of

Result = TypeVar("Result")

_OPTIONS = {
    "GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR",  # no sidecar is looked for, or read
    "GDAL_INGESTED_BYTES_AT_OPEN": "32768",
    "GDAL_HTTP_MERGE_CONSECUTIVE_RANGES": "YES",
    "GDAL_HTTP_CONNECTTIMEOUT": str(TIMEOUT_SECONDS),
    "GDAL_HTTP_LOW_SPEED_TIME": str(TIMEOUT_SECONDS),
    "GDAL_HTTP_LOW_SPEED_LIMIT": "1",
    "GDAL_NUM_THREADS": "1",  # other threads would lack these options
    # Both would print the token.
    "CPL_DEBUG": "OFF",
    "CPL_CURL_VERBOSE": "NO",
}
# At first a failure is ours to handle at once. But a file takes several requests, so after a failure
# they go one by one, and GDAL repeats each.
_HASTY = {"GDAL_HTTP_MAX_RETRY": "0", "GDAL_HTTP_MULTIRANGE": "YES"}
_PATIENT = {"GDAL_HTTP_MAX_RETRY": "3", "GDAL_HTTP_RETRY_DELAY": "0.5", "GDAL_HTTP_MULTIRANGE": "SERIAL"}
_OPENING = gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR
_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_REFUSED = (401, 403)
_HIDDEN = (404, 409)  # Azure's answers where there is no token at all
_PARTIAL = 206
_MAX_BLOCK, _MAX_SIDE = 1 << 24, 200_000  # pixels; far above any real tile's


_thread = threading.local()


def _configure_thread(proxy: str, is_patient: bool) -> None:
    if getattr(_thread, "settings", None) != (proxy, is_patient):
        _thread.settings = proxy, is_patient
        options = {**_OPTIONS, **(_PATIENT if is_patient else _HASTY)}
        for name, value in {**options, "GDAL_HTTP_PROXY": proxy, "GDAL_HTTPS_PROXY": proxy}.items():
            gdal.SetThreadLocalConfigOption(name, value)


@contextlib.contextmanager
def _without_faults() -> Iterator[None]:
    """Raises after a fault that GDAL only mentions, such as a tag that it could not fetch.

    Its messages have the token, so none is passed on.
    """
    faults = []
    gdal.PushErrorHandler(
        lambda level, _, text: faults.append(level >= gdal.CE_Failure or "IO error" in text)
    )
    try:
        yield
    finally:
        gdal.PopErrorHandler()
    if any(faults):
        raise RuntimeError


class RemoteFile:
    """For one thread at a time, which must be a thread of our own: GDAL's options stay with it."""

    def __init__(self, asset: Asset, web: Web, tokens: Tokens, lanes: Lanes) -> None:
        self.asset, self._web, self._tokens, self._lanes = asset, web, tokens, lanes
        self._dataset: Any = None
        self._has_failed = False
        self._lacking: set[tuple[int, int]] = set()  # blocks, by row and column
        self._url, self._proxy = "", web.proxy_for(asset.href)
        self._using(self._describe)

    def _describe(self, dataset: Any) -> None:
        if dataset.RasterCount != 1:
            raise self._unusable("it has more bands than one")
        self._affine = dataset.GetGeoTransform(can_return_null=True)
        if not self._affine:
            raise RuntimeError  # its header may have come only in part
        band = dataset.GetRasterBand(1)
        self.block: tuple[int, int] = tuple(band.GetBlockSize())  # width and height
        self.data_type, self.nodata = band.DataType, band.GetNoDataValue()
        if self.block[0] * self.block[1] > _MAX_BLOCK or max(band.XSize, band.YSize) > _MAX_SIDE:
            raise self._unusable("it is not a cloud-optimised GeoTIFF of a usual size")

    def find_grid(self) -> None:
        """From the header that is read already, in the job's thread: any other would open PROJ's database anew."""
        if not (crs := wkt_of(self._dataset.GetSpatialRef())):
            raise self._unusable("it has no CRS")
        self.grid = Grid(crs, self._affine, self._dataset.RasterXSize, self._dataset.RasterYSize)

    def blocks(self, windows: list[Window]) -> list[Window]:
        """The part of each block that these windows need."""
        return occupied_tiles(self.grid.window, windows, *self.block)

    def size_of(self, window: Window) -> int:
        """The bytes that the window's blocks take on the server."""
        return self._using(lambda dataset: sum(self._block_sizes(dataset, window)))

    def read(self, window: Window) -> np.ndarray:
        def values(dataset: Any) -> np.ndarray:
            self._block_sizes(dataset, window)
            read = dataset.ReadAsArray(*window)
            dataset.FlushCache()  # no block is read twice
            return read

        return self._using(values)

    def _block_sizes(self, dataset: Any, window: Window) -> list[int]:
        """From the file's index. Where that came only in part, GDAL would read fill or the wrong bytes without a word.

        A file may truly lack a block, which is believed once its index has said so twice.
        """
        (width, height), band, sizes, lacking = self.block, dataset.GetRasterBand(1), [], set()
        cols = range(window.col // width, (window.col + window.width - 1) // width + 1)
        rows = range(window.row // height, (window.row + window.height - 1) // height + 1)
        for row, col in itertools.product(rows, cols):
            offset, size = (
                int(band.GetMetadataItem(f"BLOCK_{key}_{col}_{row}", "TIFF") or 0)
                for key in ("OFFSET", "SIZE")
            )
            if bool(offset) != bool(size):
                raise RuntimeError
            if not size:
                lacking.add((row, col))
            sizes.append(size)
        if not lacking <= self._lacking:
            self._lacking |= lacking
            raise RuntimeError
        return sizes

    def close(self) -> None:
        self._dataset = None

    def _using(self, use: Callable[[Any], Result]) -> Result:
        @self._lanes.one()
        def attempt() -> Result:
            self._web.check_wanted()
            url = self._tokens.signed(self.asset.href, self.asset.collection)
            _configure_thread(self._proxy, self._has_failed or self._lanes.is_narrowed)
            try:
                with _without_faults():
                    if self._dataset is None or url != self._url:
                        self._url, self._dataset = url, gdal.OpenEx(f"/vsicurl/{url}", _OPENING, ["GTiff"])
                    return use(self._dataset)
            except RuntimeError:
                self.close()
                self._has_failed = True
                # GDAL would remember a failure, or half an answer.
                gdal.VSICurlPartialClearCache(f"/vsicurl/{url}")
            raise self._cause(url)

        return self._web.patiently(f"Reading {self.asset.name}", attempt, self.asset.remedy)

    def _cause(self, url: str) -> Exception:
        """GDAL blames the format for most failures, so the server is asked."""
        try:
            with self._web.once("GET", url, headers={"Range": "bytes=0-3"}, stream=True) as response:
                status, start = response.status_code, b""
                with contextlib.suppress(OSError):  # requests' errors are such
                    start = next(response.iter_content(len(_TIFF_STARTS[0])), b"")
        except Setback as setback:
            if setback.status in BUSY:
                self._lanes.close_one()
            return setback
        wants_token = status in _REFUSED or (status in _HIDDEN and url == self.asset.href)
        if wants_token and self._tokens.renew(self.asset.href, self.asset.collection, url):
            return Setback(answer_of(response), status)
        if not response.ok:
            return self._unusable(answer_of(response))
        if len(start) == len(_TIFF_STARTS[0]) and start not in _TIFF_STARTS:
            return self._unusable("it is not a GeoTIFF, and nothing else is read")
        if status != _PARTIAL:
            return self._unusable(f"{host_of(url)} does not serve parts of files")
        return Setback(f"the transfer from {host_of(url)} broke off, or the file is damaged")

    def _unusable(self, cause: str) -> InputError:
        return InputError(f"Could not read {self.asset.name}: {cause}. {self.asset.remedy}".strip())
