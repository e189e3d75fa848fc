"""Clean QGIS profiles with the plugin switched on, and the commands that use them."""

import os
import shutil
import sys
from pathlib import Path

from foreststock.common import ROOT

# Debian 12's `qgis_process` wrapper is broken.
QGIS_PROCESS = shutil.which("qgis_process.bin", path=Path(shutil.which("qgis")).parent) or "qgis_process"


def make_profile(folder: Path, plugin: str = "foreststock") -> Path:
    """Returns where the plugin's folder belongs."""
    profile = Path(folder) / "profiles" / "default"
    (profile / "QGIS").mkdir(parents=True, exist_ok=True)
    settings = profile / "QGIS" / "QGIS3.ini"
    if not settings.exists():
        settings.write_text(
            f"[PythonPlugins]\n{plugin}=true\nprocessing=true\n"
            # The welcome page would go online.
            "[qgis]\ncheckVersion=false\n[core]\nNewsFeed\\httpsfeedqgisorg\\disabled=true\n"
            "[fonts]\ndownloadMissingFonts=false\n"
            "[app]\nnews-feed\\items\\httpsfeedqgisorg\\disabled=true\n"
        )
    (profile / "python" / "plugins").mkdir(parents=True, exist_ok=True)
    return profile / "python" / "plugins" / plugin


def link_checkout(folder: Path) -> None:
    place = make_profile(folder)
    place.unlink(missing_ok=True)
    place.symlink_to(ROOT)


def environment(folder: Path) -> dict[str, str]:
    """For a QGIS that uses the profile and cannot import the checkout by itself."""
    paths = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    kept = [path for path in paths if path and not (Path(path) / "foreststock").exists()]
    return {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(folder), "PYTHONPATH": os.pathsep.join(kept)}


def desktop(folder: Path, *arguments: object) -> list[str]:
    return ["qgis", "--nologo", "--noversioncheck", "--profiles-path", str(folder), *map(str, arguments)]


if __name__ == "__main__":
    # Beside the environment: a link to the checkout inside the checkout would be a loop.
    home = Path(sys.prefix) / "profile"
    link_checkout(home)
    os.execvpe("qgis", desktop(home, *sys.argv[1:]), environment(home))
