"""Seven attributes against one, in time and accuracy; and training on two cores against one."""

import os
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from bench_training import plots_of, scene
from measure import DATA, header, row, warm_seconds
from qgis.core import QgsVectorLayer
from support.files import table_of
from support.processing import frame_of, run

from foreststock.engine.modelling.file import load_model
from foreststock.engine.synthetic.files import write_forest
from foreststock.engine.synthetic.forest import Forest
from foreststock.processing_provider.client import stop_workers

SEVEN = ["volume_m3_ha", "agb_t_ha", "basal_area_m2_ha", "stems_ha", "qmd_cm", "height_m", "pine_m3_ha"]


def seven_attributes(folder, side):
    """A synthetic forest's sources, and its plots with attributes that follow their volume loosely."""
    folder.mkdir()
    files = write_forest(folder, Forest(side, 0))
    layer = QgsVectorLayer(files["plots"])
    x, y = np.transpose([list(plot.geometry().centroid().asPoint()) for plot in layer.getFeatures()])
    volume = frame_of(files["plots"]).volume_m3_ha.to_numpy(float)
    noise = np.random.default_rng(0).lognormal(0, 0.1, (4, len(volume)))
    height = np.where(volume > 0, 1.2 * volume**0.5 * noise[0], np.nan)
    height[:3] = np.nan  # some plots always lack one
    basal_area, diameter = 1.7 * volume**0.5 * noise[1], (5 + 1.3 * volume**0.5) * noise[2]
    stems = basal_area / (np.pi * (diameter / 200) ** 2)
    pine = volume * np.random.default_rng(1).beta(1, 2, len(volume))
    values = [volume, 0.55 * volume * noise[3], basal_area, stems, diameter, height, pine]
    plots = table_of(folder / "seven.csv", x=x, y=y, **dict(zip(SEVEN, values)))
    return {
        "PLOTS": plots,
        "X_FIELD": "x",
        "Y_FIELD": "y",
        "PLOTS_CRS": layer.crs(),
        "IMAGE": files["image"],
        "DEM": files["dem"],
    }


def time_of_seven(folder):
    header("Work", "One (s)", "Seven (s)", "Ratio", "Target")
    small, large = seven_attributes(folder / "small", 500), seven_attributes(folder / "large", 2000)
    table = run("extract", **large)
    training = {"INPUT": table["OUTPUT"], "RECIPES": table["RECIPES"]}
    jobs = {
        "train": ("train", training),
        "train, without a report": ("train", {**training, "REPORT": None}),
        "mapstock, 0.25 Mpx": ("mapstock", small),
        "mapstock, 4 Mpx": ("mapstock", large),
        "mapstock, 4 Mpx with uncertainty": ("mapstock", {**large, "UNCERTAINTY": True}),
    }
    for label, (name, parameters) in jobs.items():
        one, seven = (
            warm_seconds(partial(run, name, **parameters, TARGET=target)) for target in (SEVEN[0], SEVEN)
        )
        row(label, one, seven, f"{seven / one:.1f}×", "at most 3×")
    sources = {name: large[name] for name in ("IMAGE", "DEM")}
    models = [run("train", **training, TARGET=target, REPORT=None)["MODEL"] for target in (SEVEN[0], SEVEN)]
    one, seven = (warm_seconds(partial(run, "predict", MODEL=model, **sources)) for model in models)
    row("predict, 4 Mpx", one, seven, f"{seven / one:.1f}×", "at most 3×")
    return training


def time_on_cores(folder, training):
    header("Training", "One core (s)", "Two cores (s)", "Ratio", "Target")
    cores = sorted(os.sched_getaffinity(0))
    jobs = {"200 plots": {**training, "TARGET": SEVEN[0]}, "600 plots": plots_of(folder, *scene(35), 600)[0]}
    for (label, parameters), method in product(jobs.items(), ("auto", "random_forest")):
        times = []
        for count in (1, 2):
            stop_workers()
            os.sched_setaffinity(0, cores[:count])  # a new worker inherits this
            times.append(warm_seconds(partial(run, "train", **parameters, METHOD=method, REPORT=None)))
        row(f"{method}, {label}", *times, f"{times[0] / times[1]:.2f}×", "1.8×")
    os.sched_setaffinity(0, cores)
    stop_workers()


def accuracy(folder):
    header("Plots", "Attribute", "RMSE alone", "Together", "Change")
    sets = [
        ("romeo-malette/plots.csv", "V_ha AGB_ha ba_ha dens qmdbh lor top_height", 9),
        ("juupajoki/Orivesi_field_RS_data.csv", "volume pinevol sprucevol decidvol", 7),
    ]
    for path, names, first_predictor in sets:
        table, names, errors = pd.read_csv(DATA / path), names.split(), []
        for seed in range(3):
            parameters = {
                "INPUT": str(DATA / path),
                "PREDICTORS": list(table.columns[first_predictor:]),
                "SEED": seed,
            }
            train = partial(
                run, "train", **parameters, REPORT=None, KEEP_OUTLIERS=True, MODEL=folder / "m.fsmodel"
            )
            alone = [train(TARGET=name)["RMSE"] for name in names]
            errors.append(
                [
                    alone,
                    [one.validation["rmse"] for one in load_model(train(TARGET=names)["MODEL"]).attributes],
                ]
            )
        for name, alone, together in zip(names, *np.mean(errors, axis=0)):
            row(path.partition("/")[0], name, alone, together, f"{together / alone - 1:+.1%}")


def main(folder):
    time_on_cores(folder, time_of_seven(folder))
    accuracy(folder)
