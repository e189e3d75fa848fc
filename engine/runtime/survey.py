"""Finds out what this Python can import. It needs only the standard library."""

from __future__ import annotations

import importlib
import json
import os
import platform
import sys
from importlib import metadata
from pathlib import Path

from ...common.packages import Package, installed_version, is_at_least, min_version, name_of

_STDOUT, _STDERR = 1, 2  # file descriptors
# Packages whose compiled parts load only with a submodule.
_MODULES = {
    "gdal": "osgeo.gdal_array",
    "scipy": "scipy.optimize",
    "matplotlib": "matplotlib.figure",
    "scikit-learn": "sklearn.ensemble",
    "scikit-image": "skimage.segmentation",
}


def report(home: Path, on_trial: str, *requirements: str) -> None:
    """Prints a line of JSON on this Python, and then one on each requirement as soon as it has been tried.

    `on_trial` is a folder of packages that go before all others, or empty.
    """
    if on_trial:
        sys.path.insert(0, on_trial)
    facts = {
        "version": platform.python_version(),
        "executable": sys.executable,
        "platform": sys.platform,
        "machine": f"{platform.platform()}, {os.cpu_count()} cores",
        "home": home.name,
    }
    with os.fdopen(os.dup(_STDOUT), "w") as answers:
        os.dup2(_STDERR, _STDOUT)  # libraries print while they load
        print(json.dumps(facts), file=answers, flush=True)
        for requirement in requirements:
            print(json.dumps(examine(requirement)), file=answers, flush=True)


def examine(requirement: str) -> Package:
    """Whether it is installed, is new enough and loads."""
    name, minimum = name_of(requirement), min_version(requirement)
    version = installed_version(name)
    try:
        if name == "GDAL":
            version = _checked_gdal_version()
        elif version is None:
            return Package(name, None, "is not installed")
        if not is_at_least(version, minimum):
            return Package(name, version, f"is older than {minimum}")
        for module in _modules_of(name):
            importlib.import_module(module)
    except Exception as error:
        return Package(name, version, f"does not load: {error}")
    return Package(name, version)


def _checked_gdal_version() -> str:
    """Raises if GDAL cannot find PROJ's database."""
    from osgeo import gdal, osr

    osr.UseExceptions()
    osr.SpatialReference().ImportFromEPSG(4326)
    return gdal.__version__


def _modules_of(name: str) -> list[str]:
    """The module that is called like the package, or else all its public ones."""
    if name.lower() in _MODULES:
        return [_MODULES[name.lower()]]
    files = [file for file in metadata.files(name) or [] if file.suffix in (".py", ".so", ".pyd")]
    top_level = {file.parts[0].partition(".")[0] for file in files if "-" not in file.parts[0]}
    public = sorted(module for module in top_level if module.isidentifier() and not module.startswith("_"))
    own = name.lower().replace("-", "_")
    # A distribution's own packages may not list their files.
    return [own] if own in public or metadata.files(name) is None else public
