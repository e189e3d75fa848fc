"""Rasters as other programs write them: undeclared fill, misleading tags, and files that are cut short."""

import os
import zipfile

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRasterLayer
from support.files import box, first_band, make_raster, point, read_bands
from support.processing import Log, frame_of, make_layer, run

RANDOM = np.random.default_rng(0)
WAVE = np.add.outer(np.sin(np.arange(20) / 3), np.cos(np.arange(20) / 4))  # from -2 to 2
COUNTS = np.array([300, 500, 350, 2800])[:, None, None] * (1 + WAVE / 10)
ROWS, COLS = np.mgrid[1:20:3, 1:20:3].reshape(2, -1)
IN_HOLE = (ROWS < 8) & (COLS < 8)
QUICK = {"METHOD": "linear", "KRIGING": "no", "REPORT": None}


def plots():
    volumes = 200 + 40 * WAVE[ROWS, COLS] + np.random.default_rng(0).normal(0, 2, len(ROWS))
    return make_layer(list(map(point, COLS * 10 + 5, ROWS * 10 + 5)), volume_m3_ha=volumes)


def extracted(log=None, **sources):
    return frame_of(run("extract", log, PLOTS=plots(), RECIPES=None, **sources)["OUTPUT"])


def holed(path, values, names=(), code=0):
    values = values.copy()
    values[..., :8, :8] = code
    return make_raster(path, values, names)


def test_65535_is_neither_biomass_nor_elevation(tmp_path):
    raster, log = holed(tmp_path / "agb.tif", np.full((20, 20), 150, np.uint16), code=65_535), Log()
    totals = run(
        "standtotals", log, INPUT=raster, UNIT="t_ha", STANDS=make_layer([box(0, 0, 200, 200)], n=[1])
    )
    assert totals["TOTAL"] == pytest.approx(4 * 150, rel=0.002)
    assert "“agb” holds 65535, which is taken for fill" in log.text
    for result in (
        run("biomasscarbon", INPUT=raster, UNIT="t_ha"),
        run("terrain", INPUT=raster, TERRAIN="elevation"),
    ):
        values = first_band(result["OUTPUT"])
        assert np.isnan(values).sum() == 64 and np.nanmax(values) == 150


@pytest.mark.parametrize("parameter", ["IMAGE", "RASTERS"])
@pytest.mark.parametrize(
    ("values", "names"),
    [
        (COUNTS.astype(np.uint16), ["blue", "green", "red", "nir"]),
        (COUNTS.astype(np.uint16), ["B2", "B3", "B4", "B8"]),
        (COUNTS.astype(np.uint16), []),
        (COUNTS / 1e4, []),
        ((COUNTS[:3] / 4).astype(np.uint8), []),
        (-COUNTS[:2] / 40, ["VV", "VH"]),
    ],
)
def test_plots_where_an_image_is_0_in_every_band_are_left_out(tmp_path, parameter, values, names):
    log = Log()
    found = extracted(log, **{parameter: holed(tmp_path / "scene.tif", values, names)}, PREDICTOR_SET="bands")
    assert len(found) == (~IN_HOLE).sum()
    assert "“scene” has pixels that are 0 in every band, which are taken for fill" in log.text


def test_a_hole_of_zeros_is_not_mapped(tmp_path):
    image = holed(tmp_path / "scene.tif", COUNTS.astype(np.uint16), ["B2", "B3", "B4", "B8"])
    mapped = first_band(run("mapstock", PLOTS=plots(), TARGET="volume_m3_ha", IMAGE=image, **QUICK)["OUTPUT"])
    assert np.isnan(mapped[:8, :8]).all() and np.isfinite(mapped[8:]).all()


def test_a_date_of_a_series_is_unseen_where_it_is_0_in_every_band(tmp_path):
    whole = make_raster(tmp_path / "a.tif", COUNTS.astype(np.uint16))
    found = extracted(SERIES=[whole, holed(tmp_path / "b.tif", COUNTS.astype(np.uint16))])
    assert found.clear_t02.tolist() == (~IN_HOLE).tolist() and found.band4_t02.equals(found.band4_t01)


@pytest.mark.parametrize("parameter", ["IMAGE", "RASTERS"])
@pytest.mark.parametrize(
    ("values", "names"),
    [
        ((20 + 5 * WAVE).astype(np.uint8), []),
        (COUNTS / 100, ["h_mean", "h_p50", "h_p95", "cover"]),
        (COUNTS.astype(np.uint16), ["zq25", "zmean", "zsd", "zmax"]),
        (COUNTS / 100, []),
        ((np.array([WAVE, -WAVE]).clip(0) * 150).astype(np.uint16), []),
    ],
    ids=["canopy height", "LiDAR metrics", "in centimetres", "unnamed metrics", "volumes of two species"],
)
def test_open_ground_stays_0_in_what_is_no_image(tmp_path, parameter, values, names):
    found = extracted(**{parameter: holed(tmp_path / "forest.tif", values, names)}, PREDICTOR_SET="bands")
    assert len(found) == len(ROWS) and (found[(names or ["forest_1"])[0]][IN_HOLE] == 0).all()


