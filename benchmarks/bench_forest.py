"""`predict`, file to file, against scikit-learn's `predict` on all cores with its pixels already in memory."""

import numpy as np
from measure import race, race_header, seconds, warm_seconds
from sklearn.ensemble import RandomForestRegressor
from support.files import first_band, make_raster
from support.processing import run

from foreststock.engine.inventory.quantity import Quantity
from foreststock.engine.learners.kernels.trees import Trees
from foreststock.engine.modelling.file import save_model
from foreststock.engine.modelling.model import Attribute, Member, Model
from foreststock.engine.predictors.recipe import Predictor, Recipes
from foreststock.engine.runtime import staging
from foreststock.engine.synthetic.forest import Forest


def scene(size):
    """Twenty bands that vary smoothly, as imagery does, which helps the peer's branch prediction."""
    forests = Forest(size, 1), Forest(size, 2)
    window = forests[0].grid.window
    bands = np.nan_to_num(np.concatenate([forest.image(window) for forest in forests]), nan=0.5)
    return bands, sum(forest.volume(window) for forest in forests).ravel()


def race_learner(folder, label, bands, peer, method, regressor, target):
    """Maps the same fitted model both ways, and checks that the maps agree."""
    names = [f"b{index}" for index in range(len(bands))]
    raster = make_raster(folder / "bands.tif", bands, names)
    recipes = Recipes([Predictor(name, "", "band") for name in names], None)
    with staging.transaction():
        save_model(
            Model(recipes, {}, method, [Attribute(Quantity("y", "other"), [Member(method, 1.0, regressor)])]),
            str(folder / "m.fsmodel"),
        )
    pixels, expected = np.ascontiguousarray(bands.reshape(len(bands), -1).T), []
    theirs = seconds(lambda: expected.append(peer.predict(pixels)))
    ours = warm_seconds(
        lambda: run("predict", MODEL=folder / "m.fsmodel", RASTERS=[raster], OUTPUT=folder / "map.tif")
    )
    np.testing.assert_allclose(first_band(folder / "map.tif").ravel(), expected[0], rtol=1e-4, atol=0.05)
    race(f"{label}, {len(pixels) / 1e6:.1f} Mpx", theirs, ours, target)


def main(folder):
    bands, volume = scene(1500)
    race_header("scikit-learn")
    for plots, depth, leaf in [(400, 8, 1), (5000, 8, 1), (5000, None, 5)]:
        chosen = np.random.default_rng(0).choice(len(volume), plots)
        peer = RandomForestRegressor(
            500, max_depth=depth, min_samples_leaf=leaf, max_features=1 / 3, n_jobs=-1, random_state=0
        )
        peer.fit(bands.reshape(len(bands), -1)[:, chosen].T, volume[chosen])
        label = f"500 trees, {f'depth {depth}' if depth else 'full depth'}, {plots:,} plots"
        race_learner(
            folder, label, bands, peer, "random_forest", Trees.from_sklearn(peer.estimators_, 1 / 500), 5
        )
