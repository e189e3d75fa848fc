"""Takes the distribution's own QGIS, with an empty profile, from the ZIP to a map: once through the installer, and once
with another Python for the worker. python scripts/try_stock.py PYTHON [FOLDER]"""

import os
import sys
import tempfile
from pathlib import Path

from make_zip import build
from profiles import make_profile

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))


def main(python: str, folder: Path) -> None:
    from support.interfaces import in_desktop

    make_profile(folder, "processing")
    # Nothing of the development environment; only what lets pip reach its packages.
    passed = {
        name: value
        for name, value in os.environ.items()
        if name.startswith("PIP_") or name.lower().endswith("_proxy")
    }
    stock = {**passed, "PATH": "/usr/bin:/bin", "HOME": str(folder), "LANG": "C.UTF-8", "PROJ_NETWORK": "OFF"}
    seen = in_desktop(folder, "stock_session", {"zip": build(folder)[1], "python": python}, stock)
    assert "volume_m3_ha (m³/ha)" in seen["layers"], seen
    assert "numba" in seen["installed"] and not {"numpy", "scipy", "osgeo"} & set(seen["installed"]), seen
    assert seen["workers"] == [python], seen
    print(*seen["said"], sep="\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(sys.argv[2] if sys.argv[2:] else scratch).resolve())
