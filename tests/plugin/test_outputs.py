"""Outputs lose nothing: not what they replace, not their neighbours, and not their own values."""

import base64
import re
import zipfile
from xml.etree import ElementTree

import numpy as np
import psutil
import pytest
from osgeo import gdal, ogr
from qgis.core import (
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from support.files import box, first_band, make_raster, point, table_of
from support.processing import frame_of, make_layer, run
from support.worker import workers

HEIGHTS = np.arange(400.0).reshape(20, 20)


@pytest.fixture(scope="module")
def heights(tmp_path_factory):
    return make_raster(tmp_path_factory.mktemp("heights") / "height.tif", HEIGHTS, ["height"])


@pytest.fixture
def project():
    yield QgsProject.instance()
    QgsProject.instance().clear()


def extract(heights, output, count=20, row=0, **columns):
    """Plots along a row of the raster."""
    places = [point(10 * (number % 20) + 5, 10 * row + 5) for number in range(count)]
    plots = make_layer(places, number=list(range(count)), **columns)
    return run("extract", PLOTS=plots, RASTERS=[heights], RECIPES=None, OUTPUT=output)["OUTPUT"]


@pytest.mark.parametrize(
    "name",
    [
        "(final) plots.gpkg",
        "gpkg_out.gpkg",
        "SQLite_x.gpkg",
        "[2024] plots.xlsx",
        "#3 plots.geojson",
        "ö 'ä' a.b.fgb",
        "PLOTS.SHP",
        "100%.ods",
        pytest.param("n" * 249 + ".gpkg", marks=pytest.mark.not_in_wine, id="long"),
    ],
)
def test_any_name_will_do(heights, tmp_path, name):
    dataset = ogr.Open(extract(heights, tmp_path / name))
    assert [feature["height"] for feature in dataset.GetLayer(0)] == list(range(20))


@pytest.mark.parametrize("stem", ["plots with predictors for the northern block", "'plots' [2026]"])
def test_a_sheet_has_a_name_that_excel_opens(heights, tmp_path, stem):
    with zipfile.ZipFile(extract(heights, tmp_path / f"{stem}.xlsx")) as book:
        (sheet,) = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    assert re.fullmatch(r"(?!')[^][:*?/\\]{1,31}(?<!')", sheet.get("name"))


@pytest.mark.parametrize(
    ("name", "message"),
    [("n" * 300 + ".csv", "does not take a file called"), ("plots.dxf", "cannot hold a table's fields")],
    ids=["long", "drawing"],
)
def test_a_name_that_will_not_do_is_refused_before_the_inputs_are_read(tmp_path, name, message):
    (tmp_path / "empty.csv").touch()
    with pytest.raises(QgsProcessingException, match=message):
        run("allometry", INPUT=tmp_path / "empty.csv", PLOT_FIELD="a", DBH_FIELD="b", OUTPUT=tmp_path / name)


def test_text_stays_text_in_an_opendocument_sheet(heights, tmp_path):
    with zipfile.ZipFile(extract(heights, tmp_path / "t.ods", note=["of:=1+1"] * 20)) as book:
        content = book.read("content.xml").decode()
    assert "of:=1+1" in content and "table:formula" not in content


def test_a_control_character_in_a_label_leaves_the_figures_readable(tmp_path):
    soils = np.tile(["clay\x01", "sand\x1b"], 20)
    volumes = np.arange(40.0) + 90 * (soils == "clay\x01")
    plots = table_of(tmp_path / "p.csv", height=np.arange(40.0), soil=soils, volume=volumes)
    given = {"TARGET": "volume", "PREDICTORS": ["height", "soil"], "METHOD": "linear", "REPORT": None}
    model = run("train", INPUT=plots, **given)["MODEL"]
    run("explain", MODEL=model, INPUT=plots, REPORT=tmp_path / "r.html")
    figures = re.findall('svg[+]xml;base64,([^"]+)', (tmp_path / "r.html").read_text(encoding="utf-8"))
    assert "clay" in "".join(
        "".join(ElementTree.fromstring(base64.b64decode(one)).itertext()) for one in figures
    )


def test_an_empty_cell_of_the_batch_dialog_skips_an_output(heights):
    blank = QgsProcessingOutputLayerDefinition("")
    result = run("standtotals", INPUT=heights, UNIT="m3_ha", MASK_RASTER=heights, SUMMARY=blank, OUTPUT=blank)
    assert "SUMMARY" not in result and len(frame_of(result["OUTPUT"])) == 1


def test_a_replaced_shapefile_is_found_by_place(heights, tmp_path):
    dataset = ogr.Open(extract(heights, tmp_path / "plots.shp", count=200), 1)
    dataset.ExecuteSQL("CREATE SPATIAL INDEX ON plots")
    del dataset
    assert (tmp_path / "plots.qix").exists()
    dataset = ogr.Open(extract(heights, tmp_path / "plots.shp", row=19))
    dataset.GetLayer(0).SetSpatialFilter(ogr.CreateGeometryFromWkt(box(0, 150, 100, 50)))
    assert [feature["height"] for feature in dataset.GetLayer(0)] == list(range(380, 390))


@pytest.mark.parametrize("is_erdas", [False, True])
def test_a_replaced_raster_loses_its_old_pyramids(heights, tmp_path, is_erdas):
    dataset = gdal.Open(run("stack", RASTERS=[heights], OUTPUT=tmp_path / "s.tif")["OUTPUT"])
    gdal.SetConfigOption("USE_RRD", "YES" if is_erdas else None)
    dataset.BuildOverviews("NEAREST", [2])
    gdal.SetConfigOption("USE_RRD", None)
    del dataset
    assert len(list(tmp_path.iterdir())) > 1
    run("stack", RASTERS=[heights], OUTPUT=tmp_path / "s.tif")
    assert [file.name for file in tmp_path.iterdir()] == ["s.tif"]


@pytest.mark.not_in_wine
@pytest.mark.parametrize("suffix", ["gpkg", "shp", "csv", "fgb", "geojson"])
def test_a_loaded_table_shows_what_replaced_it(heights, tmp_path, project, suffix):
    path = extract(heights, tmp_path / f"plots.{suffix}")
    layers = project.addMapLayers([QgsVectorLayer(path, name) for name in "ab"])
    assert [len(frame_of(layer)) for layer in layers] == [20, 20]
    extract(heights, path, count=5, row=2, extra=[7] * 5)
    for layer in layers:
        assert frame_of(layer)[["height", "extra"]].astype(float).mean().tolist() == [42, 7]


@pytest.mark.not_in_wine
def test_a_loaded_raster_passes_on_what_replaced_it(heights, tmp_path, project):
    path = run("stack", RASTERS=[heights], OUTPUT=tmp_path / "s.tif")["OUTPUT"]
    layer = project.addMapLayer(QgsRasterLayer(path, "mine"))
    layer.renderer().setOpacity(0.4)
    run("stack", RASTERS=[make_raster(tmp_path / "new.tif", HEIGHTS + 1, crs="EPSG:32634")], OUTPUT=path)
    assert (layer.crs().authid(), layer.name(), layer.renderer().opacity()) == ("EPSG:32634", "mine", 0.4)
    result = run("stack", RASTERS=[path])["OUTPUT"]
    assert "34N" in gdal.Open(result).GetProjection()
    np.testing.assert_array_equal(first_band(result), HEIGHTS + 1)


def files_in(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.not_in_wine
@pytest.mark.parametrize(
    "suffix", ["gpkg", "csv", "shp", "fgb", "kml", "ods", "xlsx", "geojson", "gml", "tif"]
)
def test_a_disk_that_fills_at_any_byte_spares_the_earlier_file(heights, tmp_path, suffix):
    """A limit on the worker's file sizes stands for the disk. The last bytes are written on closing."""
    output = tmp_path / f"out.{suffix}"
    notes = [bytes(row).hex() for row in np.random.default_rng(0).integers(0, 256, (1000, 100), np.uint8)]

    def write():
        if suffix == "tif":
            return run("stack", RASTERS=[heights], OUTPUT=output)
        return extract(heights, output, count=1000, note=notes)

    write()
    before, worker = files_in(tmp_path), workers()[0]
    size = max(map(len, before.values()))
    try:
        for room in (size // 2, size - 3000, size - 20):
            worker.rlimit(psutil.RLIMIT_FSIZE, (room, psutil.RLIM_INFINITY))
            with pytest.raises(QgsProcessingException, match=r"Could not write .*out.* Is the disk full"):
                write()
            assert files_in(tmp_path) == before
    finally:
        worker.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)


@pytest.mark.telling
def test_a_shapefile_of_extracted_plots_trains_without_naming_its_predictors(heights, tmp_path):
    plots = extract(heights, tmp_path / "plots.shp", volume=np.arange(20.0) * 3 + 5)
    assert run("train", INPUT=plots, TARGET="volume", METHOD="linear", REPORT=None)["R2"] > 0.999
