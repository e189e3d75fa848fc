"""`fillgaps` with its report, beside release 0.1.0 on the same year; and on longer records."""

import os
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from measure import DATA, header, peak_megabytes, race, race_header, row, seconds, warm_seconds
from qgis.core import QgsProcessingFeedback
from support.processing import run
from support.sensor_trials import hide_values

from foreststock.common import ROOT

RELEASE = "7041314"
TIMED = """
import sys, time
from headless import start_qgis
start_qgis()
import processing
for _ in range(2):
    start = time.perf_counter()
    processing.run("foreststock:fillgaps", {"INPUT": sys.argv[1], "OUTPUT": sys.argv[2]})
print(time.perf_counter() - start)
"""
CHANNELS = ["Rg", "Tair", "Tsoil", "rH", "VPD", "H", "LE"]


def tharandt(path, years, columns=None):
    """Its year repeated with a little noise, and with a tenth channel. Seven of them lose 10% of their values."""
    year = pd.read_csv(DATA / "de-tha/DETha98.csv").iloc[:, 3:]
    year, random = year.assign(wind=year.Ustar.shift(3) * 7), np.random.default_rng(0)
    parts = [year, *(year * random.normal(1, 0.01, year.shape) for _ in range(years - 1))]
    table = pd.concat([hide_values(own, CHANNELS, 48, seed) for seed, own in enumerate(parts)]).round(2)
    table = table[columns or list(table)]
    table.insert(0, "time", pd.date_range("1900-01-01", periods=len(table), freq="30min"))
    table.to_csv(path, index=False)
    return path


def released_seconds(folder, path):
    checkout = folder / "foreststock"
    subprocess.run(["git", "clone", "-q", ROOT, checkout], check=True)
    subprocess.run(["git", "-C", checkout, "checkout", "-q", RELEASE], check=True)
    settings = {
        **os.environ,
        "PYTHONPATH": os.pathsep.join([str(folder), str(checkout / "scripts"), *sys.path]),
    }
    command = [sys.executable, "-c", TIMED, path, folder / "released.csv"]
    return float(subprocess.run(command, env=settings, cwd=folder, capture_output=True, check=True).stdout)


def main(folder):
    fill = partial(run, "fillgaps", OUTPUT=folder / "out.csv")
    year = tharandt(folder / "year.csv", 1)
    race_header("0.1.0")
    race(
        "A year of 10 channels",
        released_seconds(folder, year),
        ours := warm_seconds(partial(fill, INPUT=year)),
        5,
    )
    print()
    header("Record", "Time (s)", "Over a year's", "First progress (s)", "Longest without (s)", "Memory (MB)")
    for name, years, columns in [
        ("10 years of 10 channels", 10, None),
        ("2 million rows of 3", 115, CHANNELS[:3]),
    ]:
        path, log, moments, took = (
            tharandt(folder / "long.csv", years, columns),
            QgsProcessingFeedback(),
            [],
            [],
        )
        log.progressChanged.connect(
            lambda percent, moments=moments: percent and moments.append(time.perf_counter())
        )

        def work(path=path, log=log, moments=moments, took=took):
            fill(INPUT=year, METHOD="linear")  # starts the worker
            moments.append(time.perf_counter())
            took.append(seconds(partial(fill, log, INPUT=path)))

        memory, waits = peak_megabytes(work), np.diff(moments)
        row(name, took[0], took[0] / ours, waits[0], waits.max(), round(memory))
