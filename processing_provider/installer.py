"""Installs the worker's missing packages into the profile: first the required ones, then each optional one.

Each of these groups gets a folder of its own, which counts only once everything in it has been imported.
"""

from __future__ import annotations

import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from qgis.core import QgsProcessingFeedback, QgsProcessingMultiStepFeedback

from ..common.errors import InputError, listing
from ..common.packages import HOST_PACKAGES, installations, name_of, requirements
from .interpreter import workers_python
from .pip import pip_install
from .survey import Survey, describe, remedy, take_survey

# From 2.9 on, PyTorch needs a newer msvcp140.dll than the one that QGIS brings (pytorch/pytorch#196987).
_TORCH_IN_WINDOWS_QGIS = "torch<2.9"


def install(extras: Sequence[str], feedback: QgsProcessingFeedback) -> list[str]:
    """Returns what it installed. An extra that fails is an error, but costs nothing else."""
    feedback.setProgressText("Asking the worker's Python what it has")
    survey = take_survey(workers_python(), extras, feedback)
    if survey.obstacle:
        raise InputError(f"Nothing was installed. {survey.obstacle} {remedy()}")
    groups = [requirements(), *([extra] for extra in extras)]
    groups = [group for group in groups if any(survey.packages[name_of(one)].fault for one in group)]
    if not groups:
        feedback.pushInfo("All packages are there.")
    steps = QgsProcessingMultiStepFeedback(max(len(groups), 1), feedback)
    installed, failures = [], []
    for number, group in enumerate(groups):
        steps.setCurrentStep(number)
        try:
            installed += _install_group(survey, group, steps)
        except InputError as error:
            if group == requirements():
                raise InputError(f"Nothing was installed. {error}") from error
            failures.append(f"{name_of(group[0])} was not installed. {error}")
    if failures:
        raise InputError("\n".join(["The required packages are ready.", *failures]))
    return installed


def _install_group(survey: Survey, group: Sequence[str], feedback: QgsProcessingFeedback) -> list[str]:
    # Windows's paths end at 259 characters, and PyTorch's own take 119. So our names are short, and pip unpacks
    # outside the profile. Elsewhere the temporary folder may be in memory, and too small for PyTorch.
    home = survey.python.folder / survey.home
    target = home / f"new-{secrets.token_hex(2)}"
    try:
        target.mkdir(parents=True)
        with tempfile.TemporaryDirectory(dir=None if survey.platform == "win32" else home) as scratch:
            exact = _download(survey, group, target, Path(scratch), feedback)
        feedback.setProgressText("Trying them")
        trial = take_survey(survey.python, [*exact, *group], feedback, on_trial=target)
        if trial.unusable:
            raise InputError(f"{listing(map(describe, trial.unusable), limit=3)}. {remedy()}")
        newest = max((int(folder.name) for folder in installations(home)), default=0)
        target.rename(home / str(newest + 1))
    except OSError as error:
        raise InputError(f"{error}. Check the disk's free space.") from error
    finally:
        shutil.rmtree(target, ignore_errors=True)
    return exact


def constraints(survey: Survey) -> list[str]:
    """Keeps what came with this Python, and passes over the versions that would not load in it."""
    lines = [
        f"{package.name}=={package.version}"
        for package in survey.packages.values()
        if package.name in HOST_PACKAGES and package.version
    ]
    lines += [f"{package.name}!={package.version}" for package in survey.unusable if package.version]
    if survey.platform == "win32" and not survey.python.is_chosen:
        lines.append(_TORCH_IN_WINDOWS_QGIS)
    return lines


def _download(
    survey: Survey, group: Sequence[str], target: Path, scratch: Path, feedback: QgsProcessingFeedback
) -> list[str]:
    """With a target, pip ignores what is there and fetches a second numpy. So a dry run decides what is missing."""
    pins, plan = scratch / "pins.txt", scratch / "plan.json"
    pins.write_text("\n".join(constraints(survey)), encoding="utf-8")
    paths = [*map(str, installations(target.parent)), survey.python.environment().get("PYTHONPATH", "")]
    variables = {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
    feedback.setProgressText("Finding versions that suit this Python")
    wanted = dict.fromkeys([*requirements(), *group])
    dry_run = ["--dry-run", "--report", plan, "--constraint", pins, *wanted]
    pip_install(survey.python, dry_run, variables, scratch, feedback, progress=(0, 40))
    chosen = [entry["metadata"] for entry in json.loads(plan.read_bytes())["install"]]
    exact = [f"{package['name']}=={package['version']}" for package in chosen]
    if exact:
        feedback.setProgressText(f"Installing {len(exact)} packages")
        options = ["--no-deps", "--no-user", "--no-warn-script-location", "--target", target]
        pip_install(survey.python, [*options, *exact], variables, scratch, feedback, progress=(40, 90))
    return exact
