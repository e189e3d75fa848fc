"""The Python that QGIS embeds, and the packages that we keep for it in the user's profile."""

from __future__ import annotations

import os
import subprocess  # nosec B404 - it starts only QGIS's own Python, with no shell
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication

from ..common.errors import InputError
from ..common.packages import installed_version, requirements, unmet


def find_python(executable: str = sys.executable, prefix: str = sys.exec_prefix) -> Path:
    """Inside QGIS, `sys.executable` is often QGIS itself."""
    host, home = Path(executable), Path(prefix)
    if host.name.lower().startswith("python"):
        return host
    versioned = f"python{sys.version_info.major}.{sys.version_info.minor}"
    candidates = [
        home / "python.exe",  # OSGeo4W, and conda on Windows
        host.parent / "python",  # newer macOS bundles: a wrapper that sets PYTHONHOME
        home / "bin" / versioned,  # Linux, and conda elsewhere
        host.parent / "bin" / "python3",  # older macOS bundles
    ]
    for candidate in candidates:
        if candidate.is_file():
            return candidate
    raise InputError(
        f"QGIS's Python interpreter is not at any of: {', '.join(map(str, candidates))}. "
        "Repair or reinstall QGIS."
    )


def own_folder() -> Path:
    return Path(QgsApplication.qgisSettingsDirPath()) / "foreststock"


def packages_home() -> Path:
    """Compiled packages suit one Python and one numpy, so an upgraded QGIS starts afresh."""
    numpy = ".".join((installed_version("numpy") or "").split(".")[:2])
    return own_folder() / f"python{sys.version_info.major}.{sys.version_info.minor}-numpy{numpy}"


def package_folders() -> list[str]:
    """One for each finished installation, the newest first."""
    return [str(folder) for folder in sorted(packages_home().glob("[0-9]*"), reverse=True)]


def missing_packages() -> list[str]:
    return unmet(requirements(), package_folders())


def start_python(arguments: Sequence[Any], settings: dict[str, str] | None = None, **pipes: Any) -> Any:
    """Only such processes see our packages; QGIS itself never does."""
    paths = [*package_folders(), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = {"NUMBA_CACHE_DIR": str(own_folder() / "numba-cache"), **os.environ, **(settings or {})}
    return subprocess.Popen(  # noqa: S603 # nosec B603 - our own arguments, and no shell
        [str(find_python()), "-X", "utf8", *map(str, arguments)],
        env={**environment, "PYTHONPATH": os.pathsep.join(paths)},
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        **pipes,
    )
