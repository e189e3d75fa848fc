"""A table that goes into a GeoPackage leaves its other layers as they were."""

import re
from pathlib import Path

import numpy as np
import psutil
import pytest
from osgeo import gdal, ogr
from qgis.core import (
    QgsProcessingException,
    QgsProject,
    QgsVectorFileWriter,
    QgsVectorLayer,
)
from support.files import box, make_raster
from support.processing import frame_of, make_layer, run
from support.worker import workers


@pytest.fixture
def estate(tmp_path):
    """A GeoPackage of stands and roads."""
    path, options = str(tmp_path / "estate.gpkg"), QgsVectorFileWriter.SaveVectorOptions()
    for options.layerName, count in [("roads", 1), ("stands", 400)]:
        layer = make_layer([box(number, 0, 1, 100) for number in range(count)], number=list(range(count)))
        QgsVectorFileWriter.writeAsVectorFormatV3(
            layer, path, QgsProject.instance().transformContext(), options
        )
        options.actionOnExistingFile = QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
    yield path
    QgsProject.instance().clear()


def totals(folder, volume=100, stands=None, **outputs):
    raster = make_raster(folder / f"{volume}.tif", np.full((10, 40), float(volume)))
    stands = stands or make_layer([box(0, 0, 100, 100), box(100, 0, 100, 100)], number=[1, 2])
    return {"INPUT": raster, "UNIT": "m3_ha", "STANDS": stands, "REPORT": None, **outputs}


def rows_by_layer(path):
    dataset = ogr.Open(str(path))
    return {layer.GetName(): len(list(layer)) for layer in dataset}


def table_in(path, name):
    return f"ogr:dbname='{path}' table=\"{name}\" (geom)"


@pytest.mark.telling
def test_the_result_is_the_new_layer_among_the_others(estate, tmp_path):
    for volume in (100, 200):
        result = run("standtotals", **totals(tmp_path, volume, OUTPUT=estate))["OUTPUT"]
        assert frame_of(result)["mean"].tolist() == pytest.approx([volume] * 2)
        assert rows_by_layer(estate) == {"roads": 1, "stands": 400, "estate": 2}


@pytest.mark.parametrize("spell", [str, lambda path: table_in(path, "estate")], ids=["file", "table"])
def test_the_new_layer_is_the_one_that_is_loaded(estate, tmp_path, spell):
    import processing

    processing.runAndLoadResults("foreststock:standtotals", totals(tmp_path, OUTPUT=spell(estate)))
    (layer,) = QgsProject.instance().mapLayers().values()
    assert frame_of(layer)["mean"].tolist() == pytest.approx([100, 100])


def test_a_raster_in_a_geopackage_stays(tmp_path):
    path = str(tmp_path / "all.gpkg")
    gdal.Translate(
        path, make_raster(tmp_path / "dem.tif", np.full((4, 4), 7.0)), creationOptions=["RASTER_TABLE=dem"]
    )
    run("standtotals", **totals(tmp_path, OUTPUT=path))
    assert gdal.Open(path).ReadAsArray().mean() == 7 and rows_by_layer(path) == {"all": 2}


@pytest.mark.not_in_wine
def test_results_go_beside_their_input_while_it_is_loaded(estate, tmp_path):
    stands = QgsProject.instance().addMapLayer(QgsVectorLayer(f"{estate}|layername=stands"))
    outputs = {"OUTPUT": table_in(estate, "by stand"), "SUMMARY": f"{estate}|layername=whole"}
    result = run("standtotals", **totals(tmp_path, 100, stands, **outputs))
    loaded = QgsProject.instance().addMapLayer(QgsVectorLayer(result["OUTPUT"]))
    assert frame_of(loaded)["mean"].mean() == pytest.approx(100)
    run("standtotals", **totals(tmp_path, 200, stands, **outputs))
    assert frame_of(loaded)["mean"].mean() == pytest.approx(200) and len(frame_of(stands)) == 400
    assert rows_by_layer(estate) == {"roads": 1, "stands": 400, "by stand": 400, "whole": 1}
    with pytest.raises(QgsProcessingException, match="also an input"):
        run("standtotals", **totals(tmp_path, 100, stands, OUTPUT=table_in(estate, "Stands")))


@pytest.mark.parametrize("summary", ["Totals", None], ids=["same table", "whole file"])
def test_two_outputs_cannot_replace_each_other(tmp_path, summary):
    path = tmp_path / "new.gpkg"
    outputs = {"OUTPUT": table_in(path, "totals"), "SUMMARY": table_in(path, summary) if summary else path}
    with pytest.raises(QgsProcessingException, match="Two outputs"):
        run("standtotals", **totals(tmp_path, **outputs))
    run("standtotals", **totals(tmp_path, **{**outputs, "SUMMARY": table_in(path, "whole")}))
    assert rows_by_layer(path) == {"totals": 2, "whole": 1}


@pytest.mark.not_in_wine
def test_a_full_disk_leaves_the_old_layer(estate, tmp_path):
    """A limit on the worker's file sizes lets it write the table by itself, but not add it."""
    output, stands = table_in(estate, "totals"), f"{estate}|layername=stands"
    run("standtotals", **totals(tmp_path, OUTPUT=output))
    alone = run("standtotals", **totals(tmp_path, 200, stands, OUTPUT=tmp_path / "alone.gpkg"))["OUTPUT"]
    room, worker = max(Path(path).stat().st_size for path in (alone, estate)) + 4096, workers()[0]
    worker.rlimit(psutil.RLIMIT_FSIZE, (room, psutil.RLIM_INFINITY))
    try:
        with pytest.raises(QgsProcessingException, match=re.escape(f"Could not write “{estate}”")):
            run("standtotals", **totals(tmp_path, 200, stands, OUTPUT=output))
    finally:
        worker.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
    assert rows_by_layer(estate) == {"roads": 1, "stands": 400, "totals": 2}
