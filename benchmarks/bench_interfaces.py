"""Every algorithm through each interface, in seconds. ALGORITHMS="a b" times only those."""

import os
from functools import partial

import numpy as np
from bench_fetching import cloudy_scenes
from measure import DATA, header, row, seconds
from osgeo import gdal
from profiles import link_checkout
from qgis.core import (
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
)
from support.files import make_raster, read_bands
from support.interfaces import in_desktop, in_qgis_process
from support.processing import run
from support.stac_server import StacServer

from foreststock.common.inputs import TableInput, TableOutput
from foreststock.engine.raster.grid import Window
from foreststock.engine.synthetic.cloud import write_scan
from foreststock.engine.synthetic.files import plot_table, write_forest
from foreststock.engine.synthetic.forest import Forest
from foreststock.engine.synthetic.logger import logger_table
from foreststock.engine.synthetic.single_trees import tree_table
from foreststock.engine.tables.reading import read_table
from foreststock.engine.tables.writing import write_table
from foreststock.processing_provider.client import stop_workers

# Pixels along a side, plots, pixels along the scan's side, and days of sensors.
SIZES = {"small": (100, 30, 8, 20), "usual": (1000, 200, 50, 120), "large": (3163, 2000, 158, 1200)}


def jobs_in(folder, side, plots, scanned, days):
    folder.mkdir()
    forest = Forest(side)
    files = write_forest(folder, forest, plots)
    for table in tree_table(forest, plot_table(forest, plots)), logger_table(days):
        write_table(table, TableOutput(str(folder / f"{table.name}.csv"), "CSV"))
    sources = {"IMAGE": files["image"], "DEM": files["dem"]}
    placed, target = {"PLOTS": files["plots"], **sources}, {"TARGET": "volume_m3_ha"}
    made = run("extract", **placed, OUTPUT=str(folder / "plots.gpkg"), RECIPES=str(folder / "recipes.json"))
    table = {"INPUT": made["OUTPUT"], "RECIPES": made["RECIPES"], **target}
    model = {"MODEL": run("train", **table, MODEL=str(folder / "m.fsmodel"))["MODEL"]}
    image, sensors = {"INPUT": files["image"]}, {"INPUT": str(folder / "synthetic_sensors.csv")}
    cloud = {
        "POINT_CLOUDS": [write_scan(folder / "scan.laz", forest, Window(0, 0, scanned, scanned), 4, False)]
    }
    change = two_dates(folder, placed | target) | {"STANDS": files["stands"]}
    trees = {"INPUT": str(folder / "synthetic_trees.csv"), "PLOT_FIELD": "plot_id", "DBH_FIELD": "dbh_cm"}
    return {
        "mapstock": {**placed, **target},
        "extract": placed,
        **dict.fromkeys(["screen", "train", "compare"], table),
        "predict": {**model, **sources},
        **{name: {**model, "INPUT": made["OUTPUT"]} for name in ("predicttable", "explain")},
        "krige": {"INPUT": files["plots"], "FIELD": "volume_m3_ha", "TEMPLATE": files["truth"]},
        "standtotals": {"INPUT": files["truth"], "STANDS": files["stands"]},
        "stockchange": change,
        "fetchimagery": {
            "PLOTS": files["plots"],
            "START": "2024",
            "CATALOGUE": StacServer(cloudy_scenes(folder / "cogs", files, 5)).__enter__().address,
        },
        "prepareimagery": {"INPUT": str(next((DATA / "landsat8-c2l2").glob("*MTL.txt")))},
        **dict.fromkeys(["spectralindices", "principalcomponents"], image),
        "tasseledcap": {**image, "SENSOR": "sentinel2", "LEVEL": "surface"},
        "texture": {"INPUT": files["truth"]},
        "terrain": {"INPUT": files["dem"]},
        "stack": {"RASTERS": [files["image"], files["dem"]]},
        **dict.fromkeys(["lidarground", "lidarsurfaces", "lidarmetrics", "lidartrees"], cloud),
        "allometry": {
            **trees,
            "HEIGHT_FIELD": "height_m",
            "PLOT_AREA": 400,
            "VOLUME_EQUATION": 4,
        },
        "planplots": {**sources, "COUNT": plots},
        "biomasscarbon": {"INPUT": files["truth"]},
        "fillgaps": sensors,
        "dendrometer": sensors,
        "growth": {**sensors, "TARGET": "stem_mm"},
        "sensorstudy": {**sensors, "TARGET": "stem_mm", "ABLATIONS": False, "RIVALS": False},
    }


