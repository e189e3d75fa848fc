import re
from pathlib import Path
from typing import Any

from qgis.core import Qgis

from ...common.errors import InputError
from ...common.packages import OPTIONAL, plugin_version
from ...processing_provider.base import Algorithm
from ...processing_provider.interpreter import workers_python
from ...processing_provider.survey import describe, remedy, take_survey


class CheckEnvironment(Algorithm):
    """Lists the versions of everything that Forest Stock uses, and whether each loads, for a bug report."""

    title = "Check environment"
    section = "Set-up"
    texts = {
        "TEXT": "Text for a bug report",
        "MISSING": "Packages that the worker cannot use",
        "OBSTACLE": "Why the worker's Python cannot serve",
    }
    inputs = []

    def execute(self, arguments: dict[str, Any], feedback: Any) -> dict[str, Any]:
        lines = [f"Forest Stock {plugin_version()}", f"QGIS {Qgis.version()}"]
        missing = []
        try:
            survey = take_survey(workers_python(), list(OPTIONAL.values()), feedback)
        except InputError as error:
            obstacle = str(error)
        else:
            obstacle, missing = survey.obstacle, [package.name for package in survey.unusable]
            lines += [survey.machine, f"Python {survey.version} at {survey.executable}"]
            lines += map(describe, survey.packages.values())
        text = without_home("\n".join([*lines, obstacle]).strip(), str(Path.home()))
        feedback.pushInfo(f"{text}\n{remedy()}" if obstacle else text)
        return {"text": text, "missing": " ".join(missing), "obstacle": obstacle}


def without_home(text: str, home: str) -> str:
    """Keeps the user's name out of a bug report. On Windows, messages spell a path with any slash and case."""
    pattern = r"[\\/]+".join(map(re.escape, re.split(r"[\\/]", home)))
    return re.sub(rf"{pattern}(?!\w)", "~", text, flags=re.IGNORECASE)
