"""`train` with `auto`, its validation and its report; and its map against scikit-learn's reference forest."""

from functools import partial

import numpy as np
from measure import header, row, seconds, warm_seconds
from sklearn.ensemble import RandomForestRegressor
from support.files import NORTH, WEST, make_raster, table_of
from support.processing import run

from foreststock.engine.synthetic.forest import Forest

SIDE = 700


def scene(bands):
    forests = [Forest(SIDE, seed) for seed in range(10)]
    window = forests[0].grid.window
    images = np.nan_to_num(np.concatenate([forest.image(window) for forest in forests])[:bands], nan=0.2)
    return images, sum(forest.volume(window) / (rank + 1) for rank, forest in enumerate(forests[:8]))


def plots_of(folder, bands, volume, count):
    rows, cols = np.divmod(np.random.default_rng(0).choice(SIDE**2, count, replace=False), SIDE)
    columns = {f"b{index}": band[rows, cols] for index, band in enumerate(bands)}
    path = table_of(
        folder / "plots.csv", **columns, volume=volume[rows, cols], x=WEST + cols * 10, y=NORTH - rows * 10
    )
    placed = {"X_FIELD": "x", "Y_FIELD": "y", "PLOTS_CRS": "EPSG:32633"}
    return {"INPUT": path, "TARGET": "volume", "PREDICTORS": list(columns), **placed}, (rows, cols)


def main(folder):
    header(
        "Plots × predictors",
        "Training (s)",
        "Target (s)",
        "Map of 0.5 Mpx (s)",
        "scikit-learn's forest (s)",
    )
    model = folder / "auto.fsmodel"
    for count, width, target in [(500, 100, 30), (7306, 81, 300)]:
        bands, volume = scene(width)
        parameters, (rows, cols) = plots_of(folder, bands, volume, count)
        training = seconds(partial(run, "train", **parameters, MODEL=model))
        raster = make_raster(folder / "bands.tif", bands, parameters["PREDICTORS"])
        mapping = warm_seconds(partial(run, "predict", MODEL=model, RASTERS=[raster]))
        peer = RandomForestRegressor(500, max_features=1 / 3, min_samples_leaf=5, n_jobs=-1)
        peer.fit(bands[:, rows, cols].T, volume[rows, cols])
        pixels = np.ascontiguousarray(bands.reshape(width, -1).T)
        row(f"{count:,} × {width}", training, target, mapping, seconds(partial(peer.predict, pixels)))
