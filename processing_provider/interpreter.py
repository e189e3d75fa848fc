"""Finds the Python that QGIS embeds. Inside QGIS, `sys.executable` is often QGIS itself."""

from __future__ import annotations

import sys
from pathlib import Path

from ..common.errors import InputError


def find_python(executable: str = sys.executable, prefix: str = sys.exec_prefix) -> Path:
    host, home = Path(executable), Path(prefix)
    if host.name.lower().startswith("python"):
        return host
    versioned = f"python{sys.version_info.major}.{sys.version_info.minor}"
    candidates = [
        home / "python.exe",  # OSGeo4W, and conda on Windows
        home / "bin" / versioned,  # Linux, and conda elsewhere
        host.parent / "bin" / "python3",  # macOS bundles
        host.parent / "python",
    ]
    for candidate in candidates:
        if candidate.is_file():
            return candidate
    raise InputError(
        f"QGIS's Python interpreter is not at any of: {', '.join(map(str, candidates))}. "
        "Repair or reinstall QGIS."
    )