def two_dates(folder, given):
    """The maps and validated plots of `stockchange`, for a forest that has grown by about a tenth."""
    plots, made = read_table(TableInput(given["PLOTS"])), {}
    grown = plots.numbers(given["TARGET"]) * np.random.default_rng(0).normal(1.1, 0.05, len(plots))
    write_table(plots.with_numbers(given["TARGET"], grown), TableOutput(str(folder / "later.gpkg")))
    for when, path in [("BEFORE", given["PLOTS"]), ("AFTER", str(folder / "later.gpkg"))]:
        outputs = {
            "OUTPUT": str(folder / f"{when}.tif"),
            "VALIDATED": str(folder / f"{when}.gpkg"),
            "REPORT": None,
        }
        result = run("mapstock", **given | {"PLOTS": path}, METHOD="linear", **outputs)
        made |= {when: result["OUTPUT"], f"PLOTS_{when}": result["VALIDATED"]}
    return made


def with_outputs(name, parameters):
    algorithm = QgsApplication.processingRegistry().algorithmById(f"foreststock:{name}")
    usual = [one.name() for one in algorithm.destinationParameterDefinitions() if one.createByDefault()]
    return {**dict.fromkeys(usual, "TEMPORARY_OUTPUT"), **parameters}


def in_modeler(name, parameters):
    import processing

    chain, child = QgsProcessingModelAlgorithm(name), QgsProcessingModelChildAlgorithm(f"foreststock:{name}")
    for key, value in parameters.items():
        child.addParameterSources(key, [QgsProcessingModelChildParameterSource.fromStaticValue(value)])
    chain.addChildAlgorithm(child)
    processing.run(chain, {})


def main(folder):
    home = folder / "home"
    link_checkout(home)
    jobs = {size: jobs_in(folder / size, *amounts) for size, amounts in SIZES.items()}
    if only := os.environ.get("ALGORITHMS"):
        jobs["small"] = {name: jobs["small"][name] for name in only.split()}
    dialogs = in_desktop(home, "dialog_session", list(jobs["small"].items()))
    header("Algorithm", "First ever", "Cold", "Warm", "Modeler", "Dialog", "`qgis_process`", "Usual", "Large")
    usual_cache = os.environ["NUMBA_CACHE_DIR"]
    for (name, small), dialog in zip(jobs["small"].items(), dialogs):
        assert dialog["ok"], dialog["log"]
        times = []
        for cache in (str(folder / f"cache_{name}"), usual_cache):
            os.environ["NUMBA_CACHE_DIR"] = cache
            stop_workers()
            times.append(seconds(partial(run, name, **small)))
        times += [
            seconds(partial(run, name, **small)),
            seconds(partial(in_modeler, name, small)),
            dialog["seconds"],
        ]
        times.append(seconds(partial(in_qgis_process, home, name, with_outputs(name, small))))
        times += [seconds(partial(run, name, **jobs[size][name])) for size in ("usual", "large")]
        row(name, *(f"{time:.2f}" for time in times))
    print()
    header("`predict` on the large image, saved as", "Time (s)")
    job = jobs["large"]["predict"]
    bands = read_bands(job["IMAGE"])
    counts = [(band * 10_000).clip(0).astype("uint16") for band in np.nan_to_num(list(bands.values()))]
    source = make_raster(folder / "counts.tif", counts, list(bands), origin=(5e5, 52e5), nodata=0)
    forms = {
        "tiled.tif": ["TILED=YES"],
        "striped.tif": [],
        "striped_deflate.tif": ["COMPRESS=DEFLATE"],
        "tiled_deflate.tif": ["COMPRESS=DEFLATE", "TILED=YES"],
        "virtual.vrt": [],
        "lossless.jp2": ["REVERSIBLE=YES", "QUALITY=100"],
    }
    for file, options in forms.items():
        driver = {"format": "JP2OpenJPEG"} if file.endswith("jp2") else {}
        gdal.Translate(str(folder / file), source, creationOptions=options, **driver)
        row(file, seconds(partial(run, "predict", **{**job, "IMAGE": folder / file}, SCALE=0.0001)))
