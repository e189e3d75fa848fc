"""Runs algorithms in the desktop and through `qgis_process`, in a profile of their own."""

import json
import os
import subprocess
from pathlib import Path

from profiles import QGIS_PROCESS, desktop, environment

_TIDY = {"GDAL_PAM_ENABLED": "NO"}  # or QGIS leaves statistics beside the inputs that it loads


def in_desktop(home, script, orders, settings=None):
    """Runs one of the scripts in `sessions`, which leaves screenshots in `home`."""
    here = Path(__file__).parent / "sessions"
    (home / "orders.json").write_text(json.dumps(orders, default=str))
    settings = {**(settings or environment(home)), "SESSION_FOLDER": str(home), "QT_QPA_PLATFORM": "xcb"}
    settings["PYTHONPATH"] = os.pathsep.join(filter(None, [settings.get("PYTHONPATH"), str(here)]))
    command = [
        "xvfb-run",
        "-a",
        "-s",
        "-screen 0 1366x768x24",
        *desktop(home, "--code", here / f"{script}.py"),
    ]
    subprocess.run(command, env=settings | _TIDY, cwd=home, timeout=800, check=True)
    seen = json.loads((home / "seen.json").read_text())
    assert not isinstance(seen, str), seen
    return seen


def real_plots(data):
    plots = (data / "bartlett/plots.csv").as_uri() + "?type=csv&xField=x&yField=y&crs=EPSG:5070"
    return {"plots": plots, "image": data / "bartlett/predictors_30m.tif"}


def in_qgis_process(home, name, parameters):
    arguments = [
        f"{key}={item}"
        for key, value in parameters.items()
        for item in (value if isinstance(value, list) else [value])
    ]
    command = [QGIS_PROCESS, "--json", "run", f"foreststock:{name}", "--", *arguments]
    done = subprocess.run(
        command, env=environment(home) | _TIDY, cwd=home, capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)["results"]
