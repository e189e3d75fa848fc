"""The dialog that installs what the worker lacks, and chooses the worker's Python."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable

from qgis.core import QgsSettings
from qgis.gui import QgsFileWidget
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtGui import QFontDatabase
from qgis.PyQt.QtWidgets import (
    QApplication,
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHeaderView,
    QPlainTextEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ..common import resource_table
from ..processing_provider.call import tr
from ..processing_provider.interpreter import SETTING, VARIABLE, chosen_python
from ..processing_provider.survey import conda_command
from .runner import Results, Runner, Step
from .status import Note, Status

_TYPING_PAUSE_MS = 700


class PackagesDialog(QDialog):
    """What it shows comes from `checkenvironment`, which runs in the background."""

    def __init__(self, parent: QWidget, when_ready: Callable[[], None]) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Forest Stock: packages"))
        self._when_ready, self.runner = when_ready, Runner(self)
        self._environment: dict[str, str] = {}  # the outputs of the last check
        self._is_installing = False
        self.summary, self.list, self.status = Note(), QTreeWidget(), Status(self.runner)
        self.list.setHeaderLabels([tr("Package"), tr("Download"), tr("For")])
        self.list.setRootIsDecorated(False)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.command = QPlainTextEdit(conda_command())
        self.command.setReadOnly(True)
        self.command.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.command.setFixedHeight(7 * self.command.fontMetrics().lineSpacing())
        torch_size = tr("several GB, with GPU support") if sys.platform == "linux" else tr("about 250 MB")
        self.extras = {
            "torch": QCheckBox(tr("PyTorch, for the LSTM methods and stem growth ({})").format(torch_size)),
            "distributed": QCheckBox(tr("Dask, for mapping on several machines (about 5 MB)")),
        }
        column = QVBoxLayout(self)
        for widget in (self.summary, self.list, self.command, *self.extras.values()):
            column.addWidget(widget)
        column.addLayout(self._python_row())
        column.addWidget(self.status)
        column.addWidget(self._buttons())
        column.setSizeConstraint(QVBoxLayout.SizeConstraint.SetFixedSize)
        self.runner.busy.connect(self._refresh)
        self.runner.failed.connect(self._check_after_failure)
        self.rejected.connect(self.runner.cancel)
        for box in self.extras.values():
            box.clicked.connect(self._refresh)
        self._refresh()

    def _python_row(self) -> QFormLayout:
        self.python = QgsFileWidget()
        self.python.setMinimumWidth(440)
        self.python.setDialogTitle(tr("Choose a Python that has GDAL"))
        self.python.lineEdit().setPlaceholderText(tr("QGIS's own"))
        self.python.setFilePath(chosen_python())
        self.python.setToolTip(
            tr("An interpreter with GDAL's bindings, or its environment's folder. {} overrules it.").format(
                VARIABLE
            )
        )
        self._pause = QTimer(self)
        self._pause.setSingleShot(True)
        self._pause.timeout.connect(self._choose_python)
        self.python.fileChanged.connect(lambda _: self._pause.start(_TYPING_PAUSE_MS))
        row = QFormLayout()
        row.addRow(tr("The worker's Python"), self.python)
        return row

    def _buttons(self) -> QDialogButtonBox:
        buttons, roles = QDialogButtonBox(QDialogButtonBox.StandardButton.Close), QDialogButtonBox.ButtonRole
        self.install = buttons.addButton(tr("Install"), roles.ActionRole)
        self.copy_command = buttons.addButton(tr("Copy command"), roles.ActionRole)
        self.copy_check = buttons.addButton(tr("Copy environment check"), roles.HelpRole)
        self.install.setDefault(True)
        buttons.rejected.connect(self.reject)
        self.install.clicked.connect(self._install)
        self.copy_command.clicked.connect(
            lambda: self._copy(conda_command(), tr("Copied. Paste it into conda's terminal."))
        )
        self.copy_check.clicked.connect(
            lambda: self._copy(self._environment["TEXT"], tr("Copied. Paste it into your bug report."))
        )
        return buttons

    @property
    def _missing_rows(self) -> list[dict[str, str]]:
        return [row for row in resource_table("packages") if row["name"] in self._missing]

    @property
    def _missing(self) -> list[str]:
        return self._environment.get("MISSING", "").split()

    @property
    def is_ready(self) -> bool:
        return bool(self._environment) and not (self._environment["OBSTACLE"] or self._missing_rows)

    def show_if_needed(self) -> None:
        def show_unless_ready() -> None:
            if not self.is_ready:
                self.show()

        if not self.is_ready:
            self.check(show_unless_ready)

    def check(self, then: Callable[[], object] = lambda: None) -> None:
        def checked(results: Results) -> None:
            self._environment = results["checkenvironment"]
            self._refresh()
            then()

        if not self.runner.is_busy:
            self.runner.start([Step("checkenvironment", {})], checked)

    def _choose_python(self) -> None:
        if self.runner.is_busy:
            self._pause.start(_TYPING_PAUSE_MS)
            return
        QgsSettings().setValue(SETTING, self.python.filePath())
        self.check()

    def _refresh(self) -> None:
        obstacle, rows = self._environment.get("OBSTACLE", ""), self._missing_rows
        can_install = bool(self._environment) and not obstacle
        self.summary.say(self._summary())
        self.list.clear()
        self.list.addTopLevelItems(
            [QTreeWidgetItem([row["name"], f"{row['megabytes']} MB", tr(row["purpose"])]) for row in rows]
        )
        self.list.setVisible(can_install and bool(rows))
        for widget in (self.command, self.copy_command):
            widget.setVisible(bool(obstacle))
        for name, box in self.extras.items():
            box.setVisible(can_install)
            if name not in self._missing:
                box.setChecked(True)
            elif not box.isEnabled():  # it was ticked because an earlier Python had it
                box.setChecked(False)
            box.setEnabled(name in self._missing)
        is_wanted = bool(rows) or any(box.isChecked() and box.isEnabled() for box in self.extras.values())
        self.install.setVisible(not obstacle)
        self.install.setEnabled(can_install and is_wanted and not self.runner.is_busy)
        self.copy_check.setEnabled(bool(self._environment))
        self.python.setEnabled(not self._is_installing and not os.environ.get(VARIABLE))

    def _summary(self) -> str:
        if not self._environment:
            return tr("Asking the worker's Python what it has.")
        if self._environment["OBSTACLE"]:
            return tr(
                "{}\n\nGive the worker a Python of its own. Install Miniforge or another conda, run this command in "
                "its terminal, and enter the new folder below."
            ).format(self._environment["OBSTACLE"])
        if self._missing_rows:
            return tr(
                "Forest Stock needs these Python packages: about {} MB. They go into your QGIS profile. You need not "
                "be an administrator, and QGIS's own packages stay as they are."
            ).format(sum(int(row["megabytes"]) for row in self._missing_rows))
        return tr("All that Forest Stock needs is installed. These are optional:")

    def _install(self) -> None:
        wanted = {"TORCH": self.extras["torch"].isChecked(), "DASK": self.extras["distributed"].isChecked()}
        self._is_installing = True
        self.runner.start([Step("installpackages", wanted)], self._installed)
        self._refresh()

    def _installed(self, results: Results) -> None:
        self._is_installing = False
        self._environment = {}
        self.accept()
        self._when_ready()

    def _check_after_failure(self, text: str) -> None:
        """The required packages may be there, though an optional one failed."""
        if self._is_installing:
            self._is_installing = False
            self.check(lambda: self.status.note.say(text, is_problem=True))

    def _copy(self, text: str, confirmation: str) -> None:
        QApplication.clipboard().setText(text)
        self.status.note.say(confirmation)
