"""Runs pip in the worker's Python, and says in plain words why it failed."""

from __future__ import annotations

import re
import subprocess  # nosec B404 - for its constants
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingFeedback

from ..common.errors import Cancelled, InputError, listing
from .interpreter import Python
from .proxy import qgis_proxy
from .survey import remedy

_POLL_SECONDS = 0.1
_GAP_LEFT_PER_LINE = 0.97
_QUOTED_LINES = 6  # the last ones, of a failure that we cannot explain
_INSTALL = [
    "install",
    "--only-binary=:all:",
    "--no-input",
    "--disable-pip-version-check",
    "--progress-bar=off",
]
# An index that answers 404 can be reached, and only lacks the package.
_LOST_CONNECTION = re.compile(
    r"Could not fetch URL \S+: (?!404)|ERROR: HTTP error|incomplete.download|Download failed"
    r"|(?:Connection|Proxy|Protocol|Timeout|SSL)Error|Max retries exceeded"
)


def proxy_settings() -> dict[str, str]:
    """In the environment, where other users cannot read the password. The system's proxy pip finds by itself."""
    address = qgis_proxy().address
    return {"PIP_PROXY": address} if address else {}


def pip_install(
    python: Python,
    arguments: Sequence[Any],
    variables: dict[str, str],
    scratch: Path,
    feedback: QgsProcessingFeedback,
    progress: tuple[float, float],
) -> None:
    """`progress` is its part of the progress bar. Only pip's full log tells that an index could not be reached."""
    start, end = progress
    full_log = scratch / "log.txt"
    full_log.write_bytes(b"")
    # Neither a dry run nor a target changes the system, but Debian's pip refuses both unless told otherwise.
    variables = {**variables, "PIP_BREAK_SYSTEM_PACKAGES": "1", "TMPDIR": str(scratch), **proxy_settings()}
    command = ["-u", "-m", "pip", *_INSTALL, "--log", full_log, *arguments]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    lines: list[str] = []
    with python.start(
        command, variables, cwd=scratch, encoding="utf-8", errors="replace", **pipes
    ) as process:
        reader = threading.Thread(target=_collect, args=(process.stdout, lines), daemon=True)
        reader.start()
        shown = 0
        while reader.is_alive():
            reader.join(_POLL_SECONDS)
            if feedback.isCanceled():
                process.kill()
                reader.join()
                raise Cancelled
            for line in lines[shown:]:
                shown += 1
                if line.startswith(("Collecting", "Installing", "Successfully")):
                    feedback.pushInfo(line)
            # pip does not say how much is left, so each line closes a little of the gap.
            feedback.setProgress(end - (end - start) * _GAP_LEFT_PER_LINE**shown)
    if process.returncode:
        raise InputError(diagnose("\n".join(lines), full_log.read_text(encoding="utf-8", errors="replace")))


def _collect(output: Iterable[str], lines: list[str]) -> None:
    for line in output:
        lines.append(re.sub("://[^/@ ]*@", "://", line.strip()))  # without passwords


def diagnose(output: str, full_log: str) -> str:
    """The cause of a failure and its remedy, from what pip printed and logged."""
    if re.search("No module named pip|no such option", output):
        return "The worker's Python needs pip 22.2 or newer. On Debian and Ubuntu, install python3-pip."
    if re.search(r"Errno 28|WinError 112", output):
        return "The disk is full. Make room in your QGIS profile and in the temporary folder."
    if re.search("Long Path support|WinError 206", output):
        return f"The path of your QGIS profile is too long for Windows. {remedy()}"
    if needs := re.findall(r"^(\S+) \S+ depends on ([^;\n]+)", output, re.M):
        first_needs = dict(reversed(needs))  # pip repeats a package for each version that it tried
        wishes = listing((f"{package} needs {need}" for package, need in first_needs.items()), limit=3)
        kept = re.findall(r"requested \(constraint\) ([^;\n]+)", output)
        must_stay = f", but {listing(dict.fromkeys(kept))} must stay" if kept else ""
        return (
            f"There is a version conflict: {wishes}{must_stay}. Update QGIS, or do this instead. {remedy()}"
        )
    named = re.findall(
        r"(?:distribution found for|Cannot install|^Collecting) ([A-Za-z][\w.-]*)", output, re.M
    )
    package = named[-1] if named else "a package"
    if _LOST_CONNECTION.search(full_log):
        return (
            f"The connection failed while fetching {package}. "
            "Check it, and the proxy in Settings → Options → Network."
        )
    if re.search("No matching distribution|ResolutionImpossible", output):
        return f"No version of {package} is on offer that suits this Python and system. {remedy()}"
    return "\n".join(["pip failed:", *output.splitlines()[-_QUOTED_LINES:]])
