"""The installer, with the real pip and tiny packages of our own."""

import http.server
import os
import socket
import threading
import zipfile

import pytest
from qgis.core import QgsNetworkAccessManager, QgsProcessingException
from qgis.PyQt.QtNetwork import QNetworkProxy
from support.processing import Log, run

from foreststock.common import resource_table
from foreststock.common.packages import OPTIONAL, Package, name_of, requirements
from foreststock.processing_provider import installer, interpreter, pip, survey


class Shop:
    """Wheels on offer, and what Forest Stock asks for."""

    def __init__(self, folder):
        self.wheels, self.profile, self.required = folder / "wheels", folder / "profile", ["numpy>=1.24"]
        self.wheels.mkdir()

    def offer(self, name, version="1.0", code="", needs=()):
        about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        about += "".join(f"Requires-Dist: {need}\n" for need in needs)
        info = f"{name}-{version}.dist-info"
        files = {f"{name}/__init__.py": code, f"{info}/METADATA": about}
        files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"])
        with zipfile.ZipFile(self.wheels / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            for path, text in files.items():
                wheel.writestr(path, text)
        return wheel.filename

    def installed(self):
        """Everything that is left in the profile, by installation."""
        return {
            folder.name: sorted(info.stem for info in folder.glob("*.dist-info"))
            for folder in self.profile.glob("**/python3*/*")
        }

    def refusal(self, **parameters):
        with pytest.raises(QgsProcessingException) as caught:
            run("installpackages", **parameters)
        return str(caught.value)


@pytest.fixture
def shop(tmp_path, monkeypatch):
    shop = Shop(tmp_path)
    monkeypatch.setattr(interpreter, "own_folder", lambda: shop.profile)
    for module in (installer, survey):
        monkeypatch.setattr(module, "requirements", lambda: shop.required)
    monkeypatch.setitem(OPTIONAL, "torch", "heavy>=1.0")
    monkeypatch.setitem(OPTIONAL, "distributed", "light>=1.0")
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(shop.wheels))
    return shop


@pytest.mark.telling
def test_a_version_conflict_names_both_packages(shop):
    shop.offer("picky", needs=["numpy>=99"])
    shop.required.append("picky>=1.0")
    said = shop.refusal()
    assert said.startswith(
        "Nothing was installed. There is a version conflict: picky needs numpy>=99, but numpy=="
    )
    assert "connection" not in said and "conda create" in said and not shop.installed()


def test_a_package_that_is_not_on_offer_is_named(shop):
    shop.required.append("absent>=1.0")
    assert (
        "Nothing was installed. No version of absent is on offer" in shop.refusal() and not shop.installed()
    )


