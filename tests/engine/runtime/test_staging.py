import subprocess
import sys

import pytest

from foreststock.common.errors import InputError
from foreststock.engine.runtime import staging


def test_outputs_are_written_in_a_folder_with_the_usual_rights(tmp_path):
    """On Windows a file inherits its folder's rights, and keeps them when it is moved."""
    (tmp_path / "usual").mkdir()
    with staging.transaction():
        folder = staging.stage(str(tmp_path / "map.tif")).parent
        assert folder.stat().st_mode == (tmp_path / "usual").stat().st_mode


def test_outputs_whose_names_differ_only_in_case_are_refused(tmp_path):
    """They are one file on Windows and macOS."""
    with pytest.raises(InputError, match="Two outputs"), staging.transaction():
        staging.claim(str(tmp_path / "plots.gpkg"), str(tmp_path / "Plots.gpkg"))


_STOPS_MIDWAY = """
import sys
from foreststock.engine.runtime import staging
with staging.transaction():
    staging.stage(sys.argv[1]).write_text("half a map")
    print(flush=True)
    input()
"""


def test_the_next_job_removes_what_a_killed_one_left_but_not_what_a_running_one_has(tmp_path):
    def folders_after_a_job():
        with staging.transaction():
            staging.stage(str(tmp_path / "other.txt")).write_text("")
        return len(list(tmp_path.glob(".*")))

    words = [sys.executable, "-c", _STOPS_MIDWAY, str(tmp_path / "map.tif")]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        assert folders_after_a_job() == 1
        other.kill()
    assert len(list(tmp_path.glob(".*"))) == 1 and folders_after_a_job() == 0


def test_no_part_of_a_shapefile_replaces_an_input(tmp_path):
    (tmp_path / "plots.dbf").write_text("mine")
    with pytest.raises(InputError, match="also an input"), staging.transaction():
        staging.protect(str(tmp_path / "plots.dbf"))
        staging.stage(str(tmp_path / "plots.shp")).with_suffix(".dbf").write_text("ours")
    assert (tmp_path / "plots.dbf").read_text() == "mine"
