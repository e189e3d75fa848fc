"""Installs the missing packages into the profile with pip: all of them, or none."""

from __future__ import annotations

import json
import re
import subprocess  # nosec B404 - for its constants
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from qgis.core import QgsNetworkAccessManager, QgsProcessingFeedback
from qgis.PyQt.QtNetwork import QNetworkProxy

from ..common.errors import Cancelled, InputError
from ..common.packages import HOST_PACKAGES, host_pins, installed_version, unmet
from .interpreter import package_folders, packages_home, start_python

# Runs with the new folder first on the path, and fails if it would not work with QGIS's numpy.
_TRIAL = (
    "import sys; sys.path.insert(0, sys.argv[1]); import numba, pandas, sklearn.ensemble, osgeo.gdal_array"
)


def proxy_settings() -> dict[str, str]:
    """In the environment, where other users cannot read the password. The system's proxy pip finds by itself."""
    proxy = QgsNetworkAccessManager.instance().fallbackProxy()
    if not proxy.hostName():
        return {}
    scheme = "socks5" if proxy.type() == QNetworkProxy.ProxyType.Socks5Proxy else "http"
    login = f"{quote(proxy.user(), safe='')}:{quote(proxy.password(), safe='')}@" if proxy.user() else ""
    return {"PIP_PROXY": f"{scheme}://{login}{proxy.hostName()}:{proxy.port()}"}


def install(wanted: Sequence[str], feedback: QgsProcessingFeedback) -> list[str]:
    """Returns what it installed."""
    if not unmet(wanted, package_folders()):
        feedback.pushInfo("All packages are there.")
        return []
    try:
        packages_home().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="unfinished-", dir=packages_home()) as scratch:
            return _install(wanted, Path(scratch), feedback)
    except OSError as error:
        raise InputError(f"Nothing was installed: {error}. Check the disk's free space.") from error


def _install(wanted: Sequence[str], scratch: Path, feedback: QgsProcessingFeedback) -> list[str]:
    pins, plan, target = scratch / "pins.txt", scratch / "plan.json", scratch / "packages"
    pins.write_text("\n".join(host_pins()), encoding="utf-8")
    pip = [
        "-m",
        "pip",
        "install",
        "--only-binary=:all:",
        "--no-input",
        "--disable-pip-version-check",
        "--progress-bar=off",
    ]
    # With a target, pip ignores what QGIS has and fetches a second numpy. So a dry run decides what is missing.
    feedback.setProgressText("Finding versions that suit this QGIS")
    _run([*pip, "--dry-run", "--report", plan, "--constraint", pins, *wanted], scratch, feedback, (0, 40))
    chosen = {
        one["metadata"]["name"]: one["metadata"]["version"]
        for one in json.loads(plan.read_bytes())["install"]
    }
    if clashes := [name for name in chosen if name.lower() in HOST_PACKAGES and installed_version(name)]:
        raise InputError(
            f"Nothing was installed, since QGIS's own {clashes[0]} would be replaced. Update QGIS."
        )
    exact = [f"{name}=={version}" for name, version in chosen.items()]
    feedback.setProgressText(f"Installing {len(exact)} packages")
    _run(
        [*pip, "--no-deps", "--no-user", "--no-warn-script-location", "--target", target, *exact],
        scratch,
        feedback,
        (40, 90),
    )
    feedback.setProgressText("Trying them")
    _run(["-c", _TRIAL, target], scratch, feedback, (90, 100))
    target.rename(packages_home() / str(time.time_ns()))
    return exact


def _run(arguments: list[Any], scratch: Path, feedback: QgsProcessingFeedback, span: tuple[int, int]) -> None:
    log = scratch / "log.txt"
    # A dry run changes nothing, but Debian's pip refuses even that unless told otherwise.
    settings = {"PIP_BREAK_SYSTEM_PACKAGES": "1", "TMPDIR": str(scratch), **proxy_settings()}
    lines: list[str] = []
    with log.open("wb") as written, log.open(encoding="utf-8", errors="replace") as read:
        pipes = {"stdin": subprocess.DEVNULL, "stdout": written, "stderr": written}
        process, is_running = start_python(["-u", *arguments], settings, cwd=scratch, **pipes), True
        while is_running:
            time.sleep(0.1)
            if feedback.isCanceled():
                process.kill()
                process.wait()
                raise Cancelled
            is_running = process.poll() is None
            for line in read.readlines():
                lines.append(re.sub("://[^/@ ]*@", "://", line.strip()))
                if line.startswith(("Collecting", "Installing", "Successfully")):
                    feedback.pushInfo(lines[-1])
            feedback.setProgress(span[1] - (span[1] - span[0]) * 0.97 ** len(lines))
    if process.returncode:
        advice = "Check the connection, and the proxy in Settings → Options → Network."
        if "No module named pip" in "".join(lines) or "no such option" in "".join(lines):
            advice = "QGIS's Python needs pip 22.2 or newer: install python3-pip, or update QGIS."
        raise InputError("\n".join([f"Nothing was installed. {advice}", *lines[-6:]]))