@pytest.mark.parametrize("answer", [None, 503, 404])
def test_a_lost_connection_is_told_from_a_missing_package(shop, monkeypatch, answer):
    class Index(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(answer)

    with http.server.HTTPServer(("127.0.0.1", 0), Index) as server, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.delenv("PIP_NO_INDEX")
        monkeypatch.setenv(
            "PIP_INDEX_URL", f"http://127.0.0.1:{(server.socket if answer else deaf).getsockname()[1]}"
        )
        monkeypatch.setenv("PIP_RETRIES", "0")
        shop.required.append("distant>=1.0")
        said = shop.refusal()
        server.shutdown()
    assert (
        "No version of distant" if answer == 404 else "The connection failed while fetching distant"
    ) in said


@pytest.mark.parametrize(
    ("code", "fault"),
    [("raise OSError('no DLL')", "1.0 does not load: no DLL"), ("import os; os._exit(3)", "crashes Python")],
)
def test_an_extra_that_fails_its_trial_costs_nothing_else(shop, code, fault):
    shop.offer("needed")
    shop.offer("heavy", needs=["under_heavy"])
    shop.offer("under_heavy", code=code)  # which `heavy` itself does not import
    shop.offer("light", needs=["needed"])
    shop.required.append("needed>=1.0")
    said = shop.refusal(TORCH=True, DASK=True)
    assert f"The required packages are ready.\nheavy was not installed. under_heavy {fault}" in said.replace(
        "-", "_"
    )
    assert shop.installed() == {"1": ["needed-1.0"], "2": ["light-1.0"]}
    assert run("checkenvironment")["MISSING"] == "heavy"


def test_another_plugins_packages_do_not_count(shop, tmp_path, monkeypatch):
    zipfile.ZipFile(shop.offer("needed")).extractall(tmp_path / "another plugin")
    monkeypatch.syspath_prepend(tmp_path / "another plugin")
    shop.required.append("needed>=1.0")
    assert "needed" in run("checkenvironment")["MISSING"].split()
    assert run("installpackages")["INSTALLED"] == "needed==1.0"
    assert run("installpackages")["INSTALLED"] == ""


def test_the_released_installers_folders_count_and_a_broken_package_in_them_is_replaced(shop):
    found = survey.take_survey(interpreter.workers_python(), [], Log())
    earlier = found.python.folder / found.home / "1798761600000000000"
    for wheel in (
        shop.offer("sound"),
        shop.offer("broken", "1.1", "raise ValueError('built for another numpy')"),
    ):
        zipfile.ZipFile(wheel).extractall(earlier)
    shop.offer("broken")
    shop.required += ["sound>=1.0", "broken>=1.0"]
    assert run("installpackages")["INSTALLED"] == "broken==1.0"
    assert run("checkenvironment")["MISSING"] == "heavy light"


@pytest.mark.telling
def test_pytorchs_longest_path_fits_into_windowss_limit(shop, monkeypatch):
    targets = []
    real_download = installer._download

    def download(found, group, target, scratch, feedback):
        targets.append((found.platform, target, scratch))
        return real_download(found, group, target, scratch, feedback)

    monkeypatch.setattr(installer, "_download", download)
    shop.offer("heavy")
    run("installpackages", TORCH=True)
    ((platform, target, scratch),) = targets
    own_folder = r"C:\Users\a.name.of.twenty.ch.\AppData\Roaming\QGIS\QGIS3\profiles\default\foreststock"
    assert len(own_folder) + len(str(target)) - len(str(shop.profile)) + 1 + 119 <= 259  # 119 in PyTorch 2.8
    assert scratch.is_relative_to(shop.profile) == (platform != "win32")


@pytest.mark.parametrize(
    ("platform", "is_chosen", "is_capped"),
    [("win32", False, True), ("win32", True, False), ("linux", False, False)],
)
def test_windowss_qgis_gets_a_pytorch_that_its_runtime_can_load(platform, is_chosen, is_capped):
    python = interpreter.Python("python", is_chosen)
    found = survey.Survey(python, "3.12.0", "", platform, "", "", {"numpy": Package("numpy", "1.26.4")})
    assert installer.constraints(found) == ["numpy==1.26.4", "torch<2.9"][: 1 + is_capped]


@pytest.mark.telling
def test_this_environment_lacks_nothing():
    found = run("checkenvironment")
    assert "QGIS 3" in found["TEXT"] and "numba 0" in found["TEXT"] and "does not load" not in found["TEXT"]
    assert not found["OBSTACLE"] and set(found["MISSING"].split()) <= set(OPTIONAL)
    assert [row["name"] for row in resource_table("packages")] == list(map(name_of, requirements()))
    assert run("installpackages")["INSTALLED"] == ""


def test_the_installer_takes_qgiss_proxy():
    manager = QgsNetworkAccessManager.instance()
    manager.setFallbackProxyAndExcludes(
        QNetworkProxy(QNetworkProxy.ProxyType.HttpProxy, "127.0.0.1", 9, "me", "a@b"), [], []
    )
    try:
        assert pip.proxy_settings() == {"PIP_PROXY": "http://me:a%40b@127.0.0.1:9"}
    finally:
        manager.setFallbackProxyAndExcludes(QNetworkProxy(), [], [])
