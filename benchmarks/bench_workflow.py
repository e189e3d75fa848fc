"""The Sentinel-2 study's workflow on 4 Mpx, against Orfeo ToolBox, GDAL, GRASS, scikit-learn and PyKrige in a chain."""

import shutil
import time
from functools import partial

import numpy as np
from measure import command, header, install, race, race_header, row, warm_seconds
from osgeo import gdal
from pykrige import OrdinaryKriging
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from support.files import first_band, make_raster, read_bands
from support.processing import frame_of, run

from foreststock.engine.synthetic.files import write_forest
from foreststock.engine.synthetic.forest import Forest

# A is blue, B green, C red, D red edge, G near infrared, I and J short-wave infrared.
FORMULAS = [
    "(G-C)/(G+C)",
    "clip(((G-C)/(G+C)-0.3)/0.55,0,1)",
    "2.5*(G-C)/(G+6*C-7.5*A+1)",
    "(G-D)/(G+D)",
    "(G-C)/(G+C+0.16)",
    "tanh(((G-C)/(G+C))**2)",
    ".3510*A+.3813*B+.3437*C+.7196*G+.2396*I+.1949*J",
    "-.3599*A-.3533*B-.4734*C+.6633*G+.0087*I-.2856*J",
    ".2578*A+.2305*B+.0883*C+.1071*G-.7611*I-.5308*J",
]


def planes(path):
    values = gdal.Open(str(path)).ReadAsArray()
    return list(values.reshape(-1, *values.shape[-2:]))


def peers_predictors(folder, image, dem, bounds, lap):
    bands = planes(image)
    stack = list(bands)
    for channel in range(1, 11):
        scaled = make_raster(
            folder / "band.tif", ((bands[channel - 1] - bands[channel - 1].min()) * 1e4).astype(np.uint16)
        )
        options = {"xrad": 1, "yrad": 1, "nbbin": 64, "max": int(np.ptp(bands[channel - 1]) * 1e4)}
        words = [word for name, value in options.items() for word in (f"-parameters.{name}", value)]
        command(
            "otbcli_HaralickTextureExtraction", "-in", scaled, "-out", folder / "t.tif", *words, system=True
        )
        stack += planes(folder / "t.tif")
    lap("Textures")
    letters = [f"-{name}={image}" for name in "ABCDGIJ"] + [
        f"--{name}_band={ord(name) - 64}" for name in "ABCDGIJ"
    ]
    calculator = shutil.which("gdal_calc") or shutil.which("gdal_calc.py")
    command(
        calculator,
        *letters,
        *(f"--calc={one}" for one in FORMULAS),
        "--outfile",
        folder / "i.tif",
        "--overwrite",
    )
    pixels = np.reshape(bands, (10, -1)).T
    stack += [
        *planes(folder / "i.tif"),
        *PCA(0.9).fit(pixels[::40]).transform(pixels).T.reshape(-1, *bands[0].shape),
    ]
    command("grass", "-e", "-c", dem, folder / "grass", system=True)
    grass = partial(command, "grass", folder / "grass/PERMANENT", "--exec", system=True)
    grass("r.in.gdal", f"input={dem}", "output=dem")
    grass("r.watershed", "elevation=dem", "tci=wetness")
    grass("r.out.gdal", "-f", "type=Float32", "input=wetness", f"output={folder / 'wetness.tif'}")
    for kind in ("wetness", "slope", "aspect"):
        if kind != "wetness":
            command("gdaldem", kind, "-compute_edges", dem, folder / f"{kind}.tif")
        method = "near" if kind == "aspect" else "bilinear"
        command(
            "gdalwarp",
            "-te",
            *bounds,
            "-tr",
            10,
            10,
            "-r",
            method,
            folder / f"{kind}.tif",
            folder / f"{kind}10.tif",
        )
        stack += planes(folder / f"{kind}10.tif")
    aspect = np.radians(stack.pop())
    lap("Indices, components and terrain")
    return np.nan_to_num(
        np.stack([*stack, np.cos(aspect), np.sin(aspect), (1 - np.cos(aspect - np.pi / 6)) / 2], axis=-1)
    )


def main(folder):
    install("otb-bin", "grass-core")
    forest, laps = Forest(2000), {}
    files = write_forest(folder, forest, plots=205)
    bands = read_bands(files["image"])
    image = make_raster(
        folder / "clear.tif", np.nan_to_num(list(bands.values()), nan=0.2), list(bands), origin=(5e5, 52e5)
    )
    plots, start = frame_of(files["plots"]), time.perf_counter()

    def lap(name):
        laps[name] = time.perf_counter() - start - sum(laps.values())

    stack = peers_predictors(folder, image, files["dem"], forest.grid.bounds, lap)
    cols, rows = forest.grid.to_cells(plots[["x", "y"]].to_numpy()).astype(int).T
    learner = RandomForestRegressor(500, min_samples_leaf=20, max_features=1 / 3, oob_score=True, n_jobs=-1)
    learner.fit(stack[rows, cols], plots.volume_m3_ha)
    volume = learner.predict(stack.reshape(-1, stack.shape[-1])).reshape(stack.shape[:2])
    lap("Random forest")
    kriging = OrdinaryKriging(plots.x, plots.y, plots.volume_m3_ha - learner.oob_prediction_, "spherical")
    centres = (np.arange(2000) + 0.5) * 10
    volume += np.concatenate(
        [kriging.execute("grid", 5e5 + centres, y)[0] for y in np.split(52e5 - centres, 100)]
    )
    make_raster(folder / "theirs.tif", volume, options=["COMPRESS=DEFLATE", "ZLEVEL=1", "PREDICTOR=3"])
    lap("Kriging and writing")
    given = {
        "PLOTS": files["plots"],
        "TARGET": "volume_m3_ha",
        "IMAGE": image,
        "DEM": files["dem"],
        "SENSOR": "sentinel2",
    }
    given.update(
        LEVEL="surface", PREDICTOR_SET="paper_004", METHOD="random_forest", MIN_LEAF=20, VALIDATION="holdout"
    )
    job = partial(run, "mapstock", **given, KRIGING="yes", VARIOGRAM="spherical", OUTPUT=folder / "ours.tif")
    race_header("The chain")
    race(f"{stack.shape[-1]} predictors, 205 plots", sum(laps.values()), warm_seconds(job), 20)
    print()
    header("The chain's step", "Time (s)")
    for name, took in laps.items():
        row(name, took)
    errors = [
        np.sqrt(np.nanmean((first_band(folder / name) - first_band(files["truth"])) ** 2))
        for name in ("theirs.tif", "ours.tif")
    ]
    print("\nTrue RMSE of the chain's map and of ours: {:.1f} and {:.1f} m³/ha".format(*errors))
