"""Forest Stock: maps of forest stock volume and biomass in QGIS."""

from __future__ import annotations

from pathlib import Path
from typing import Any

# numba keeps its kernels by their file's path, and would compile them again for each link to this folder.
__path__ = [str(Path(__file__).resolve().parent)]


def classFactory(iface: Any) -> Any:
    """QGIS's entry point."""
    from .plugin import Plugin

    return Plugin(iface)


def register() -> None:
    """Add the `foreststock:` algorithms to Processing, in a script that has started QGIS itself."""
    classFactory(None).initProcessing()
