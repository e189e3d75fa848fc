"""How often the 95% intervals of stands hold the truth, and the stated error over the true one, by stand size."""

# Each forest goes through the jobs `mapstock` and `standtotals`, with no DESIGN, and by default a linear model.
# In the environment, SEEDS=5 runs fewer forests, and CASES=all or CASES=grid,census runs other cases.

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from measure import DATA, header, row
from support.stand_trials import HECTARES, Trial, census, held_back_band, scores, stand_table

SEEDS = 30
# Fitting variograms takes most of a run's time, so only the main cases leave KRIGING at its default.
Quick = partial(Trial, kriging="no")
CASES = {
    "main": {
        "No correlation": Trial().make,
        "Half correlated, over 100 m": Trial(share=0.5).make,
    },
    "census": {"Zürichberg's trees, 100 plots": partial(census, DATA, plots=100, kriging="no")},
    "ranges": {
        "Half, over 30 m": Quick(share=0.5, length=30).make,
        "A fifth, over 150 m": Quick(share=0.2, length=150).make,
        "70%, smoothly over 500 m, kriged": Trial(share=0.7, length=500, is_smooth=True).make,
    },
    "counts": {
        f"{plots} plots, {share:.0%} correlated": Quick(plots=plots, share=share).make
        for plots in (40, 400)
        for share in (0, 0.5)
    },
    "layouts": {
        f"{title}, {share:.0%} correlated": Quick(layout=layout, share=share).make
        for layout, title in [("grid", "On a grid"), ("clusters", "In clusters")]
        for share in (0, 0.5)
    },
    "borders": {
        f"Real borders, {share:.0%} shared by a stand": Quick(has_borders=True, stand_share=share).make
        for share in (0, 0.35)
    },
    "predictors": {
        "Noisy predictors": Quick(noise=0.8).make,
        "Plots of 3 × 3 cells": Quick(pixel=10, plot_cells=3, side=2400, share=0.1).make,
        "Random forest, half correlated": Quick(method="random_forest", share=0.5).make,
    },
    "lidar": {
        f"Romeo Malette's {band} from {' and '.join(others)}": partial(
            held_back_band, DATA, band=band, predictors=others, kriging="no"
        )
        for band, others in [("avg", ["p95", "cov"]), ("p70", ["cov", "d2"])]
    },
}


def main(folder):
    wanted = os.environ.get("CASES", "main,census")
    header("Residuals and plots", *(f"{hectares:g} ha" for hectares in HECTARES))
    row("Target", *["92 to 98%, 0.75 to 1.25"] * len(HECTARES))
    for name in CASES if wanted == "all" else wanted.split(","):
        for title, make in CASES[name].items():
            tables = []
            for seed in range(int(os.environ.get("SEEDS", SEEDS))):
                with TemporaryDirectory(dir=folder) as own:
                    tables.append(stand_table(*make(Path(own), seed)))
            found = scores(pd.concat(tables))
            cells = {size: f"{coverage:.1%}, {ratio:.2f}" for size, coverage, ratio in found.itertuples()}
            row(title, *(cells.get(size, "") for size in HECTARES))
