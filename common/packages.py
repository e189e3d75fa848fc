"""Which Python packages the engine needs, and how to install them without harming QGIS."""

from __future__ import annotations

import re
import sys
from importlib import metadata

from . import ROOT

# QGIS's compiled parts are built against its own copies of these.
_HOST_PACKAGES = ("numpy", "scipy", "matplotlib")


def installed_version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def host_pins() -> list[str]:
    """Requirements that stop pip from replacing what QGIS ships."""
    return [f"{name}=={version}" for name in _HOST_PACKAGES if (version := installed_version(name))]


def advice_on_missing() -> str | None:
    """What to tell a user who lacks packages; None if they are all there."""
    requirements = (ROOT / "requirements.txt").read_text(encoding="utf-8").split()
    names = {re.split("[<>=]", requirement)[0]: requirement for requirement in requirements}
    missing = [name for name in names if installed_version(name) is None]
    if not missing:
        return None
    wanted = " ".join(f'"{text}"' for text in [*(names[name] for name in missing), *host_pins()])
    return (
        f"Forest Stock needs Python packages that are not installed: {', '.join(missing)}. "
        "Run this in a terminal (on Windows, the OSGeo4W Shell), then restart QGIS:\n"
        f'"{sys.executable}" -m pip install --user {wanted}'
    )


def plugin_version() -> str:
    return re.findall("^version=(.+)$", (ROOT / "metadata.txt").read_text(encoding="utf-8"), re.M)[0]
