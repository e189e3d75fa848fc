"""The worker's processes, and a quick job for them."""

import os

import psutil
import pytest


def is_in_wine():
    return "/windows-" in os.environ.get("FORESTSTOCK_PYTHON", "")


def need_torch():
    if is_in_wine():
        pytest.skip("the Windows worker has no PyTorch")
    if "FORESTSTOCK_PYTHON" not in os.environ:
        pytest.importorskip("torch")


def workers(parent=None):
    children = psutil.Process(parent).children()
    return [child for child in children if child.status() != "zombie" and "worker" in child.cmdline()]


def job(forest, folder, **parameters):
    return {
        "PLOTS": forest["plots"],
        "TARGET": "volume_m3_ha",
        "IMAGE": forest["image"],
        "METHOD": "random_forest",
        "TREES": 5,
        "OUTPUT": str(folder / "map.tif"),
        **parameters,
    }
