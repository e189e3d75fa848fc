"""What the readers of Landsat and Sentinel-2 metadata find out, and where a product's files lie."""

from __future__ import annotations

import datetime
import os
import posixpath
import re
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree  # nosec B405 - entities are refused before parsing

import numpy as np

from ...common.errors import InputError
from ..geo import gdal
from ..raster.grid import Grid, Window
from ..raster.opening import note_archive
from ..runtime import staging

_MAX_METADATA_MB = 20
_ARCHIVES = {".zip": "/vsizip/", ".tar": "/vsitar/", ".gz": "/vsitar/", ".tgz": "/vsitar/"}
_METADATA = re.compile(r"(?i)(?:^|/)(?:[^/.][^/]*_MTL\.(?:txt|xml|json)|MTD_MSIL(?:1C|2A)\.xml)$")

Obscured = Callable[[Grid, Window], np.ndarray]  # true for each cell under cloud, shadow or fill


@dataclass(frozen=True)
class ProductBand:
    """Reflectance = stored value × scale + offset."""

    path: str
    scale: float
    offset: float
    saturated: float = 65_535  # the stored value where the sensor's range ended


@dataclass(frozen=True)
class Acquisition:
    satellite: str
    time: datetime.datetime  # in UTC
    processing: tuple[str, ...]  # of two products of one acquisition, the later one's sorts higher


@dataclass
class Product:
    name: str
    sensor: str
    level: str
    acquisition: Acquisition
    bands: dict[str, ProductBand]  # by role
    sun: tuple[float, float] | None  # zenith and azimuth in degrees
    obscured: Obscured | None
    saturated: Obscured | None = None  # it applies even where clouds are kept
    unseen: Obscured | None = None  # the fill alone

    @property
    def date(self) -> datetime.date:
        return self.acquisition.time.date()


def utc_time(text: str) -> datetime.datetime:
    """From ISO 8601, to the second. Before Python 3.11, `fromisoformat` takes neither a Z nor every fraction."""
    return datetime.datetime.fromisoformat(text[: len("YYYY-MM-DDThh:mm:ss")])


class Files:
    """The files below a folder or in an archive. Names from metadata are only ever looked up among these."""

    def __init__(self, paths: list[str]) -> None:
        self.paths = paths

    @classmethod
    def below(cls, folder: str) -> Files:
        # On Windows, GDAL 3.9 and later lists a network path's subfolders with backslashes.
        names = [name.replace(os.sep, "/") for name in gdal.ReadDirRecursive(folder) or []]
        return cls([f"{folder}/{name}" for name in names])

    def beside(self, metadata: str) -> Files:
        return Files([path for path in self.paths if path.startswith(posixpath.dirname(metadata) + "/")])

    def named(self, *names: str) -> str | None:
        wanted = {name.lower() for name in names}
        found = [path for path in self.paths if posixpath.basename(path).lower() in wanted]
        return min(found, key=len, default=None)


def find_metadata(given: str) -> list[tuple[str, Files]]:
    """Each product's metadata file and other files, from a metadata file, folder or archive."""
    path = Path(given).resolve()
    if not path.exists():
        raise InputError(f"“{given}” does not exist.")
    staging.protect(given)
    suffix = path.suffix.lower()
    if path.is_file() and suffix in (".txt", ".xml", ".json"):
        nearby = [*path.parent.glob("*"), *path.parent.glob("GRANULE/**/*")]
        return [(path.as_posix(), Files([file.as_posix() for file in nearby]))]
    if path.is_file() and suffix == ".safe":  # Sentinel-2's manifest stands for its folder
        path = path.parent
    elif path.is_file() and suffix not in _ARCHIVES:
        raise _not_a_product(given)
    folder = (_ARCHIVES[suffix] if path.is_file() else "") + path.as_posix()
    note_archive(folder)
    try:
        if path.is_file() and suffix == ".tar":  # GDAL lists what is left of a truncated one without a word
            with tarfile.open(path) as archive:
                archive.getmembers()
        files = Files.below(folder)
    except (RuntimeError, EOFError, tarfile.TarError) as error:
        raise InputError(f"“{given}” is damaged ({error}). Download it again.") from error
    # Landsat has the same metadata in three formats; one is enough.
    by_stem = {posixpath.splitext(name)[0]: name for name in sorted(files.paths) if _METADATA.search(name)}
    found = [(name, files.beside(name)) for name in by_stem.values()]
    if not found and path.is_dir():
        archives = [file for file in sorted(path.iterdir()) if file.suffix.lower() in _ARCHIVES]
        found = [product for file in archives for product in find_metadata(str(file))]
    if not found:
        raise _not_a_product(given)
    return found


def _not_a_product(given: str) -> InputError:
    return InputError(
        f"“{given}” is not a whole Landsat or Sentinel-2 product. Choose its …_MTL.txt or MTD_MSIL….xml, "
        "its folder, or the archive as downloaded."
    )


def read_bytes(path: str) -> bytes:
    size = gdal.VSIStatL(path).size
    if size > _MAX_METADATA_MB << 20:
        raise InputError(f"“{path}” is too large to be metadata; the limit is {_MAX_METADATA_MB} MB.")
    file = gdal.VSIFOpenL(path, "rb")
    try:
        return bytes(gdal.VSIFReadL(1, size, file) or b"")
    finally:
        gdal.VSIFCloseL(file)


def read_xml(path: str) -> ElementTree.Element:
    text = read_bytes(path).decode("utf-8-sig")
    if "<!DOCTYPE" in text:
        raise ValueError("it declares entities")
    return ElementTree.fromstring(text)  # noqa: S314 # nosec B314 - entities are refused above