def test_whole_numbers_with_names_of_their_own_keep_their_zeros(tmp_path):
    metrics = holed(tmp_path / "forest.tif", COUNTS[:2].astype(np.uint16), ["puusto", "latvus"])
    assert len(extracted(RASTERS=[metrics])) == len(ROWS)


def test_a_fourth_band_that_gdal_tagged_as_alpha_is_near_infrared(tmp_path):
    values = RANDOM.integers(1, 256, (4, 20, 20)).astype(np.uint8)
    values[3, 1, 1] = 0
    image = make_raster(tmp_path / "aerial.tif", values)
    assert gdal.Info(image, format="json")["bands"][3]["colorInterpretation"] == "Alpha"
    assert extracted(IMAGE=image, SENSOR="rgbn").aerial_4.tolist() == values[3, ROWS, COLS].tolist()
    assert "ngrdi" in extracted(IMAGE=image, SENSOR="rgb")


def test_an_orthomosaic_is_masked_by_its_alpha_and_keeps_its_black_shadows(tmp_path):
    values = np.vstack([COUNTS[:3] / 4, np.full((1, 20, 20), 255)]).astype(np.uint8)
    values[:3, -1, -1] = 0
    found = extracted(IMAGE=holed(tmp_path / "drone.tif", values), PREDICTOR_SET="bands")
    assert len(found) == (~IN_HOLE).sum() and found.drone_1.iloc[-1] == 0 and "drone_4" not in found


def test_colour_tags_give_roles_unless_the_user_or_the_names_do(tmp_path):
    values = np.uint8([[[60]], [[100]], [[40]]])

    def index(names=(), **roles):
        image = make_raster(tmp_path / "rgb.tif", values, names)
        return first_band(run("spectralindices", INPUT=image, INDICES="ngrdi", **roles)["OUTPUT"]).item()

    assert index() == pytest.approx(40 / 160)
    assert index(["nir", "red", "green"]) == index(BAND_ROLES="red=2; green=3") == pytest.approx(-60 / 140)
    with pytest.raises(QgsProcessingException, match="no band known to be “green”"):
        index(["pine", "spruce", "birch"])


def test_cover_with_a_colour_ramp_is_modelled_as_an_amount(tmp_path):
    cover, colours = make_raster(tmp_path / "cover.tif", np.uint8(50 + 25 * WAVE)), gdal.ColorTable()
    colours.CreateColorRamp(0, (250, 240, 200), 100, (10, 80, 20))
    dataset = gdal.Open(cover, gdal.GA_Update)
    dataset.GetRasterBand(1).SetColorTable(colours)
    del dataset
    mapped = first_band(
        run("mapstock", PLOTS=plots(), TARGET="volume_m3_ha", RASTERS=[cover], **QUICK)["OUTPUT"]
    )
    np.testing.assert_allclose(mapped, 200 + 40 * WAVE, atol=3)


def test_an_envi_file_that_is_cut_short_is_refused(tmp_path):
    dem = tmp_path / "dem.dat"
    gdal.Translate(str(dem), make_raster(tmp_path / "dem.tif", 700 + WAVE), format="ENVI")
    os.truncate(dem, 1000)
    with pytest.raises(
        QgsProcessingException, match=r"dem\.dat” is damaged or cut short .* download it again"
    ):
        run("terrain", INPUT=dem)


def test_a_layer_is_read_with_its_open_options(tmp_path):
    path = make_raster(tmp_path / "dem.tif", 700 + WAVE, options=["COMPRESS=DEFLATE"])
    gdal.Open(path, gdal.GA_Update).BuildOverviews("NEAREST", [2])
    layer = QgsRasterLayer(f"{path}|option:OVERVIEW_LEVEL=0|option:NUM_THREADS=1", "coarse")
    heights = read_bands(run("terrain", INPUT=layer, TERRAIN="elevation")["OUTPUT"])["elevation"]
    np.testing.assert_allclose(heights, 700 + WAVE[::2, ::2], rtol=1e-6)


def test_a_zipped_raster_that_was_replaced_is_read_anew(tmp_path):
    """The archives have one size and one date, which is all that GDAL compares."""
    archive = tmp_path / "dem.zip"
    for name, height in (("a.tif", 100), ("b.tif", 200)):
        with zipfile.ZipFile(archive, "w") as zipped:
            zipped.write(make_raster(tmp_path / name, [[height]]), name)
        os.utime(archive, (1e9, 1e9))
        # A VRT, since QGIS's own GDAL would remember the archive too.
        text = gdal.Translate("", str(tmp_path / name), format="VRT").GetMetadata("xml:VRT")[0]
        (tmp_path / "dem.vrt").write_text(text.replace(str(tmp_path / name), f"/vsizip/{archive}/{name}"))
        assert (
            first_band(run("terrain", INPUT=str(tmp_path / "dem.vrt"), TERRAIN="elevation")["OUTPUT"])
            == height
        )
