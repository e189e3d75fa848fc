"""Reported errors against true ones: `mapstock`'s defaults on 30 synthetic forests with 200 plots each."""

import numpy as np
from measure import header, row
from support.files import read_bands
from support.processing import run

from foreststock.common.inputs import TableOutput
from foreststock.engine.synthetic.files import plot_table, write_forest
from foreststock.engine.synthetic.forest import Forest
from foreststock.engine.tables.writing import write_table


def study(folder, files, forest, clusters):
    """Plots measure their pixel without error, so that the true map is what validation speaks of."""
    truth = forest.volume(forest.grid.window)
    plots = plot_table(forest, 200, clusters)
    cols, rows = forest.grid.to_cells(plots.frame[["x", "y"]].to_numpy()).astype(int).T
    plots.frame["volume_m3_ha"] = truth[rows, cols]
    write_table(plots, TableOutput(str(folder / "plots.gpkg")))
    result = run(
        "mapstock",
        PLOTS=folder / "plots.gpkg",
        TARGET="volume_m3_ha",
        IMAGE=files["image"],
        DEM=files["dem"],
        UNCERTAINTY=True,
        REPORT=None,
    )
    estimate, lower, upper, applicable = read_bands(result["OUTPUT"]).values()
    cells = applicable == 1 if clusters else np.isfinite(estimate)
    true_rmse = np.sqrt(np.mean((estimate - truth)[cells] ** 2))
    return result["RMSE"], true_rmse, np.mean(((lower <= truth) & (truth <= upper))[cells])


def main(folder):
    results = {0: [], 20: []}
    for seed in range(30):
        forest = Forest(400, seed)
        files = write_forest(folder, forest)
        for clusters, rows in results.items():
            rows.append(study(folder, files, forest, clusters))
    header("Plots", "Reported RMSE", "True RMSE", "Difference", "90% intervals cover")
    for clusters, rows in results.items():
        reported, true, coverage = np.mean(rows, axis=0)
        name = f"In {clusters} clusters; inside the area of applicability" if clusters else "Spread out"
        row(name, reported, true, f"{reported / true - 1:+.1%}", f"{coverage:.1%}")
