"""Asks the worker's Python what it can import, and judges whether it can serve at all."""

from __future__ import annotations

import json
import subprocess  # nosec B404 - for its constants
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import QgsFeedback

from ..common.errors import Cancelled, InputError
from ..common.packages import (
    CONDA_PACKAGES,
    GDAL,
    HOST_PACKAGES,
    MIN_PYTHON,
    OPTIONAL,
    Package,
    is_at_least,
    name_of,
    requirements,
)
from .interpreter import Python

_POLL_SECONDS = 0.1
_PIPES = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def advised_folder() -> Path:
    return Path.home() / "foreststock-python"


def conda_command() -> str:
    """Makes a Python that can serve."""
    return (
        f'conda create --yes --prefix "{advised_folder()}" --override-channels --channel conda-forge '
        + " ".join(CONDA_PACKAGES)
    )


def remedy() -> str:
    return (
        "Give the worker a Python of its own. Install Miniforge or another conda, run this in its terminal, and "
        f"choose the new folder in Plugins → Forest Stock → Packages:\n{conda_command()}"
    )


@dataclass
class Survey:
    """What a Python said of itself and of each package."""

    python: Python
    version: str
    executable: str
    platform: str  # as in `sys.platform`
    machine: str
    home: str  # the name of the folder for its installations
    packages: dict[str, Package]

    @property
    def unusable(self) -> list[Package]:
        return [package for package in self.packages.values() if package.fault]

    @property
    def obstacle(self) -> str:
        """Why no installation could make this Python serve; empty if one could."""
        subject = f"“{self.python.executable}”" if self.python.is_chosen else "QGIS's own Python"
        if not is_at_least(self.version, MIN_PYTHON):
            return f"{subject} is version {self.version}, and Forest Stock needs {MIN_PYTHON} or newer."
        needed = [package for package in self.unusable if package.name not in OPTIONAL]
        for package in needed:
            if package.name == "GDAL" and not package.version:
                return f"{subject} has no GDAL bindings that work: GDAL {package.fault}."
            if package.name in HOST_PACKAGES and package.version:
                return f"In {subject}, {describe(package)}, and Forest Stock must not replace it."
        # The bundle is signed without the right to load others' compiled code (qgis/QGIS#62928).
        if needed and self.platform == "darwin" and ".app/Contents/" in self.executable:
            return f"macOS does not let {subject} load packages that are added to it."
        return ""


def describe(package: Package) -> str:
    return " ".join(filter(None, [package.name, package.version, package.fault]))


def take_survey(
    python: Python, extras: Sequence[str], feedback: QgsFeedback, on_trial: Path | None = None
) -> Survey:
    """Of the required packages and the extras. It has a process of its own, since an import can crash one."""
    waiting = list(dict.fromkeys([GDAL, *requirements(), *extras]))
    packages: dict[str, Package] = {}
    while waiting:
        process = python.start_engine(["survey", on_trial or "", *waiting], **_PIPES)
        answers, last_error = _finish(process, feedback)
        if not answers:
            raise InputError(
                f"“{python.executable}” does not run as Python {MIN_PYTHON} or newer. {last_error}".strip()
            )
        facts, *examined = answers
        packages.update({name: Package(name, *rest) for name, *rest in examined})
        waiting = waiting[len(examined) :]
        if waiting:  # it crashed on the next one; a new process tries the rest
            name = name_of(waiting.pop(0))
            packages[name] = Package(name, None, f"crashes Python (exit code {process.returncode})")
    return Survey(python, **facts, packages=packages)


def _finish(process: Any, feedback: QgsFeedback) -> tuple[list[Any], str]:
    """Its lines of JSON, and the last line of its errors."""
    while not feedback.isCanceled():
        try:
            output, errors = process.communicate(timeout=_POLL_SECONDS)
        except subprocess.TimeoutExpired:
            continue
        answers = [json.loads(line) for line in output.splitlines() if line.startswith((b'{"', b'["'))]
        return answers, errors.decode(errors="replace").strip().rpartition("\n")[2]
    process.kill()
    process.communicate()
    raise Cancelled
