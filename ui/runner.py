"""Runs a chain of algorithms in the background."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProject,
)
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..processing_provider.call import tr
from ..processing_provider.provider import PROVIDER_ID

Results = dict[str, dict[str, Any]]  # by algorithm and output
_STOP_TIMEOUT_MS = 5000


class EarlierOutput(NamedTuple):
    """Stands for a parameter's value until the step that makes it has run."""

    step: str
    output: str


@dataclass
class Step:
    name: str
    parameters: dict[str, Any]

    @property
    def algorithm(self) -> Any:
        return QgsApplication.processingRegistry().algorithmById(f"{PROVIDER_ID}:{self.name}")


def new_context() -> QgsProcessingContext:
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    return context


class _Feedback(QgsProcessingFeedback):
    """It is called in the task's thread; signals carry what it hears to the window's."""

    stepped, logged = pyqtSignal(str), pyqtSignal(str)
    offers_reports = True  # so they stay out of the Results Viewer

    def __init__(self) -> None:
        super().__init__()
        self.errors: list[str] = []
        self.warnings: list[str] = []

    def setProgressText(self, text: str) -> None:
        self.stepped.emit(text)

    def pushInfo(self, text: str) -> None:
        self.logged.emit(text)

    def pushWarning(self, text: str) -> None:
        self.warnings.append(text)
        self.logged.emit(text)

    def reportError(self, text: str, fatalError: bool = False) -> None:
        self.errors.append(text)


class Runner(QObject):
    progressed, stepped, logged = pyqtSignal(int), pyqtSignal(str), pyqtSignal(str)
    busy, failed = pyqtSignal(bool), pyqtSignal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._task: Any = None

    @property
    def is_busy(self) -> bool:
        return self._task is not None

    def start(self, steps: list[Step], then: Callable[[Results], None]) -> None:
        self._steps, self._then = steps, then
        self.results: Results = {}
        # One a step, since a step forgets the layers of the last.
        self.contexts: list[QgsProcessingContext] = []
        self.feedback = _Feedback()
        self.feedback.progressChanged.connect(self._show_progress)
        self.feedback.stepped.connect(self.stepped)
        self.feedback.logged.connect(self.logged)
        self.busy.emit(True)
        self._run_next()

    def cancel(self) -> None:
        if self.is_busy:
            self.feedback.cancel()

    def stop(self) -> None:
        """Before the plugin goes: the task must not outlive its algorithm."""
        if self.is_busy:
            self._task.executed.disconnect(self._step_ended)
            self.cancel()
            self._task.waitForFinished(_STOP_TIMEOUT_MS)
            # QGIS uses the context once more when it clears the task away, after this module is gone.
            self._task.kept_alive = self.contexts, self.feedback
            self._task = None

    def _show_progress(self, percent: float) -> None:
        self.progressed.emit(int((100 * len(self.results) + percent) / len(self._steps)))

    def _run_next(self) -> None:
        step = self._steps[len(self.results)]
        parameters = {
            name: self.results[value.step][value.output] if isinstance(value, EarlierOutput) else value
            for name, value in step.parameters.items()
        }
        self.stepped.emit(step.algorithm.displayName())
        self.contexts.append(new_context())
        self._task = QgsProcessingAlgRunnerTask(step.algorithm, parameters, self.contexts[-1], self.feedback)
        self._task.executed.connect(self._step_ended)
        QgsApplication.taskManager().addTask(self._task)

    def _step_ended(self, is_done: bool, outputs: dict[str, Any]) -> None:
        is_done = is_done and not self.feedback.isCanceled()
        if is_done:
            self.results[self._steps[len(self.results)].name] = outputs
        if is_done and len(self.results) < len(self._steps):
            self._run_next()
            return
        self._task = None
        self.busy.emit(False)
        if is_done:
            self._then(self.results)
        else:
            self.failed.emit(
                tr("Cancelled.") if self.feedback.isCanceled() else "\n".join(self.feedback.errors)
            )
