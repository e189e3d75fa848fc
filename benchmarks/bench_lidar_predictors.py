"""The default LiDAR predictors against lidaRtRee's 68 metrics, and against the 38 height metrics alone.

SEEDS sets the number of splits into folds, and PARTS which tables are made.
"""

import os

import laspy
import numpy as np
import pandas as pd
from measure import DATA, header, row
from osgeo import gdal
from scipy.spatial import cKDTree
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support.files import read_bands, table_of
from support.processing import frame_of, run

from foreststock.engine.lidar.names import CANOPY, HEIGHT, MAIN_HEIGHT
from foreststock.engine.synthetic.cloud import write_scan
from foreststock.engine.synthetic.files import plot_table
from foreststock.engine.synthetic.forest import Forest

SEEDS = range(int(os.environ.get("SEEDS", 10)))
SETS = {"Height metrics": HEIGHT, "Default": [*MAIN_HEIGHT, *CANOPY]}
ALPS, LAMBERT, RADIUS = DATA / "quatre-montagnes", "EPSG:2154", 15
TARGETS = ["G_m2_ha", "N_ha", "D_mean_cm"]
MIN_DIAMETER = 7.5  # cm, as in the Quatre Montagnes


def extracted(folder, plots, cloud, crs, radius, **settings):
    """The plots, which have x and y, with both sets of predictors."""
    places = {"PLOTS": table_of(folder / "places.csv", **plots), "X_FIELD": "x", "Y_FIELD": "y"}
    given = {"PLOTS_CRS": crs, "RADIUS": radius, "POINT_CLOUDS": [str(cloud)], "CLOUD_CRS": crs}
    table = frame_of(run("extract", **places, **given, **settings, ALL_HEIGHTS=True)["OUTPUT"])
    assert len(table) == len(plots)
    return table


def alpine_plots():
    """And the names of lidaRtRee's metrics."""
    plots = pd.read_csv(ALPS / "quatre_montagnes.csv").rename(columns={"X": "x", "Y": "y"})
    return plots, list(plots.loc[:, "zmax":])


def thinned(folder, pulses):
    """The Quatre Montagnes' clouds with whole pulses taken out at random. Their ground is thinned too."""
    folder, rng = folder / f"thinned_{pulses}", np.random.default_rng(0)
    folder.mkdir(exist_ok=True)
    for path in sorted((ALPS / "plot_las").glob("*.laz")):
        cloud = laspy.read(path)
        share = pulses * np.pi * RADIUS**2 / np.count_nonzero(cloud.return_number == 1)
        times, pulse = np.unique(cloud.gps_time, return_inverse=True)
        cloud.points = cloud.points[(rng.random(len(times)) < share)[pulse]]
        cloud.write(folder / f"{path.stem}.las")
    return folder


def trained(folder, table, target, predictors, **settings):
    path = table_of(folder / "plots.csv", **table)
    return run("train", INPUT=path, TARGET=target, PREDICTORS=predictors, **settings, REPORT=None)


def by_given_folds(folder, table, target, predictors, seed):
    """Whole clusters are dealt into five folds at random."""
    clusters, names = pd.factorize(table.cluster_id, sort=True)
    table = table.assign(fold=np.random.default_rng(seed).permutation(len(names))[clusters] % 5)
    return trained(folder, table, target, predictors, FOLD_FIELD="fold", SEED=seed)["RMSE"]


def by_cluster_field(folder, table, target, predictors, seed):
    """With coordinates, as in Map stock. The folds depend on the places and the seed alone."""
    places = {"X_FIELD": "x", "Y_FIELD": "y", "PLOTS_CRS": LAMBERT}
    return trained(folder, table, target, predictors, **places, CLUSTER_FIELD="cluster_id", SEED=seed)["RMSE"]


def alpine_errors(folder, table, predictors, validate):
    return np.array(
        [np.mean([validate(folder, table, name, predictors, seed) for seed in SEEDS]) for name in TARGETS]
    )


def compared(title, errors, reference):
    changes = errors / reference - 1
    cells = [f"{error:.4g} ({change:+.1%})" for error, change in zip(errors, changes)]
    row(title, *cells, f"{changes.mean():+.1%}")


def against_the_peer(folder):
    plots, theirs = alpine_plots()
    table = extracted(folder, plots, ALPS / "plot_las", LAMBERT, RADIUS)
    for title, validate in ("random folds of clusters", by_given_folds), ("CLUSTER_FIELD", by_cluster_field):
        header(f"Quatre Montagnes: RMSE by {title}", *TARGETS, "Mean change")
        reference = alpine_errors(folder, table, theirs, validate)
        compared("lidaRtRee's 68", reference, reference)
        for name, predictors in SETS.items():
            compared(name, alpine_errors(folder, table, predictors, validate), reference)
        row("Target", *["0% or less"] * len(TARGETS), "-5%")
        print()


def sparse_scans(folder):
    plots, _ = alpine_plots()
    header("Quatre Montagnes, thinned: RMSE", *TARGETS, "Mean change")
    means = {"As flown": extracted(folder, plots, ALPS / "plot_las", LAMBERT, RADIUS)[CANOPY].mean()}
    for pulses in (2, 1, 0.5):
        title = f"{pulses} pulses/m²"
        table = extracted(folder, plots, thinned(folder, pulses), LAMBERT, RADIUS)
        errors = {name: alpine_errors(folder, table, names, by_given_folds) for name, names in SETS.items()}
        for name in SETS:
            compared(f"{title}: {name}", errors[name], errors["Height metrics"])
        means[title] = table[CANOPY].mean()
    print()
    header("Change in the plots' mean", *CANOPY)
    for title in list(means)[1:]:
        row(title, *(f"{change:+.1%}" for change in means[title] / means["As flown"] - 1))
    print()


