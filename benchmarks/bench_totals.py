"""How often the 95% interval of `standtotals` holds the true total, in 500 simple random samples of 100 plots."""

import numpy as np
from measure import header, row
from support.files import make_raster, point
from support.processing import make_layer, run

from foreststock.engine.synthetic.forest import SPECTRA, Forest

GROUND = 1 / 0.9996**2  # UTM shrinks areas on its central meridian


def main(folder):
    forest = Forest(200, 3)
    truth = forest.volume(forest.grid.window)
    # Clouds that no mask caught give a few large errors, which is the hard case.
    image = np.nan_to_num(forest.image(forest.grid.window), nan=0.2)
    raster = make_raster(folder / "image.tif", image, list(SPECTRA))
    total, hits, errors = truth.sum() / 100 * GROUND, [], []
    for seed in range(500):
        east, south = np.random.default_rng(seed).uniform(0, 2000, (2, 100))
        plots = make_layer(
            list(map(point, east, south)), volume_m3_ha=truth[south.astype(int) // 10, east.astype(int) // 10]
        )
        made = run(
            "mapstock",
            PLOTS=plots,
            TARGET="volume_m3_ha",
            RASTERS=[raster],
            METHOD="gaussian_process",
            MASK_RASTER=raster,
            OUTPUT=folder / "map.tif",
            VALIDATED=folder / "validated.gpkg",
            REPORT=None,
        )
        found = run(
            "standtotals", INPUT=made["OUTPUT"], PLOTS=made["VALIDATED"], DESIGN="random", REPORT=None
        )
        hits.append(found["LOWER"] <= total <= found["UPPER"])
        errors.append((found["LOWER"] + found["UPPER"]) / 2 / total - 1)
    header("Samples", "Covered", "Mean error")
    row(len(hits), f"{np.mean(hits):.1%}", f"{np.mean(errors):+.2%}")
