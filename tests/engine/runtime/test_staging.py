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
