"""Full disks and unfinished files."""

import contextlib
import re
import tempfile

import laspy
import numpy as np
import pytest
from support.clouds import make_cloud, orchard

from foreststock.common.cloud_inputs import Clouds, Metrics
from foreststock.common.errors import InputError
from foreststock.engine.jobs import lidarground as ground_job
from foreststock.engine.jobs.lidarmetrics import lidarmetrics
from foreststock.engine.lidar.writing import write_cloud


@contextlib.contextmanager
def room_for(size):
    """No file can grow beyond so many bytes."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def scan(path):
    east, south, heights, classes = orchard()
    return Clouds([make_cloud(path, east, south, 300 + heights, classification=classes)])


@pytest.mark.parametrize("suffix", [".las", ".laz"])
@pytest.mark.parametrize("room", [0, 3000, -5000, -1], ids=["none", "header", "most", "all but a byte"])
def test_a_full_disk_names_the_folder_and_keeps_the_old_output(tmp_path, monkeypatch, suffix, room):
    clouds, output = scan(tmp_path / "c.las"), tmp_path / f"out/ground{suffix}"
    ground_job.lidarground(clouds, str(output))
    good = output.read_bytes()

    def write_to_full_disk(*arguments, **settings):
        with room_for(room % len(good)):
            write_cloud(*arguments, **settings)

    monkeypatch.setattr(ground_job, "write_cloud", write_to_full_disk)
    with pytest.raises(InputError, match=re.escape(f"in the folder “{output.parent}”")):
        ground_job.lidarground(clouds, str(output))
    assert output.read_bytes() == good and list(output.parent.iterdir()) == [output]


@pytest.mark.parametrize("room", [0, 16 * 12_800 - 1])
def test_a_full_temporary_folder_is_named(tmp_path, room):
    clouds, folder = scan(tmp_path / "c.las"), tempfile.gettempdir()
    lidarmetrics(clouds, Metrics(), str(tmp_path / "m.tif"))
    with pytest.raises(InputError, match=re.escape(f"temporary folder “{folder}”")), room_for(room):
        lidarmetrics(clouds, Metrics(), str(tmp_path / "m.tif"))


@pytest.mark.parametrize("suffix", [".las", ".laz"])
@pytest.mark.parametrize("point_format", [1, 6])
def test_a_file_cut_anywhere_is_refused(tmp_path, suffix, point_format):
    path = tmp_path / f"c{suffix}"
    make_cloud(path, *np.random.default_rng(0).uniform(0, 50, (3, 2000)), point_format=point_format)
    whole = path.read_bytes()
    for kept in [*range(0, 1200, 97), *range(1200, len(whole), 3001), len(whole) - 30, len(whole) - 1]:
        path.write_bytes(whole[:kept])
        with pytest.raises(InputError, match="truncated or damaged"):
            ground_job.lidarground(Clouds([str(path)]), str(tmp_path / "out.las"))


def test_a_tile_whose_writer_never_counted_its_points_is_not_skipped(tmp_path):
    whole = laspy.read(scan(tmp_path / "a.las").point_clouds[0])
    with (tmp_path / "b.las").open("wb") as stream:
        laspy.LasWriter(stream, whole.header, closefd=False).write_points(whole.points)
    with pytest.raises(InputError, match=r"b\.las” is truncated or damaged"):
        lidarmetrics(Clouds([str(tmp_path)]), Metrics(), str(tmp_path / "m.tif"))
