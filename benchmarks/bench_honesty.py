"""What `mapstock`'s defaults and `standtotals` state, against the truth of 30 synthetic forests."""

# Plots measure their cell without error, so that the true map is what validation speaks of.
# In the environment, SEEDS=3 runs fewer forests, and CASES=lake,distant only those cases.

from __future__ import annotations

import os
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measure import header, row
from qgis.core import QgsProcessingException
from support.files import read_bands
from support.processing import make_layer, run
from support.quarter import VOLUME, MatureForest, Quarter, total_of

from foreststock.engine.synthetic.cloud import write_scan
from foreststock.engine.synthetic.files import plot_table
from foreststock.engine.synthetic.forest import PIXEL, Forest

# All are our own choices.
SEEDS, SIZE, PLOTS = 30, 300, 150
SCANNED_SIZE = 120  # pixels: 1.4 million pulses
FELLED = 0.15  # of the stands
YOUNG_SHARE, YOUNG_PLOTS, OTHER_PLOTS = 0.27, 110, 30
GPS_ERROR, GROWTH = 2.0, 0.06  # metres along each axis; between two visits
PLOT_RADIUS = 11.28  # metres: the area of a cell of 2 × 2 pixels
RANDOM = {"DESIGN": "random"}


@dataclass
class Case:
    quarter: Quarter
    plots: dict
    parameters: dict = field(
        default_factory=dict
    )  # of `mapstock`, beside or in place of the image and the DEM
    design: dict = field(default_factory=dict)  # of `standtotals`, where the plots are a probability sample
    land: np.ndarray | float = 1.0  # each pixel's share that is not water


def anywhere(quarter):
    return np.ones(quarter.truth.shape, bool)


def spread(folder, seed, clusters=0):
    quarter = Quarter(folder, Forest(400, seed))
    places = plot_table(quarter.forest, 200, clusters).frame[["x", "y"]]
    cols, rows = quarter.forest.grid.to_cells(places.to_numpy()).astype(int).T
    return Case(quarter, {**places, VOLUME: quarter.truth[rows, cols]}, design={} if clusters else RANDOM)


def lake(folder, seed):
    quarter = Quarter(folder, Forest(SIZE, seed))
    water, image = quarter.lake()
    plots = quarter.draw(PLOTS, (water == 0) & (quarter.age > 0))
    return Case(quarter, plots, {"IMAGE": image}, RANDOM, 1 - water)


def felled_in_the_image(folder, seed):
    quarter = Quarter(folder, MatureForest(SIZE, seed, FELLED))
    return Case(quarter, quarter.draw(PLOTS))


def felled_in_the_scan(folder, seed):
    quarter = Quarter(folder, MatureForest(SCANNED_SIZE, seed, FELLED))
    forest, cell = quarter.forest, 2
    is_standing = coarsened(quarter.age > 0, cell) == 1
    is_standing[[0, -1]] = is_standing[:, [0, -1]] = False  # a circle there would reach beyond the scan
    rows, cols = np.random.default_rng(seed).permutation(np.argwhere(is_standing))[:PLOTS].T
    x, y = forest.grid.to_world(cell * (np.c_[cols, rows] + 0.5)).T
    scan = write_scan(folder / "scan.las", forest, forest.grid.window, 1)
    quarter.is_observed = anywhere(quarter)  # the image's clouds do not count
    return Case(
        quarter,
        {"x": x, "y": y, VOLUME: coarsened(quarter.truth, cell)[rows, cols]},
        {"IMAGE": None, "POINT_CLOUDS": [scan], "RADIUS": PLOT_RADIUS, "RESOLUTION": cell * PIXEL},
    )


def stratified(folder, seed, is_weighted=False):
    quarter = Quarter(folder, Forest(SIZE, seed))
    is_forest = quarter.age > 0
    is_young = is_forest & (quarter.age <= np.quantile(quarter.age[is_forest], YOUNG_SHARE))
    plots = pd.concat(
        [
            pd.DataFrame(quarter.draw(count, stratum)).assign(
                weight=stratum.sum() * PIXEL**2 / 10_000 / count
            )
            for stratum, count in [(is_young, YOUNG_PLOTS), (~is_young, OTHER_PLOTS)]
        ],
        ignore_index=True,
    )
    if not is_weighted:
        return Case(quarter, plots.drop(columns="weight"))
    weights = {"WEIGHT_FIELD": "weight"}
    return Case(quarter, plots, weights, {"DESIGN": "weights", **weights})


