"""Wide CSV files of 104 fields: the worker's peak memory above its idle size, and the time against `pandas.read_csv`."""

from functools import partial

import numpy as np
import pandas as pd
import psutil
from measure import header, peak_megabytes, row, seconds
from support.processing import run

from foreststock.processing_provider.client import stop_workers

ROWS, FIELDS, SMALL_ROWS = 400_000, 104, 200
PREDICTORS = ["a", "b", "c"]


def filler(kind, random, rows, count):
    """An inventory's other fields are mostly blanks and short codes. Computed ones have hardly two cells alike."""
    makers = [lambda: random.uniform(0, 1000, rows).round(4)]
    if kind == "codes":
        makers += [
            lambda: np.full(rows, np.nan),
            lambda: np.full(rows, np.nan),
            lambda: random.integers(0, 9, rows),
            lambda: random.integers(0, 999, rows),
            lambda: random.uniform(0, 99, rows).round(1),
            lambda: random.choice(["north", "south", "east", "west"], rows),
        ]
    return {f"extra_{number}": makers[number % len(makers)]() for number in range(count)}


def wide_table(kind, rows):
    """It serves as a tree list, and as plots with predictors."""
    random = np.random.default_rng(0)
    a, b, c = random.uniform(0, 10, (3, rows)).round(2)
    columns = {
        "plot": np.arange(rows) // 40,
        "tree": np.arange(rows) % 40 + 1,
        "status": np.where(random.random(rows) < 0.1, "dead", "live"),
        "dbh": random.gamma(6, 3.5, rows).round(1) + 4,
        **dict(zip(PREDICTORS, (a, b, c))),
        "volume_m3_ha": (100 + 20 * a + 5 * b + random.normal(0, 9, rows)).round(1),
    }
    return pd.DataFrame({**columns, **filler(kind, random, rows, FIELDS - len(columns))})


def jobs(folder, small):
    trees = {"PLOT_FIELD": "plot", "DBH_FIELD": "dbh", "PLOT_AREA": 667, "BIOMASS_EQUATION": "jenkins_pine"}
    fitting = {"TARGET": "volume_m3_ha", "PREDICTORS": PREDICTORS, "METHOD": "linear", "REPORT": None}
    model = run("train", INPUT=small, **fitting, MODEL=folder / "model.fsmodel")["MODEL"]
    output = {"OUTPUT": folder / "out.gpkg"}
    return {
        "`allometry`": partial(run, "allometry", **trees, **output),
        "`allometry`, writing every tree": partial(
            run, "allometry", **trees, **output, TREES=folder / "trees.gpkg"
        ),
        "`predicttable`": partial(run, "predicttable", MODEL=model, **output),
        "`predicttable`, to CSV": partial(run, "predicttable", MODEL=model, OUTPUT=folder / "out.csv"),
    }


def fresh_peak(work):
    """A worker that is still ending would be counted too."""
    stop_workers()
    psutil.wait_procs(psutil.Process().children(), timeout=10)
    return peak_megabytes(work)


def main(folder):
    header("Work", "Other fields", "File (MB)", "Memory (× file)", "Target", "Time (s)", "`read_csv` (s)")
    for kind, rows in ("codes", ROWS), ("decimals", ROWS // 2):
        small, large = folder / "small.csv", folder / "large.csv"
        wide_table(kind, SMALL_ROWS).to_csv(small, index=False)
        wide_table(kind, rows).to_csv(large, index=False)
        size, peer = large.stat().st_size / 1e6, seconds(partial(pd.read_csv, large))
        for name, job in jobs(folder, small).items():
            job(INPUT=small)  # compiles what it needs
            idle = fresh_peak(partial(job, INPUT=small))
            peak = fresh_peak(partial(job, INPUT=large))
            time = seconds(partial(job, INPUT=large))
            row(name, kind, round(size), (peak - idle) / size, "3×", time, peer)
