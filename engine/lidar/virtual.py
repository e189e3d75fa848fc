"""Virtual point clouds (.vpc): a STAC item for each file, as in vpc-spec.md of PDAL's wrench."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ...common.errors import InputError
from .. import geo

SUFFIX = ".vpc"


def listed_files(path: Path) -> dict[Path, str]:
    """Each file, with the CRS that is given for it or nothing."""
    try:
        items = json.loads(path.read_bytes())["features"]
        files = {_file_of(item["assets"], path): _crs_of(item.get("properties", {})) for item in items}
    except (ValueError, LookupError, TypeError, AttributeError, RuntimeError) as error:
        raise InputError(
            f"“{path}” is not a virtual point cloud ({error!r}). Build it again in QGIS."
        ) from error
    if not files:
        raise InputError(f"“{path}” lists no files. Build it again in QGIS.")
    return files


def _file_of(assets: dict[str, Any], path: Path) -> Path:
    """The other assets are thinned overviews."""
    with_role = [asset for asset in assets.values() if "data" in asset.get("roles", [])]
    href = (with_role[0] if with_role else assets["data"])["href"]
    if href.startswith("file:"):
        href = url2pathname(urlsplit(href).path)
    if "://" in href:
        raise InputError(
            f"“{path.name}” lists “{href}”, which is not on this computer. Download its files first."
        )
    file = (path.parent / href).resolve()
    if not file.is_file():
        raise InputError(
            f"“{path.name}” lists “{file}”, which is missing. Restore it, or build the list again."
        )
    return file


def _crs_of(properties: dict[str, Any]) -> str:
    if wkt := properties.get("proj:wkt2"):
        geo.check_is_wkt(wkt)
        return wkt
    return f"EPSG:{int(code)}" if (code := properties.get("proj:epsg")) else ""
