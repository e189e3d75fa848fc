"""Runs algorithms in the desktop and through `qgis_process`, in a profile of their own."""

import json
import subprocess
from pathlib import Path

from profiles import QGIS_PROCESS, desktop, environment


def in_desktop(home, jobs):
    """Leaves screenshots in `home`."""
    (home / "jobs.json").write_text(json.dumps(jobs, default=str))
    command = desktop(home, "--code", Path(__file__).with_name("desktop_session.py"))
    settings = {**environment(home), "SESSION_FOLDER": str(home), "QT_QPA_PLATFORM": "xcb"}
    settings["GDAL_PAM_ENABLED"] = "NO"  # or QGIS leaves statistics beside the inputs that it loads
    subprocess.run(
        ["xvfb-run", "-a", "-s", "-screen 0 1366x768x24", *command],
        env=settings,
        cwd=home,
        timeout=400,
        check=True,
    )
    seen = json.loads((home / "seen.json").read_text())
    assert isinstance(seen, list), seen
    return seen


def in_qgis_process(home, name, parameters):
    arguments = [
        f"{key}={item}"
        for key, value in parameters.items()
        for item in (value if isinstance(value, list) else [value])
    ]
    command = [QGIS_PROCESS, "--json", "run", f"foreststock:{name}", "--", *arguments]
    done = subprocess.run(
        command, env=environment(home), cwd=home, capture_output=True, text=True, timeout=200
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)["results"]
