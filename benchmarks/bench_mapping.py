"""The default model's map, file to file, against scikit-learn's reference forest with its pixels in memory."""

from functools import partial

import numpy as np
from measure import race, race_header, seconds, warm_seconds
from sklearn.ensemble import RandomForestRegressor
from support.processing import frame_of, run

from foreststock.common.inputs import RasterInput, Sources
from foreststock.engine.predictors.catalogue import Catalogue
from foreststock.engine.predictors.stack import PredictorStack
from foreststock.engine.predictors.storage import load_recipes
from foreststock.engine.runtime.job import job
from foreststock.engine.synthetic.files import write_forest
from foreststock.engine.synthetic.forest import Forest


@job()
def pixels_of(files, recipes):
    """Shaped (pixel, predictor), without the clouded ones."""
    catalogue = Catalogue(Sources(RasterInput(files["image"]), RasterInput(files["dem"])))
    stack, grid = PredictorStack.open(catalogue, recipes), catalogue.reference()
    stack.prepare(grid, grid.window)
    tiles = [
        stack.on_cells(grid, tile).reshape(len(stack.slots), -1).T for tile in grid.window.tiles(512, 512)
    ]
    return np.concatenate([tile[~np.isnan(tile).any(axis=1)] for tile in tiles])


def main(folder):
    files = write_forest(folder, Forest(2000, 0))
    sources = {"IMAGE": files["image"], "DEM": files["dem"]}
    table = run("extract", PLOTS=files["plots"], **sources)
    model = run("train", INPUT=table["OUTPUT"], RECIPES=table["RECIPES"], TARGET="volume_m3_ha", REPORT=None)
    recipes, plots = load_recipes(table["RECIPES"]), frame_of(table["OUTPUT"])
    peer = RandomForestRegressor(500, max_features=1 / 3, min_samples_leaf=5, n_jobs=-1, random_state=0)
    peer.fit(plots[recipes.names].to_numpy(float), plots.volume_m3_ha)
    theirs = seconds(partial(peer.predict, pixels_of(files, recipes)))
    race_header("scikit-learn")
    for label, uncertainty, target in [("The estimate", False, 20), ("With uncertainty", True, 15)]:
        ours = warm_seconds(partial(run, "predict", MODEL=model["MODEL"], **sources, UNCERTAINTY=uncertainty))
        race(f"{label}: 4 Mpx, {len(recipes.names)} predictors, {len(plots)} plots", theirs, ours, target)
