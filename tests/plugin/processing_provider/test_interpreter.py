"""Which Python the worker gets, and what is said of one that cannot serve."""

import subprocess
import sys

import pytest
from qgis.core import QgsProcessingException, QgsSettings
from support.processing import run
from support.worker import job, workers

from foreststock.common.packages import Package, is_at_least
from foreststock.processing_provider.interpreter import SETTING, VARIABLE, Python, find_python, workers_python
from foreststock.processing_provider.survey import Survey, conda_command

pytestmark = pytest.mark.own_worker


@pytest.fixture(autouse=True)
def nothing_chosen(monkeypatch):
    monkeypatch.delenv(VARIABLE, raising=False)
    yield
    QgsSettings().remove(SETTING)


@pytest.mark.parametrize(
    ("host", "prefix", "python"),
    [
        ("bin/qgis-ltr-bin.exe", "apps/Python312", "apps/Python312/python.exe"),
        ("Contents/MacOS/QGIS", "Contents/Resources", "Contents/MacOS/bin/python3"),
        ("Contents/MacOS/QGIS", "Contents/Frameworks", "Contents/MacOS/python"),
    ],
)
def test_the_interpreter_is_found_when_the_executable_is_qgis(tmp_path, host, prefix, python):
    (tmp_path / python).parent.mkdir(parents=True)
    (tmp_path / python).touch()
    assert find_python(str(tmp_path / host), str(tmp_path / prefix)) == tmp_path / python


def test_the_setting_takes_effect_at_once_and_missing_packages_are_named(forest, tmp_path):
    run("mapstock", **job(forest, tmp_path))
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    QgsSettings().setValue(SETTING, f'"{tmp_path / "bare"}"')
    with pytest.raises(
        QgsProcessingException, match=r"(?s)not installed: .*numba, scikit-learn.*installpackages"
    ):
        run("mapstock", **job(forest, tmp_path))
    with pytest.raises(
        QgsProcessingException, match=r"(?s)Nothing was installed.*no GDAL bindings.*conda create"
    ):
        run("installpackages")
    QgsSettings().remove(SETTING)
    assert run("mapstock", **job(forest, tmp_path))["R2"] > 0.5 and len(workers()) == 1


@pytest.mark.parametrize(
    ("content", "mode", "words"),
    [
        (None, 0, "There is no Python"),
        ("text", 0o644, "does not start"),
        ("#!/bin/sh\n", 0o755, "does not run as"),
    ],
)
def test_what_is_no_python_is_explained(tmp_path, monkeypatch, content, mode, words):
    if content:
        (tmp_path / "python").write_text(content)
        (tmp_path / "python").chmod(mode)
    monkeypatch.setenv(VARIABLE, str(tmp_path / "python"))
    assert words in run("checkenvironment")["OBSTACLE"]


def test_an_old_installation_gets_the_command_for_another_python(tmp_path, monkeypatch):
    """QGIS for Windows had matplotlib 3.5.1 until April 2024."""
    (tmp_path / "matplotlib-3.5.1.dist-info").mkdir()
    (tmp_path / "matplotlib-3.5.1.dist-info/METADATA").write_text("Name: matplotlib\nVersion: 3.5.1\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    with pytest.raises(QgsProcessingException) as caught:
        run("installpackages")
    assert "matplotlib 3.5.1 is older than 3.6" in str(caught.value) and conda_command() in str(caught.value)


@pytest.mark.parametrize(
    ("version", "executable", "numba", "words"),
    [
        (
            "3.12.11",
            "/Applications/QGIS.app/Contents/MacOS/python",
            None,
            "macOS does not let QGIS's own Python",
        ),
        ("3.12.11", "/Applications/QGIS.app/Contents/MacOS/python", "0.61.0", ""),
        ("3.12.11", "/Users/ann/miniforge3/envs/qgis/bin/python", None, ""),
        ("3.8.7", "/Applications/QGIS.app/Contents/MacOS/bin/python3", None, "needs 3.9 or newer"),
    ],
)
def test_a_macos_bundle_is_recognised_before_anything_is_downloaded(version, executable, numba, words):
    packages = {"numba": Package("numba", numba, "" if numba else "is not installed")}
    obstacle = Survey(Python(executable, False), version, executable, "darwin", "", "", packages).obstacle
    assert words in obstacle and bool(obstacle) == bool(words)


@pytest.mark.parametrize(("python", "library"), [("python.exe", "Library"), ("bin/python", "")])
def test_a_conda_environment_gets_its_own_gdal_and_not_qgiss(tmp_path, monkeypatch, python, library):
    (tmp_path / "conda-meta").mkdir()
    (tmp_path / python).parent.mkdir(exist_ok=True)
    (tmp_path / python).touch()
    for name in ("PYTHONHOME", "PROJ_LIB", "GDAL_DATA"):
        monkeypatch.setenv(name, "C:/OSGeo4W")
    monkeypatch.setenv(VARIABLE, str(tmp_path))
    variables = workers_python().environment()
    assert "C:/OSGeo4W" not in variables.values() and "PYTHONPATH" not in variables
    assert variables["PROJ_DATA"] == str(tmp_path / library / "share/proj")


def test_versions_are_compared_by_their_numbers():
    assert is_at_least("1.26.4", "1.24") and is_at_least("1.10", "1.9") and is_at_least("2.3.1+cpu", "2.3")
    assert not (is_at_least("2.0.2", "2.0.3") or is_at_least("1.9.3", "1.10") or is_at_least(None, "1"))
