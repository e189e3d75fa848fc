import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from qgis.core import QgsApplication, QgsProcessingAlgRunnerTask, QgsProcessingContext, QgsProcessingException
from qgis.PyQt.QtCore import Qt
from support.processing import Log, run
from support.worker import is_in_wine, job, workers

from foreststock.common import ROOT


def interrupted(act):
    """A log that acts once the job is under way."""
    log = Log()
    log.progressChanged.connect(
        lambda percent: act(log) if percent >= 10 else None, Qt.ConnectionType.DirectConnection
    )
    return log


def test_the_worker_stays_warm_and_reports_progress(forest, tmp_path):
    run("mapstock", **job(forest, tmp_path))
    before, log, seen = workers(), Log(), []
    log.progressChanged.connect(seen.append)
    run("mapstock", log, **job(forest, tmp_path))
    assert workers() == before and len(before) == 1
    assert len(seen) > 4 and seen == sorted(seen) and seen[-1] == 100
    assert "RMSE" in log.text


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda log: log.cancel(), "Cancelled"),
        (
            lambda log: (workers()[0].suspend(), log.cancel()),
            "Cancelled",
        ),  # as in a long call that never looks up
        (lambda log: [worker.kill() for worker in workers()], "stopped unexpectedly"),
    ],
    ids=["cancel", "cancel a stuck job", "kill"],
)
@pytest.mark.telling
def test_an_interrupted_run_loses_nothing_and_the_next_works(forest, tmp_path, monkeypatch, act, message):
    if is_in_wine():  # QGIS runs on Linux, where the worker's Z:\tmp is /tmp
        remove = shutil.rmtree
        monkeypatch.setattr(
            shutil, "rmtree", lambda path, **options: remove(path[2:].replace("\\", "/"), **options)
        )
    output = Path(run("mapstock", **job(forest, tmp_path))["OUTPUT"])
    before = output.read_bytes()
    with pytest.raises(QgsProcessingException, match=message):
        run("mapstock", interrupted(act), **job(forest, tmp_path, TREES=3000))
    assert output.read_bytes() == before and list(tmp_path.iterdir()) == [output]
    assert run("mapstock", **job(forest, tmp_path))["R2"] > 0.5


def test_two_jobs_can_run_at_once(forest, tmp_path):
    """As tasks: `processing.run` makes a context, which QGIS cannot do safely in two threads."""
    algorithm = QgsApplication.processingRegistry().algorithmById("foreststock:mapstock")
    results, runs = [], [(name, QgsProcessingContext(), Log()) for name in "ab"]
    for name, context, log in runs:
        task = QgsProcessingAlgRunnerTask(algorithm, job(forest, tmp_path / name), context, log)
        task.executed.connect(lambda _, result: results.append(result.get("RMSE")))
        QgsApplication.taskManager().addTask(task)
    deadline = time.monotonic() + 300
    while len(results) < 2 and time.monotonic() < deadline:
        QgsApplication.processEvents()
        time.sleep(0.01)
    assert len(results) == 2 and results[0] == results[1] > 0 and len(workers()) == 1


def test_the_worker_ends_and_tidies_up_when_qgis_is_killed(forest, tmp_path):
    script = (
        "import json, sys; from headless import start_qgis; start_qgis(); import processing;"
        "processing.run('foreststock:mapstock', json.loads(sys.argv[1]))"
    )
    scripts = ROOT / "scripts"
    host = subprocess.Popen(
        [sys.executable, "-c", script, json.dumps(job(forest, tmp_path, TREES=5000))], cwd=scripts
    )
    while not list(tmp_path.iterdir()):
        assert host.poll() is None
        time.sleep(0.05)
    orphans = workers(host.pid)
    host.kill()
    host.wait()
    _, alive = psutil.wait_procs(orphans, timeout=5)
    assert orphans and all(process.status() == "zombie" for process in alive)
    assert not list(tmp_path.iterdir())
