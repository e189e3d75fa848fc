from __future__ import annotations

import importlib
import os
import platform
import sys
from typing import Any

from ...common.packages import OPTIONAL, installed_version, name_of, requirements

_MODULES = {"scikit-learn": "sklearn", "scikit-image": "skimage", "GDAL": "osgeo.gdal_array"}


def checkenvironment() -> dict[str, Any]:
    lines = [
        f"{platform.platform()}, {os.cpu_count()} cores",
        f"Python {platform.python_version()} at {sys.executable}",
    ]
    for name in ["GDAL", *map(name_of, requirements()), *OPTIONAL]:
        version = installed_version(name)
        try:
            importlib.import_module(_MODULES.get(name, name.lower()))
            lines.append(f"{name} {version}")
        except Exception as error:
            lines.append(
                f"{name} {version} does not load: {error}" if version else f"{name} is not installed"
            )
    return {"lines": lines}
