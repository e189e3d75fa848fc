"""Opens a raster's file with GDAL."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from ...common.errors import InputError
from ...common.inputs import RasterInput
from ..geo import gdal
from ..runtime import feedback, staging
from ..runtime.threads import THREADS
from .truncation import check_whole, parts_of

# With several threads, GDAL 3.6 and 3.7.0 give wrong values for a subset of a file's bands (rasterio/rasterio#2847).
_DECODING_THREADS = THREADS if int(gdal.VersionInfo()) >= 3_08_00_00 else 1
_ARCHIVE_PREFIX = re.compile(r"(?:/vsi(?:zip|tar|gzip|7z|rar)/\{?)+")


def open_dataset(source: RasterInput) -> Any:
    note_archive(source.path)
    flags, options = gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR, source.open_options
    try:
        dataset = gdal.OpenEx(source.path, flags, open_options=options)
        is_tiff = dataset.GetDriver().ShortName == "GTiff"
        if is_tiff and dataset.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE"):
            dataset = gdal.OpenEx(
                source.path, flags, open_options=[f"NUM_THREADS={_DECODING_THREADS}", *options]
            )
    except RuntimeError as error:
        raise InputError(f"“{source.path}” cannot be opened as a raster: {error}") from error
    for part in parts_of(dataset):
        files = part.GetFileList() or []
        staging.protect(*files)
        for file in files:
            note_archive(file)
        check_whole(part)
    return dataset


def note_archive(path: str) -> None:
    """If GDAL's path leads into an archive, QGIS is told: it starts a new worker once that file has changed."""
    if prefix := _ARCHIVE_PREFIX.search(path):
        inner = Path(path[prefix.end() :].replace("}", "")).absolute()
        if archive := next((file for file in (inner, *inner.parents) if file.is_file()), None):
            feedback.send("archive", str(archive))
