"""Forest Stock: maps of forest stock volume and biomass in QGIS."""

from __future__ import annotations

from typing import Any


def classFactory(iface: Any) -> Any:
    """QGIS's entry point."""
    from .plugin import Plugin

    return Plugin(iface)


def register() -> None:
    """Add the `foreststock:` algorithms to Processing, in a script that has started QGIS itself."""
    classFactory(None).initProcessing()
