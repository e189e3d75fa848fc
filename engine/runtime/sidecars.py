"""The files beside an output that describe an earlier file of its name, and would be taken to describe the new one."""

from __future__ import annotations

from pathlib import Path

# Added to the whole name: GDAL's statistics, overviews and masks, ArcGIS's table of values, and SQLite's journals.
_AFTER_NAME = (".aux.xml", ".ovr", ".ovr.aux.xml", ".msk", ".msk.ovr", ".vat.dbf", "-wal", "-shm", "-journal")
# In place of the suffix: indexes, and what says a file's CRS, encoding or types.
_AFTER_STEM = {
    ".shp": (".qix", ".sbn", ".sbx", ".fbn", ".fbx", ".ain", ".aih", ".idm", ".ind", ".prj", ".qpj", ".cpg"),
    ".tab": (".ind",),
    ".csv": (".csvt",),
    ".gml": (".gfs",),
    ".las": (".lax",),
    ".laz": (".lax",),
}
_ERDAS_MARK = b"EHFA_HEADER_TAG"  # starts the .aux file of QGIS's "External (Erdas Imagine)" pyramids


def sidecars(file: Path) -> list[Path]:
    """Those that exist."""
    suffixes = _AFTER_STEM.get(file.suffix.lower(), ())
    names = [file.name + suffix for suffix in _AFTER_NAME]
    names += [file.stem + spelling for suffix in suffixes for spelling in (suffix, suffix.upper())]
    found = [path for path in map(file.with_name, names) if _is_file(path)]
    pyramids = file.with_suffix(".aux")
    if file.suffix.lower() in (".tif", ".tiff") and _is_file(pyramids):
        with pyramids.open("rb") as opened:
            found += [pyramids] if opened.read(len(_ERDAS_MARK)) == _ERDAS_MARK else []
    return found


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # the name is longer than the disk allows
        return False
