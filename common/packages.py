"""Which Python packages the engine needs, and where we keep those that we install."""

from __future__ import annotations

import re
import sys
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from . import ROOT

MIN_PYTHON = "3.9"
GDAL = "GDAL>=3.6"  # the first that reads layers as Arrow streams. pip has no build of it.
# GDAL's bindings and QGIS's other compiled parts are built against the copies of these that come with them.
HOST_PACKAGES = ("numpy", "scipy", "matplotlib", "GDAL")
OPTIONAL = {"torch": "torch>=2.3", "distributed": "distributed>=2024.1"}
# For a Python apart from QGIS's. conda-forge has GDAL's driver for Sentinel-2's JPEG 2000 as a package of its own.
CONDA_PACKAGES = (
    "python=3.12",
    "pip",
    "gdal",
    "libgdal-jp2openjpeg",
    "numba",
    "scikit-learn",
    "scikit-image",
    "pandas",
    "matplotlib-base",
    "jinja2",
    "spyndex",
    "laspy",
    "lazrs-python",
    "openpyxl",
    "pystac-client",
)
HOW_TO_INSTALL = "Use Plugins → Forest Stock → Packages or, without a screen, run foreststock:installpackages"


class Package(NamedTuple):
    """As the worker's Python finds it."""

    name: str
    version: str | None
    fault: str = ""  # why it cannot be used; empty if it can


def installed_version(package: str) -> str | None:
    """In the Python that calls this. The worker's packages are not QGIS's, so QGIS must ask the worker."""
    return next((found.version for found in metadata.distributions(name=package)), None)


def requirements() -> list[str]:
    return (ROOT / "requirements.txt").read_text(encoding="utf-8").split()


def name_of(requirement: str) -> str:
    return re.split("[<>=]", requirement)[0]


def min_version(requirement: str) -> str:
    match = re.search(">=([0-9.]+)", requirement)
    return match.group(1) if match else ""


def is_at_least(version: str | None, minimum: str) -> bool:
    def numbers(text: str) -> list[int]:
        return [int(part) for part in re.findall("[0-9]+", text)]

    return numbers(version or "") >= numbers(minimum)


def installations_home(own_folder: Path) -> Path:
    """Compiled packages suit one Python and one numpy, so an upgraded QGIS starts afresh."""
    numpy = ".".join((installed_version("numpy") or "").split(".")[:2])
    return own_folder / f"python{sys.version_info.major}.{sys.version_info.minor}-numpy{numpy}"


def installations(home: Path) -> list[Path]:
    """A numbered folder for each finished installation, the newest first."""
    numbered = [folder for folder in home.glob("*") if folder.name.isdecimal()]
    return sorted(numbered, key=lambda folder: int(folder.name), reverse=True)


def plugin_version() -> str:
    return re.findall("^version=(.+)$", (ROOT / "metadata.txt").read_text(encoding="utf-8"), re.M)[0]
