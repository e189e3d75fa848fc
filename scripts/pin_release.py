"""Stores what a release writes and offers, for tests/plugin/released: python scripts/pin_release.py.

Run it once for each release, with that release importable as `foreststock`.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from headless import start_qgis
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingContext,
    QgsProject,
    QgsRasterLayer,
    QgsSettings,
    QgsVectorLayer,
)

from foreststock.common import ROOT
from foreststock.common.choices import METHODS
from foreststock.common.packages import plugin_version

TESTS = Path(__file__).resolve().parents[1] / "tests"
sys.path.append(str(TESTS))
from support import released  # noqa: E402
from support.processing import run  # noqa: E402

KEPT_OUTPUTS = [
    "mapstock_OUTPUT.tif",
    "mapstock_VALIDATED.gpkg",
    "extract_OUTPUT.gpkg",
    "extract_RECIPES.json",
]


def pin_models(folder: Path) -> dict[str, dict]:
    folder.mkdir()
    stock, found = {**released.PLOTS, **released.QUICK, "TARGET": "volume_m3_ha"}, {}
    for name, (sources, settings) in released.trainings(METHODS).items():
        model = folder / f"{name}.fsmodel"
        run("mapstock", **{**stock, **sources, **settings}, MODEL=model)
        found[name] = {"sources": sources, "bands": released.predictions(model, sources)}
    columns = {"INPUT": "extract_OUTPUT.gpkg", "PREDICTORS": "red, nir", "METHOD": "linear"}
    model = run("train", **stock, **columns, MODEL=folder / "columns.fsmodel")["MODEL"]
    sources = {"RASTERS": ["image.tif"]}
    return {**found, "columns": {"sources": sources, "bands": released.predictions(model, sources)}}


def pin_dock(folder: Path) -> dict:
    """Fills in every field through its widget, and saves the project."""
    from foreststock.ui.fields import FIELDS

    project = QgsProject.instance()

    def layer(file: str) -> str:
        kind = QgsRasterLayer if file.endswith(".tif") else QgsVectorLayer
        return project.addMapLayer(kind(str(Path(file).resolve()), Path(file).stem)).id()

    stands = layer("stands.gpkg")
    layers = {"PLOTS": "plots.gpkg", "IMAGE": "image.tif", "DEM": "dem.tif", "MASK_RASTER": "cover.tif"}
    layers |= {"TREE_INPUT": "trees.csv", "SENSOR_INPUT": "logger.csv"}
    values = {name: layer(file) for name, file in layers.items()}
    values |= {"STANDS": stands, "MASK_POLYGONS": stands, "RASTERS": ["radar.tif"], **released.CLOUD}
    values |= {"TARGET": "volume_m3_ha", "RADIUS": 11.28, "MASK_CLASSES": "1", "GROUP_FIELD": "species"}
    values |= {
        "PLOTS_CRS": QgsCoordinateReferenceSystem("EPSG:32633"),
        "ENCODING": "utf-8",
        "FOLDER": "results",
    }
    values |= {f"TREE_{name}": value for name, value in released.TREES.items()}
    values |= {"TREE_SPECIES_FIELD": ["species"], "TREE_PLOTS_FIELD": "plot_id", "TREE_EMPTY_PLOTS": True}
    values |= {"MAX_MUTUAL_R": 0.95, "RESOLUTION": 20, "UNCERTAINTY": True, "TREE_METRICS": True}
    values |= {"SENSOR_TIME_FIELD": ["time"], "SENSOR_TARGET": "stem_mm", "SENSOR_HORIZON": 12}
    options = {
        "UNIT": "m3_ha",
        "PREDICTOR_SET": "bands",
        "SENSOR": "landsat_oli",
        "METHOD": "knn",
        "KRIGING": "no",
    }
    options |= {"VALIDATION": "kfold", "DESIGN": "random", "STOCK": "agb_t_ha", "SENSOR_METHOD": "linear"}
    options |= {
        "TREE_VOLUME_EQUATION": "form_factor",
        "TREE_BIOMASS_EQUATION": "jenkins",
        "SENSOR_DATE_ORDER": "ymd",
    }
    values |= {name: list(FIELDS[name].options).index(option) for name, option in options.items()}
    form, _window = released.open_form()
    context = QgsProcessingContext()
    context.setProject(project)
    for name, value in values.items():
        form.wrappers[name].setParameterValue(value, context)
    assert set(values) <= set(form.values), set(values) - set(form.values)
    QgsSettings().setValue("projects/anonymize_saved_projects", True, QgsSettings.Section.Core)
    project.write(str(Path("project.qgs").resolve()))
    shutil.copy("project.qgs", folder)
    saved = {name: released.plain(value) for name, value in form.values.items()}
    project.clear()
    return {"fields": list(FIELDS), "values": saved}


def main() -> None:
    start_qgis()
    folder = TESTS / "plugin" / "released" / plugin_version()
    folder.mkdir(parents=True)
    released.write_inputs()
    pins = {"interface": released.interface()}
    pins["outputs"] = {
        name: released.run_with_all_outputs(name, job) for name, job in released.jobs().items()
    }
    pins["models"], pins["dock"] = pin_models(folder / "models"), pin_dock(folder)
    for file in [*KEPT_OUTPUTS, ROOT / "docs" / "scripting.md"]:
        shutil.copy(file, folder)
    for name, entries in pins.items():
        lines = [
            f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in entries.items()
        ]
        (folder / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["QGIS_CUSTOM_CONFIG_PATH"] = scratch
        os.chdir(scratch)
        main()
