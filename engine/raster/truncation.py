"""Finds truncated files in the formats where GDAL would give zeros, or hang, in place of an error.

Only headers and ends are read. Other formats, GeoTIFF among them, fail when their missing part is read.
"""

from __future__ import annotations

import contextlib
import re
import struct
from collections.abc import Callable, Iterator
from html import unescape
from pathlib import Path
from typing import Any

from ...common.errors import InputError
from ..geo import gdal

# A mosaic may have thousands of sources, so those that need no check, and those on servers, are not opened.
_UNOPENED = re.compile(r"(?i)\.(tiff?|jp2|png|jpe?g|ovr|msk|xml)$|://|^/vsi(s3|gs|az|adls|oss|swift)")
# GDAL's drivers for headers with raw rows. Of a long row they read only the part asked for, and pad it with zeros.
_RAW_DRIVERS = (
    "EHdr ERS GenBin GTX ISCE ISIS2 ISIS3 KRO LAN LCP MFF PAux PDS PDS4 PNM ROI_PAC RRASTER SNODAS VICAR"
)
_PCRASTER_HEADER, _PCIDSK_BLOCK = 256, 512  # bytes
_TAIL = 40  # bytes for each column of a text grid: enough to hold its last two rows


def cut_short(path: str, reason: object) -> InputError:
    return InputError(f"“{path}” is damaged or cut short ({reason}). Copy or download it again.")


def parts_of(dataset: Any, seen: set[str] | None = None) -> Iterator[Any]:
    """The dataset, and the local sources at any depth of a VRT that may need a check."""
    yield dataset
    if dataset.GetDriver().ShortName != "VRT":
        return
    seen = set() if seen is None else seen
    seen.add(dataset.GetDescription())
    for file in dataset.GetFileList() or []:
        if file not in seen and not _UNOPENED.search(file):
            seen.add(file)
            # A source that does not open is reported when it is read, or is the bare file of a raw band.
            with contextlib.suppress(RuntimeError):
                yield from parts_of(gdal.Open(file), seen)


def check_whole(dataset: Any) -> None:
    if (check := _CHECKS.get(dataset.GetDriver().ShortName)) and dataset.RasterCount:
        path = (dataset.GetFileList() or [dataset.GetDescription()])[0]
        try:
            check(dataset, path)
        except RuntimeError as error:
            raise cut_short(path, error) from error


def _check_size(path: str, needed: int) -> None:
    if (status := gdal.VSIStatL(path)) and status.size < needed:
        raise cut_short(path, f"it has {status.size:,} bytes of {needed:,}")


def _bytes_at(path: str, start: int, count: int) -> bytes:
    file = gdal.VSIFOpenL(path, "rb")
    if file is None:
        return b""
    try:
        gdal.VSIFSeekL(file, start, 0)
        return bytes(gdal.VSIFReadL(1, count, file) or b"")
    finally:
        gdal.VSIFCloseL(file)


def _cell_bytes(band: Any) -> int:
    return gdal.GetDataTypeSize(band.DataType) // 8


def _data_bytes(dataset: Any) -> int:
    return (
        dataset.RasterXSize
        * dataset.RasterYSize
        * dataset.RasterCount
        * _cell_bytes(dataset.GetRasterBand(1))
    )


def _envi(dataset: Any, path: str) -> None:
    header = {key.lower(): value for key, value in dataset.GetMetadata("ENVI").items()}
    prefix = "/vsigzip/" if header.get("file_compression") == "1" else ""
    _check_size(prefix + path, int(header.get("header_offset") or 0) + _data_bytes(dataset))


def _raw_rows(dataset: Any, path: str) -> None:
    """A whole block is either there or an error. Some formats start with the bottom row."""
    band = dataset.GetRasterBand(dataset.RasterCount)
    for row in (0, (band.YSize - 1) // band.GetBlockSize()[1]):
        band.ReadBlock(0, row)


def _vrt(dataset: Any, path: str) -> None:
    """Its raw bands, as GDAL spells them out."""
    for text in "".join(dataset.GetMetadata("xml:VRT") or []).split("<VRTRasterBand ")[1:]:
        fields = dict(re.findall(r"<(\w+)[^>]*>([^<]*)</\1>", text))
        if '"VRTRawRasterBand"' in text and (number := re.search(r'band="(\d+)"', text)):
            band, file = dataset.GetRasterBand(int(number[1])), unescape(fields["SourceFilename"])
            steps = (
                int(fields["PixelOffset"]) * (band.XSize - 1),
                int(fields["LineOffset"]) * (band.YSize - 1),
            )
            last = int(fields["ImageOffset"]) + sum(step for step in steps if step > 0)
            folder = path[: -len(Path(path).name)] if 'relativeToVRT="1"' in text else ""
            _check_size(folder + file, last + _cell_bytes(band))


def _pcraster(dataset: Any, path: str) -> None:
    _check_size(path, _PCRASTER_HEADER + _data_bytes(dataset))


def _pcidsk(dataset: Any, path: str) -> None:
    """Its header has the image's first block, counted from 1, and their number, in 16 characters each."""
    first, count = (int(_bytes_at(path, start, 16).strip() or 0) for start in (304, 320))
    _check_size(path, (first - 1 + count) * _PCIDSK_BLOCK)


def _netcdf(dataset: Any, path: str) -> None:
    """The classic format stores each variable in full. Its header is not counted, so a smaller loss goes unseen."""
    if _bytes_at(path, 0, 3) == b"CDF":
        whole = gdal.OpenEx(path, gdal.OF_MULTIDIM_RASTER)
        group = whole.GetRootGroup()
        arrays = [group.OpenMDArray(name) for name in group.GetMDArrayNames()]
        numeric = [array for array in arrays if array.GetDataType().GetClass() == gdal.GEDTC_NUMERIC]
        _check_size(path, sum(one.GetTotalElementsCount() * one.GetDataType().GetSize() for one in numeric))


def _sqlite(dataset: Any, path: str) -> None:
    """The file is a whole number of pages, whose size is at byte 16; 1 stands for 65,536."""
    if len(field := _bytes_at(path, 16, 2)) == 2:
        (page,) = struct.unpack(">H", field)
        size = gdal.VSIStatL(path).size
        _check_size(path, size + -size % (65_536 if page == 1 else page))


def _ascii_grid(dataset: Any, path: str) -> None:
    """GDAL hangs if it is sent to a row far past the end. So a file with a ragged end is read in order."""
    count = _TAIL * dataset.RasterXSize
    tail = _bytes_at(path, max(gdal.VSIStatL(path).size - count, 0), count)
    if len({len(line.split()) for line in tail.strip().splitlines()[-2:]}) > 1:
        for row in range(dataset.RasterYSize):
            dataset.GetRasterBand(1).ReadBlock(0, row)


_CHECKS: dict[str, Callable[[Any, str], None]] = {
    **dict.fromkeys(_RAW_DRIVERS.split(), _raw_rows),
    **dict.fromkeys(["GPKG", "MBTiles"], _sqlite),
    **dict.fromkeys(["AAIGrid", "GRASSASCIIGrid"], _ascii_grid),
    "ENVI": _envi,
    "VRT": _vrt,
    "PCRaster": _pcraster,
    "PCIDSK": _pcidsk,
    "netCDF": _netcdf,
}
