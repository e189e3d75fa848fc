"""The worker's Python: the one that QGIS embeds, or one that the user chose."""

from __future__ import annotations

import os
import subprocess  # nosec B404 - it starts only the worker's Python, with no shell
import sys
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication, QgsSettings

from ..common import ROOT
from ..common.errors import InputError

# Not a parameter of any algorithm: a modeler chain from someone else must not be able to name a program to run.
SETTING, VARIABLE = "foreststock/python", "FORESTSTOCK_PYTHON"
_HOW_TO_CHOOSE = f"Choose another in Plugins → Forest Stock → Packages, or in the variable {VARIABLE}."
# They point at QGIS's own Python, GDAL and PROJ, whose files do not suit another installation.
_QGIS_VARIABLES = (
    "PYTHONHOME",
    "PYTHONPATH",
    "GDAL_DATA",
    "GDAL_DRIVER_PATH",
    "PROJ_DATA",
    "PROJ_LIB",
    "DYLD_LIBRARY_PATH",
)


@dataclass(frozen=True)
class Python:
    executable: Path
    is_chosen: bool  # and not QGIS's own

    @property
    def folder(self) -> Path:
        """For the packages that we install for it, and the kernels that it compiles."""
        if self.is_chosen:
            return own_folder() / f"{zlib.crc32(os.fsencode(self.executable)):08x}"
        return own_folder()

    def environment(self) -> dict[str, str]:
        variables = {"NUMBA_CACHE_DIR": str(self.folder / "numba-cache"), **os.environ}
        if self.is_chosen:
            variables = {name: value for name, value in variables.items() if name not in _QGIS_VARIABLES}
            variables.update(_conda_variables(self.executable))
        return variables

    def start(self, arguments: Sequence[Any], variables: dict[str, str] | None = None, **options: Any) -> Any:
        try:
            return subprocess.Popen(  # noqa: S603 # nosec B603 - our own arguments, and no shell
                [str(self.executable), "-X", "utf8", *map(str, arguments)],
                env={**self.environment(), **(variables or {})},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                **options,
            )
        except OSError as error:
            raise InputError(
                f"The worker's Python, “{self.executable}”, does not start ({error.strerror}). {_HOW_TO_CHOOSE}"
            ) from error

    def start_engine(self, arguments: Sequence[Any], **options: Any) -> Any:
        """Only such processes see our packages; QGIS itself never does."""
        return self.start([ROOT / "engine" / "__main__.py", self.folder, *arguments], **options)


def own_folder() -> Path:
    return Path(QgsApplication.qgisSettingsDirPath()) / "foreststock"


def chosen_python() -> str:
    """Empty for QGIS's own. Explorer's "Copy as path" adds quotes."""
    return (os.environ.get(VARIABLE) or QgsSettings().value(SETTING, "", type=str)).strip().strip('"')


def workers_python() -> Python:
    if not (chosen := chosen_python()):
        return Python(find_python(), is_chosen=False)
    path = Path(chosen).expanduser().absolute()
    for candidate in (path, path / "python.exe", path / "Scripts" / "python.exe", path / "bin" / "python"):
        if candidate.is_file():
            return Python(candidate, is_chosen=True)
    raise InputError(f"There is no Python for the worker at “{chosen}”. {_HOW_TO_CHOOSE}")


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
        f"QGIS's Python interpreter is not at any of: {', '.join(map(str, candidates))}. {_HOW_TO_CHOOSE}"
    )


def _conda_variables(executable: Path) -> dict[str, str]:
    """What `conda activate` would set for GDAL and PROJ, if this is a conda environment's Python."""
    is_windows = executable.suffix.lower() == ".exe"
    prefix = executable.parent if is_windows else executable.parent.parent
    if not (prefix / "conda-meta").is_dir():
        return {}
    library = prefix / "Library" if is_windows else prefix
    return {
        "PATH": os.pathsep.join([str(prefix), str(library / "bin"), os.environ.get("PATH", "")]),
        "GDAL_DATA": str(library / "share" / "gdal"),
        "GDAL_DRIVER_PATH": str(library / "lib" / "gdalplugins"),
        "PROJ_DATA": str(library / "share" / "proj"),
        "CPL_ZIP_ENCODING": "UTF-8",
    }
