"""A run's progress, its Cancel button and how it ended."""

from __future__ import annotations

from qgis.core import Qgis, QgsMessageLog
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QPalette
from qgis.PyQt.QtWidgets import QGridLayout, QLabel, QProgressBar, QPushButton, QWidget

from ..processing_provider.call import tr
from .runner import Runner

_MAX_CHARACTERS = 600


class Note(QLabel):
    """Plain text that takes no room while there is none."""

    def __init__(self, text: str = "") -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setWordWrap(True)
        self.setText(text)
        if not text:
            self.hide()

    def say(self, text: str, is_problem: bool = False) -> None:
        is_dark = self.palette().color(QPalette.ColorRole.Window).lightness() < 128
        self.setStyleSheet(f"color: {'#ff9d8a' if is_dark else '#b3261e'}" if is_problem else "")
        if len(text) >= _MAX_CHARACTERS:
            text = text[:_MAX_CHARACTERS] + tr("… (see Log Messages)")
        self.setText(text)
        self.setVisible(bool(text))


class Status(QWidget):
    def __init__(self, runner: Runner) -> None:
        super().__init__()
        self.note, self.bar, self.cancel = Note(), QProgressBar(), QPushButton(tr("Cancel"))
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.addWidget(self.note, 0, 0, 1, 2)
        grid.addWidget(self.bar, 1, 0)
        grid.addWidget(self.cancel, 1, 1)
        self.cancel.clicked.connect(runner.cancel)
        runner.progressed.connect(self.bar.setValue)
        runner.stepped.connect(self._show_step)
        runner.busy.connect(self._show_busy)
        runner.failed.connect(self._show_failure)
        runner.logged.connect(log)
        self._show_busy(False)

    def _show_step(self, text: str) -> None:
        self.note.say(f"{text}…")

    def _show_busy(self, is_busy: bool) -> None:
        self.bar.setValue(0)
        self.bar.setVisible(is_busy)
        self.cancel.setVisible(is_busy)
        self.note.say("")

    def _show_failure(self, text: str) -> None:
        self.note.say(text, is_problem=True)
        log(text)


def log(text: str) -> None:
    QgsMessageLog.logMessage(text, "Forest Stock", Qgis.MessageLevel.Info, False)
