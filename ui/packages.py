"""The dialog that installs what is missing."""

from __future__ import annotations

import sys
from collections.abc import Callable

from qgis.PyQt.QtWidgets import (
    QApplication,
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QHeaderView,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ..common import resource_table
from ..common.packages import OPTIONAL, unmet
from ..processing_provider.call import tr
from ..processing_provider.interpreter import missing_packages, package_folders
from .runner import Results, Runner, Step
from .status import Note, Status


class PackagesDialog(QDialog):
    def __init__(self, parent: QWidget, when_ready: Callable[[], None]) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Forest Stock: packages"))
        self._when_ready, self.runner = when_ready, Runner(self)
        self.summary, self.list, self.status = Note(), QTreeWidget(), Status(self.runner)
        self.list.setHeaderLabels([tr("Package"), tr("Download"), tr("For")])
        self.list.setRootIsDecorated(False)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        torch_size = tr("several GB, with GPU support") if sys.platform == "linux" else tr("about 150 MB")
        self.extras = {
            "torch": QCheckBox(tr("PyTorch, for the LSTM methods and stem growth ({})").format(torch_size)),
            "distributed": QCheckBox(tr("Dask, for mapping on several machines (about 5 MB)")),
        }
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.install = buttons.addButton(tr("Install"), QDialogButtonBox.ButtonRole.ActionRole)
        self.check = buttons.addButton(tr("Copy environment check"), QDialogButtonBox.ButtonRole.HelpRole)
        self.install.setDefault(True)
        column = QVBoxLayout(self)
        for widget in (self.summary, self.list, *self.extras.values(), self.status, buttons):
            column.addWidget(widget)
        buttons.rejected.connect(self.reject)
        self.install.clicked.connect(self._install)
        self.check.clicked.connect(lambda: self.runner.start([Step("checkenvironment", {})], self._copy))
        self.runner.busy.connect(self._refresh)
        self.rejected.connect(self.runner.cancel)
        for box in self.extras.values():
            box.clicked.connect(self._refresh)
        self.setMinimumWidth(540)
        self._refresh()

    def _refresh(self) -> None:
        missing = missing_packages()
        rows = [row for row in resource_table("packages") if row["name"] in missing]
        self.list.clear()
        self.list.addTopLevelItems(
            [QTreeWidgetItem([row["name"], f"{row['megabytes']} MB", tr(row["purpose"])]) for row in rows]
        )
        self.list.setVisible(bool(rows))
        needed = tr(
            "Forest Stock needs these Python packages: about {} MB. They go into your QGIS profile. You need not be "
            "an administrator, and QGIS's own packages stay as they are."
        ).format(sum(int(row["megabytes"]) for row in rows))
        self.summary.say(
            needed if rows else tr("All that Forest Stock needs is installed. These are optional:")
        )
        lacking = unmet(list(OPTIONAL.values()), package_folders())
        for name, box in self.extras.items():
            box.setEnabled(name in lacking)
            box.setChecked(box.isChecked() or name not in lacking)
        is_wanted = bool(rows) or any(self.extras[name].isChecked() for name in lacking)
        self.install.setEnabled(is_wanted and not self.runner.is_busy)
        self.check.setEnabled(not self.runner.is_busy)

    def _install(self) -> None:
        wanted = dict(zip(("TORCH", "DASK"), (box.isChecked() for box in self.extras.values())))
        self.runner.start([Step("installpackages", wanted)], self._installed)
        self._refresh()

    def _installed(self, results: Results) -> None:
        self.accept()
        self._when_ready()

    def _copy(self, results: Results) -> None:
        QApplication.clipboard().setText(results["checkenvironment"]["TEXT"])
        self.status.note.say(tr("Copied. Paste it into your bug report."))