def remeasured(folder, seed):
    """The image and the truth lie midway between the visits."""
    quarter = Quarter(folder, Forest(SIZE, seed))
    plots = pd.DataFrame(quarter.draw(PLOTS, anywhere(quarter)))
    visits = [plots.assign(**{VOLUME: plots[VOLUME] * (1 + side * GROWTH / 2)}) for side in (-1, 1)]
    plots = pd.concat(visits, ignore_index=True)
    plots[["x", "y"]] += np.random.default_rng(seed).normal(0, GPS_ERROR, (len(plots), 2))
    return Case(quarter, plots, design=RANDOM)


def distant(folder, seed):
    quarter = Quarter(folder, Forest(SIZE, seed))
    return Case(quarter, quarter.draw(PLOTS, np.arange(SIZE) < SIZE / 3))


CASES = {
    "spread": {"Spread out": spread},
    "clustered": {"In 20 clusters": partial(spread, clusters=20)},
    "lake": {"A lake on 15%, and no mask": lake},
    "clearcuts": {
        "Clear-cuts, in LiDAR": felled_in_the_scan,
        "Clear-cuts, in the image": felled_in_the_image,
    },
    "stratified": {
        "Stratified, without weights": stratified,
        "Stratified, with weights": partial(stratified, is_weighted=True),
    },
    "remeasured": {"Measured twice": remeasured},
    "distant": {"In the western third": distant},
}


def coarsened(pixels, factor):
    size = len(pixels) // factor
    return pixels.reshape(size, factor, size, factor).mean(axis=(1, 3))


def study(case):
    quarter = case.quarter
    sources = {"IMAGE": quarter.files["image"], "DEM": quarter.files["dem"], **case.parameters}
    made = run("mapstock", **quarter.plots("plots", case.plots), **sources, UNCERTAINTY=True, REPORT=None)
    design = {"PLOTS": made["VALIDATED"], **case.design} if case.design else {}
    estate = make_layer([quarter.outline], n=[1])
    totals = run("standtotals", INPUT=made["OUTPUT"], STANDS=estate, **design, REPORT=None)
    estimate, lower, upper, *_ = read_bands(made["OUTPUT"]).values()
    pixels, factor = quarter.truth * case.land, len(quarter.truth) // len(estimate)
    truth, is_mapped = coarsened(pixels, factor), np.isfinite(estimate)
    is_forest = coarsened((quarter.age > 0) & (case.land == 1) & quarter.is_observed, factor) == 1
    return {
        **{name: np.float64(totals.get(name)) / total_of(pixels) - 1 for name in ("TOTAL", "ESTIMATE")},
        "stated_square": made["RMSE"] ** 2,
        "true_square": np.mean((estimate - truth)[is_mapped] ** 2),
        "coverage": np.mean(((lower <= truth) & (truth <= upper))[is_mapped]),
        "blank": np.mean(~is_mapped[is_forest]),
    }


def percent(share, sign=""):
    return "none" if np.isnan(share) else f"{share:{sign}.1%}"


def report(title, results, seeds):
    """Both RMSEs are root mean squares over the seeds. Runs that stop, or give no total, are counted."""
    frame = pd.DataFrame(
        results, columns=["TOTAL", "ESTIMATE", "stated_square", "true_square", "coverage", "blank"]
    )
    means = frame.astype(float).mean()
    stated, true = means.stated_square**0.5, means.true_square**0.5
    errors = [percent(means[name], "+") for name in ("TOTAL", "ESTIMATE")]
    shares = [percent(stated / true - 1, "+"), percent(means.coverage), percent(means.blank)]
    row(title, *errors, stated, true, *shares, f"{frame.TOTAL.count()} of {seeds}")


def main(folder):
    seeds = int(os.environ.get("SEEDS", SEEDS))
    names = os.environ.get("CASES", ",".join(CASES)).replace(",", " ").split()
    if unknown := set(names) - set(CASES):
        raise SystemExit(f"CASES names {', '.join(sorted(unknown))}, but the cases are: {', '.join(CASES)}.")
    header(
        "Plots",
        "Error of the map's total",
        "Of the total corrected by the plots",
        "Stated RMSE",
        "True RMSE",
        "Difference",
        "90% intervals cover",
        "Observed forest left blank",
        "Runs with a total",
    )
    row("Target", "±3%", "±3%", "", "", "±15%", "86 to 94%", "", "")
    stops = []
    for title, make in (entry for name in names for entry in CASES[name].items()):
        results = []
        for seed in range(seeds):
            with TemporaryDirectory(dir=folder) as own:
                try:
                    results.append(study(make(Path(own), seed)))
                except QgsProcessingException as error:
                    stops.append(f"{title}, seed {seed}, stopped: {error}")
        report(title, results, seeds)
    print("", *stops, sep="\n")
