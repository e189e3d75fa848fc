import threading
import time
from functools import partial

import numpy as np
import pytest

from foreststock.common.errors import Cancelled
from foreststock.common.packages import plugin_version
from foreststock.engine.raster import cluster_worker
from foreststock.engine.raster.grid import Window
from foreststock.engine.raster.work import Work
from foreststock.engine.runtime import feedback
from foreststock.engine.runtime.job import close_with_job
from foreststock.engine.runtime.threads import in_threads

WINDOW = Window(0, 0, 2, 2)


def test_a_tile_is_prepared_and_brings_the_warnings_of_its_threads():
    def compute(window):
        list(in_threads(feedback.warn, ["from a thread"]))
        return np.ones((1, *window.shape))

    work = Work(compute, lambda window: feedback.warn(f"prepared {window.size}"))
    tile = cluster_worker.compute(cluster_worker.Run("warns", plugin_version(), ".", lambda: work), WINDOW)
    assert tile.warnings == ["from a thread", "prepared 4"] and tile.statistics[0].total == 4


def test_the_end_of_a_run_cancels_its_tile_and_closes_what_it_opened():
    events = []

    def wait_for_cancel(_):
        threading.Timer(0.05, cluster_worker.end, ["ends"]).start()
        for _ in range(500):
            feedback.check_cancelled()
            time.sleep(0.01)

    def open_work():
        events.append("opened")
        close_with_job(partial(events.append, "closed"))
        return Work(lambda window: list(in_threads(wait_for_cancel, [1])))

    run = cluster_worker.Run("ends", plugin_version(), ".", open_work)
    for _ in ("under way", "late"):
        with pytest.raises(Cancelled):
            cluster_worker.compute(run, WINDOW)
    assert events == ["opened", "closed"]
