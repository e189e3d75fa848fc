"""Which Python packages the engine needs, and which of QGIS's own it must leave alone."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from importlib import metadata

from . import ROOT

# QGIS's compiled parts are built against its own copies of these.
HOST_PACKAGES = ("numpy", "scipy", "matplotlib", "gdal")
OPTIONAL = {"torch": "torch>=2.2", "distributed": "distributed>=2024.1"}
HOW_TO_INSTALL = "Use Plugins → Forest Stock → Packages or, without a screen, run foreststock:installpackages"


def installed_version(package: str, folders: Sequence[str] = ()) -> str | None:
    return next(
        (found.version for found in metadata.distributions(name=package, path=[*folders, *sys.path])), None
    )


def host_pins() -> list[str]:
    """Requirements that stop pip from replacing what QGIS ships."""
    return [f"{name}=={version}" for name in HOST_PACKAGES if (version := installed_version(name))]


def requirements() -> list[str]:
    return (ROOT / "requirements.txt").read_text(encoding="utf-8").split()


def name_of(requirement: str) -> str:
    return re.split("[<>=]", requirement)[0]


def unmet(wanted: Sequence[str], folders: Sequence[str] = ()) -> list[str]:
    """The names of those that are absent or too old."""

    def figures(version: str) -> list[int]:
        return [int(part) for part in re.findall("[0-9]+", version)[:2]]

    return [
        name_of(one)
        for one in wanted
        if figures(installed_version(name_of(one), folders) or "") < figures(one.partition(">=")[2])
    ]


def advice_on_missing() -> str | None:
    """What to tell a user who lacks packages; None if they are all there."""
    if missing := unmet(requirements()):
        return f"Forest Stock needs Python packages that are not installed: {', '.join(missing)}. {HOW_TO_INSTALL}."
    return None


def plugin_version() -> str:
    return re.findall("^version=(.+)$", (ROOT / "metadata.txt").read_text(encoding="utf-8"), re.M)[0]
