"""For scripts that run inside the QGIS desktop (`--code`): waiting, screenshots, and what went wrong."""

import json
import os
import sys
import time
import traceback
from pathlib import Path

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QEvent, QTimer
from qgis.utils import iface

FOLDER = Path(os.environ["SESSION_FOLDER"])
stalls = []  # seconds, and the line that was waiting


def wait(seconds, until=None):
    """Notes how long the window was unable to answer. A condition must come true in time."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and not (until and until()):
        timed(QgsApplication.processEvents)
        QgsApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        time.sleep(0.005)
    assert not until or until(), "timed out"


def timed(act):
    start = time.monotonic()
    act()
    stalls.append((time.monotonic() - start, traceback.extract_stack(limit=3)[0].lineno))


def shoot(widget, name):
    wait(0.3)
    widget.grab().save(str(FOLDER / f"{name}.png"))


def drive(main):
    """Runs `main` once QGIS is up, and leaves what it returns, or any traceback, in seen.json."""
    faults = []

    def session():
        sys.excepthook = lambda *fault: faults.append("".join(traceback.format_exception(*fault)))
        iface.mainWindow().setGeometry(0, 0, 1366, 768)
        try:
            seen = main()
        except Exception:
            iface.mainWindow().grab().save(str(FOLDER / "failure.png"))
            faults.append(traceback.format_exc())
        (FOLDER / "seen.json").write_text(json.dumps("\n".join(faults) or seen))
        os._exit(0)

    QTimer.singleShot(0, session)


def orders():
    return json.loads((FOLDER / "orders.json").read_text())
