"""Tells a set's own files from the user's, in a folder that both write to.

A hidden list beside the files holds each one's checksum. A file is ours only while it is listed and unchanged.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

from ...common.errors import InputError
from ...common.inputs import FileSet

_CHUNK_BYTES = 1 << 20


def list_path(files: FileSet) -> Path:
    return Path(files.folder).resolve() / f".{files.name}.foreststock.json"


def member_path(files: FileSet, ending: str) -> Path:
    return Path(files.folder).resolve() / f"{files.name}_{ending}"


def write_list(files: Iterable[Path], path: Path) -> None:
    path.write_text(json.dumps({file.name: _checksum(file) for file in files}, indent=1), encoding="utf-8")


def earlier_files(files: FileSet) -> list[Path]:
    """What the last run wrote. One that was changed since may neither be lost nor pass for a new one."""
    path = list_path(files)
    if not path.exists():
        return []
    try:
        checksums = dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise InputError(f"“{path}” is damaged. Choose another folder, or empty this one.") from None
    # The list comes from the disk, so it may name only what lies in the folder.
    found = [file for file in path.parent.iterdir() if file.name in checksums and file.is_file()]
    for file in found:
        if _checksum(file) != checksums[file.name]:
            raise InputError(
                f"“{file}” was changed after Forest Stock wrote it. Rename or move it, or choose another folder."
            )
    return found


def check_free(path: Path, earlier: list[Path]) -> None:
    if os.path.lexists(path) and path not in earlier:
        raise InputError(
            f"“{path}” is in the way, and Forest Stock has no record of writing it. Rename or move it, or choose "
            "another folder."
        )


def _checksum(file: Path) -> str:
    checksum = hashlib.sha256()
    with file.open("rb") as stream:  # it may be a large raster
        while chunk := stream.read(_CHUNK_BYTES):
            checksum.update(chunk)
    return checksum.hexdigest()
