import gc
import threading

import psutil
import pytest

from foreststock.common.cloud_inputs import Clouds, Metrics
from foreststock.common.errors import Cancelled, InputError
from foreststock.common.inputs import RasterInput
from foreststock.engine.jobs.lidarmetrics import lidarmetrics
from foreststock.engine.jobs.terrain import terrain
from foreststock.engine.runtime import feedback
from foreststock.engine.runtime.threads import in_shared_threads, in_threads
from foreststock.engine.synthetic.cloud import write_scan
from foreststock.engine.synthetic.forest import Forest


def test_jobs_close_what_they_open_without_the_garbage_collector(forest, tmp_path):
    small = Forest(8, 2)
    write_scan(tmp_path / "scan.laz", small, small.grid.window, 1)

    def jobs():
        lidarmetrics(Clouds([str(tmp_path / "scan.laz")]), Metrics(), str(tmp_path / "metrics.tif"))
        terrain(RasterInput(forest["dem"]), str(tmp_path / "terrain.tif"), ["slope"])
        with pytest.raises(InputError, match="would hold over"):
            lidarmetrics(Clouds([str(tmp_path / "scan.laz")]), Metrics(), str(tmp_path / "no.tif"), 1e4)

    jobs()  # libraries keep some files of their own
    gc.collect()
    before = psutil.Process().num_fds()
    gc.disable()
    try:
        jobs()
        assert psutil.Process().num_fds() == before
    finally:
        gc.enable()


@pytest.mark.parametrize("spread", [in_threads, in_shared_threads])
def test_pool_threads_warn_and_are_cancelled_with_their_job(spread):
    listener, threads = feedback.Listener(), set()

    def work(_):
        threads.add(threading.current_thread())
        feedback.warn("heard")
        listener.cancelled = True
        feedback.check_cancelled()
        raise AssertionError("the thread went on")

    with feedback.listening(listener):
        with pytest.raises(Cancelled):
            list(spread(work, [1, 2]))
        assert feedback.warnings() == ["heard"] and threading.current_thread() not in threads
