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
