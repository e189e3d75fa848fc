from pathlib import Path
from typing import Any

from qgis.core import Qgis

from ...common.errors import InputError
from ...common.packages import plugin_version
from ...processing_provider.base import Algorithm


class CheckEnvironment(Algorithm):
    """Lists the versions of everything that Forest Stock uses, and whether each loads, for a bug report."""

    title = "Check environment"
    section = "Set-up"
    texts = {"TEXT": "Text for a bug report"}
    inputs = []

    def execute(self, arguments: dict[str, Any], feedback: Any) -> dict[str, Any]:
        try:
            lines = super().execute(arguments, feedback)["lines"]
        except InputError as error:
            lines = [str(error)]
        text = "\n".join([f"Forest Stock {plugin_version()}", f"QGIS {Qgis.version()}", *lines])
        text = text.replace(str(Path.home()), "~")
        feedback.pushInfo(text)
        return {"text": text}
