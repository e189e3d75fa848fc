"""The R² reported for a pure-noise target, 60 plots and 200 predictors: means of three seeds."""

import numpy as np
from measure import header, row
from support.files import table_of
from support.processing import run

from foreststock.common.choices import METHODS


def reported(folder, seed, **settings):
    random = np.random.default_rng(seed)
    columns = {f"n{index}": random.normal(size=60) for index in range(200)}
    path = table_of(folder / "noise.csv", **columns, volume=random.gamma(9, 20, 60))
    return run("train", INPUT=path, TARGET="volume", PREDICTORS=list(columns), REPORT=None, **settings)["R2"]


def main(folder):
    header("Method", "All predictors", "Screened at p < 0.05")
    for method in METHODS:
        means = [
            np.mean([reported(folder, seed, METHOD=method, MAX_P=limit) for seed in range(3)])
            for limit in (None, 0.05)
        ]
        row(method, *(f"{mean:.2f}" for mean in means))
