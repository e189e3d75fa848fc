"""`allometry` on a CSV of a million trees on 25,000 plots, with two thirds of the heights missing."""

from functools import partial

import numpy as np
from measure import header, row, warm_seconds
from support.files import table_of
from support.processing import run


def main(folder):
    random = np.random.default_rng(0)
    dbh = random.gamma(6, 3.5, 1_000_000).round(1) + 4
    height = (2.2 * dbh**0.68 * random.normal(1, 0.08, len(dbh))).round(1)
    height[random.random(len(dbh)) < 2 / 3] = np.nan
    species = random.choice(["红松", "Larix olgensis", "Quercus mongolica", "油松"], len(dbh))
    path = table_of(folder / "trees.csv", plot=np.arange(len(dbh)) // 40, species=species, d=dbh, h=height)
    fields = {"PLOT_FIELD": "plot", "SPECIES_FIELD": "species", "DBH_FIELD": "d", "HEIGHT_FIELD": "h"}
    job = partial(run, "allometry", INPUT=path, **fields, PLOT_AREA=667, OUTPUT=folder / "plots.gpkg")
    header("Outputs", "Time (s)", "Target (s)")
    row("Plots", warm_seconds(job), 10)
    row("Plots, and every tree in a GeoPackage", warm_seconds(partial(job, TREES=folder / "trees.gpkg")), 10)
    # The most work: the region from the plots' places, eight species, and every part of the volume.
    species = random.choice(["PIAB", "ABAL", "FASY", "ACPS", "PISY", "SOAR", "FREX", "QUPE"], len(dbh))
    path = table_of(folder / "alps.csv", plot=np.arange(len(dbh)) // 40, species=species, d=dbh, h=height)
    x, y = random.uniform([5, 46], [15, 50], (25_000, 2)).T
    places = {"PLOTS": table_of(folder / "places.csv", plot=np.arange(25_000), lon=x, lat=y)}
    parts = {"VOLUME_BY": "species", "DBH_CLASSES": "20; 40", "REPORT": folder / "trees.html"}
    row(
        "Plots by place, species and class, with a report",
        warm_seconds(partial(job, INPUT=path, **places, **parts)),
        10,
    )
