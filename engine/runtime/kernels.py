"""Decorators that compile a loop with numba, and keep it on disk."""

from __future__ import annotations

import hashlib
import shutil
from pathlib import Path
from typing import Any

import numba

from ...common import ROOT


def cache_folder(home: Path, root: Path) -> Path:
    """A folder for the source under `root` as it is now. Those of its earlier states are removed.

    numba watches only a kernel's own file, so after an update it would run the old code of a kernel or a constant
    that comes from another.
    """
    files = sorted([*root.glob("engine/**/*.py"), *root.glob("common/*.py")])
    stamps = [(file.name, status.st_size, status.st_mtime_ns) for file in files for status in [file.stat()]]
    # Short, since numba's own names come near Windows's limit on paths.
    place, state = _digest(root)[:4], _digest(stamps)[:8]
    folder = home / f"{place}-{state}"
    for stale in set(home.glob(f"{place}-*")) - {folder}:
        shutil.rmtree(stale, ignore_errors=True)
    return folder


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


_config: Any = numba.config
_config.CACHE_DIR = str(cache_folder(Path(_config.CACHE_DIR or ROOT / "engine/__pycache__"), ROOT))

# Division by zero gives inf or NaN, as in numpy, which also lets loops be vectorised.
kernel: Any = numba.njit(cache=True, nogil=True, error_model="numpy")
# Becomes part of its caller, whose constant arguments then shape its loops.
inlined_kernel: Any = numba.njit(inline="always", error_model="numpy")
# Also lets a multiplication and an addition be one instruction.
fused_kernel: Any = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
# Lets a sum be taken in any order.
summing_kernel: Any = numba.njit(cache=True, nogil=True, fastmath={"reassoc"})