def montmorency(folder):
    """Nine plots are too few for Train, so they get a ridge regression."""
    plots = pd.read_csv(DATA / "montmorency/plots.csv")
    plots = plots[plots.plot_id.isin([int(path.stem) for path in (DATA / "montmorency/plot_las").iterdir()])]
    table = extracted(folder, plots, DATA / "montmorency/plot_las", "EPSG:2949", 11.28)
    ridge = make_pipeline(StandardScaler(), RidgeCV(np.geomspace(0.1, 100, 13)))
    for target in ("ba_ha", "sph_ha", "merch_vol_ha"):
        predicted = [
            cross_val_predict(ridge, table[names], table[target], cv=LeaveOneOut()) for names in SETS.values()
        ]
        yield (
            f"Montmorency, 9 plots left out in turn: {target}",
            [rmse(one, table[target]) for one in predicted],
        )


def chablais(folder):
    """Models of the Quatre Montagnes, on nine overlapping circles of a stem map 150 km away."""
    trees = pd.read_csv(DATA / "chablais3/tree_inventory_chablais3.csv").query(f"d >= {MIN_DIAMETER}")
    middle = (trees[["x", "y"]].min() + trees[["x", "y"]].max()) / 2
    hectares, circles = np.pi * RADIUS**2 / 1e4, []
    for x, y in middle.to_numpy() + 6 * (np.array(list(np.ndindex(3, 3))) - 1):
        diameters = trees.d[np.hypot(trees.x - x, trees.y - y) <= RADIUS]
        basal_area = np.sum(np.pi * (diameters / 200) ** 2)
        circles.append([x, y, basal_area / hectares, len(diameters) / hectares, diameters.mean()])
    circles = pd.DataFrame(circles, columns=["x", "y", *TARGETS])
    there = extracted(folder, circles, DATA / "chablais3", LAMBERT, RADIUS, CLASSES="4, 15")
    path = table_of(folder / "circles.csv", **there[[*HEIGHT, *CANOPY]])
    table = extracted(folder, alpine_plots()[0], ALPS / "plot_las", LAMBERT, RADIUS)
    for target in TARGETS:
        errors = []
        for names in SETS.values():
            model = trained(folder, table, target, names, CLUSTER_FIELD="cluster_id")["MODEL"]
            predicted = frame_of(run("predicttable", MODEL=model, INPUT=path, EXTRAPOLATE=True)["OUTPUT"])
            errors.append(rmse(predicted["predicted"], there[target]))
        yield f"Chablais, by the Quatre Montagnes' model: {target}", errors


def synthetic(folder):
    for pulses in (4, 1):
        errors = []
        for seed in SEEDS[:3]:
            forest = Forest(80, seed)
            scan = write_scan(folder / f"scan_{pulses}_{seed}.las", forest, forest.grid.window, pulses)
            table = extracted(folder, plot_table(forest, 100).frame, scan, "EPSG:32633", 11.28)
            errors.append([trained(folder, table, "volume_m3_ha", names)["RMSE"] for names in SETS.values()])
        yield f"Synthetic, 100 plots at {pulses} pulses/m²: volume", np.mean(errors, axis=0)


def rmse(predicted, observed):
    return np.sqrt(np.mean((predicted - observed) ** 2))


def other_forests(folder):
    header("RMSE", *SETS, "Change")
    for forest in (montmorency, chablais, synthetic):
        for title, (before, after) in forest(folder):
            row(title, before, after, f"{after / before - 1:+.1%}")


def footprints(folder):
    """Circles of 400 m² on the inner cells of a 20 m map; with the cloud around them, and clipped to them."""
    header("Circles against cells: difference of the means", *CANOPY)
    radius = 11.28
    for name, crs in ("montmorency/fm_norm.laz", "EPSG:2949"), ("lidr-las/Megaplot.laz", "EPSG:26917"):
        path = run("lidarmetrics", POINT_CLOUDS=[str(DATA / name)], CANOPY_METRICS=True)["OUTPUT"]
        bands, (west, size, _, north, *_) = read_bands(path), gdal.Open(path).GetGeoTransform()
        rows, cols = (along[2:-2, 2:-2].ravel() for along in np.indices(bands["cover"].shape))
        cells = np.array([bands[metric][rows, cols].mean() for metric in CANOPY])
        plots = pd.DataFrame({"x": west + size * (cols + 0.5), "y": north - size * (rows + 0.5)})
        clipped = []
        for number, apart in plots.groupby(rows % 2 * 2 + cols % 2):
            cloud = laspy.read(DATA / name)
            cloud.points = cloud.points[cKDTree(apart).query(cloud.xyz[:, :2])[0] <= radius]
            cloud.write(own := folder / f"clipped_{number}.las")
            clipped.append(extracted(folder, apart, own, crs, radius))
        tables = {"whole": extracted(folder, plots, DATA / name, crs, radius), "clipped": pd.concat(clipped)}
        for kind, table in tables.items():
            changes = table[CANOPY].mean() / cells - 1
            row(f"{name}, {len(plots)} circles, {kind}", *(f"{change:+.1%}" for change in changes))
    print()


PARTS = {"peer": against_the_peer, "sparse": sparse_scans, "footprints": footprints, "others": other_forests}


def main(folder):
    for name in os.environ.get("PARTS", " ".join(PARTS)).split():
        PARTS[name](folder)
