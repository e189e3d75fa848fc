"""Images from Earth Engine and HLS, with their quality bands, band numbers and offsets."""

import re

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from support.files import first_band, make_raster, point
from support.processing import Log, frame_of, make_layer, run

# The reflectance of a forest in each band.
OLI = {"B2": 0.02, "B3": 0.04, "B4": 0.03, "B5": 0.3, "B6": 0.15, "B7": 0.07}
MSI = {"B2": 0.02, "B3": 0.04, "B4": 0.03, "B5": 0.08, "B8": 0.3, "B8A": 0.3, "B11": 0.15, "B12": 0.07}
LANDSAT = {f"SR_{name}": value for name, value in OLI.items()}
NDVI = 0.27 / 0.33
CLEAR = 0b0101010101000000  # in QA_PIXEL


def export(path, spectrum, width=3, nodata=None, **others):
    planes = [np.broadcast_to(values, (1, width)) for values in [*spectrum.values(), *others.values()]]
    return make_raster(path, planes, [*spectrum, *others], nodata=nodata)


def extracted(width=3, log=None, **sources):
    plots = make_layer([point(10 * col + 5, 5) for col in range(width)], n=range(width))
    return frame_of(
        run("extract", log, PLOTS=plots, RECIPES=None, PREDICTOR_SET="bands", **sources)["OUTPUT"]
    )


def ndvi(image, **settings):
    return first_band(run("spectralindices", INPUT=image, INDICES="ndvi", **settings)["OUTPUT"])


@pytest.mark.parametrize(
    ("spectrum", "name", "kept", "masked"),
    [
        (
            LANDSAT,
            "QA_PIXEL",
            [CLEAR, CLEAR + 128, CLEAR + 9.5],
            [1, *(CLEAR + (1 << bit) for bit in range(1, 6))],
        ),
        (LANDSAT, "QA_RADSAT", [0, 256], [1, 8, 64, 512, 2048]),
        (LANDSAT, "QA_PIXEL_median", [CLEAR], [CLEAR + 8]),
        (MSI, "SCL", [2, 4, 5, 6, 7, 4e-4], [0, 1, 3, 8, 9, 10, 11]),
        (MSI, "QA60", [0, np.nan], [1024, 2048]),
        (MSI, "MSK_CLDPRB", [0, 20], [80]),
        (MSI, "MSK_CLASSI_CIRRUS", [0], [1]),
        (MSI, "cs_cdf", [0.65, 1], [0, 0.55]),
        (OLI, "Fmask", [0, 64, 96, 128], [66, 68, 72, 80, 255]),
    ],
)
def test_each_quality_band_masks_what_its_product_says(tmp_path, spectrum, name, kept, masked):
    image = export(tmp_path / "e.tif", spectrum, len(kept + masked), **{name: kept + masked})
    np.testing.assert_allclose(ndvi(image)[0], [NDVI] * len(kept) + [np.nan] * len(masked), rtol=1e-5)


def test_a_clear_code_of_0_is_clear_where_0_is_nodata(tmp_path):
    image = export(tmp_path / "e.tif", MSI, nodata=0, QA60=[0, 1024, 0])
    assert np.isnan(ndvi(image)).tolist() == [[False, True, False]]


EXPORTS = {
    "landsat": (
        LANDSAT,
        "SR_QA_AEROSOL ST_ATRAN ST_CDIST ST_EMIS ST_QA ST_URAD",
        {"QA_PIXEL": [CLEAR, 22280, CLEAR]},
    ),
    "sentinel": (MSI, "AOT WVP TCI_R TCI_G TCI_B MSK_SNWPRB QA10", {"SCL": [4, 8, 5]}),
    "hls": (OLI, "SZA SAA VZA VAA", {"Fmask": [64, 66, 64]}),
}


@pytest.mark.parametrize("parameter", ["IMAGE", "RASTERS", "SERIES"])
@pytest.mark.parametrize("product", EXPORTS)
def test_an_export_gives_only_its_clear_spectral_bands_in_any_parameter(tmp_path, product, parameter):
    spectrum, others, quality = EXPORTS[product]
    image, log = export(tmp_path / "e.tif", spectrum, **dict.fromkeys(others.split(), 7), **quality), Log()
    found = extracted(log=log, **{parameter: [image, image] if parameter == "SERIES" else image})
    expected = [f"{name}_t0{date}" for date in (1, 2) for name in [*spectrum, "clear"]]
    assert list(found.loc[:, "fs_area_m2":"fs_observed"])[1:-1] == (
        expected if parameter == "SERIES" else [*spectrum]
    )
    assert found.n.tolist() == [0, 2]
    assert re.search(f"pixels of “e” are masked by .*{next(iter(quality))}", log.text)


def test_each_date_of_a_stack_has_its_own_quality_band(tmp_path):
    bands = {"may_B4": 0.03, "may_QA60": [1024, 0, 0], "june_B4": 0.04, "june_QA60": [0, 1024, 0]}
    result = run("spectralindices", INPUT=export(tmp_path / "e.tif", bands), FORMULAS="2 * june_B4")
    np.testing.assert_allclose(first_band(result["OUTPUT"]), [[0.08, np.nan, 0.08]], rtol=1e-6)


def test_such_names_mean_nothing_in_other_rasters(tmp_path):
    found = extracted(RASTERS=[export(tmp_path / "soil.tif", {"clay": 20, "SCL": 9, "cs": 0.1})])
    assert found.SCL.tolist() == [9] * 3 and "cs" in found
    assert len(extracted(IMAGE=export(tmp_path / "e.tif", {**OLI, "soil_scl": 9}))) == 3


def test_an_angle_band_can_still_be_asked_for(tmp_path):
    image = export(tmp_path / "e.tif", OLI, SZA=30, Fmask=0)
    assert (first_band(run("spectralindices", INPUT=image, FORMULAS="2 * SZA")["OUTPUT"]) == 60).all()


def padded(spectrum, *without):
    return {f"B{name[1:]:0>2}": value for name, value in spectrum.items() if name not in without}


@pytest.mark.parametrize("sensor", ["auto", "landsat_oli", "sentinel2"])
@pytest.mark.parametrize("spectrum", [padded(OLI), padded(MSI), padded(MSI, "B8"), padded(MSI, "B8A", "B12")])
def test_hls_keeps_each_satellites_band_numbers(tmp_path, spectrum, sensor):
    np.testing.assert_allclose(
        ndvi(export(tmp_path / "e.tif", spectrum, Fmask=64), SENSOR=sensor), NDVI, rtol=1e-5
    )


def test_a_series_of_l30_and_s30_pairs_bands_by_what_they_measure(tmp_path):
    series = [export(tmp_path / f"{n}.tif", one, Fmask=64) for n, one in enumerate([OLI, padded(MSI)])]
    found = extracted(SERIES=series, SENSOR="landsat_oli")
    assert {name: found[f"{name}_t02"][0] for name in OLI} == pytest.approx(OLI)


def test_255_is_saturated_in_a_stack_of_landsat_5(tmp_path):
    values = np.full((6, 1, 3), 50, np.uint8)
    values[0, 0, 1] = 255
    assert extracted(IMAGE=make_raster(tmp_path / "tm.tif", values), SENSOR="landsat_tm").n.tolist() == [0, 2]


def with_offset(path, names, spectrum=(200, 400, 300, 3000), water=0):
    counts = np.random.default_rng(0).normal(1000, 15, (4, 20, 20)) + np.reshape(spectrum, (4, 1, 1))
    counts[:, :water] = 930
    return make_raster(path, counts.astype(np.uint16), names)


@pytest.mark.parametrize("scale", [None, 1e-4])
@pytest.mark.parametrize("water", [0, 2])
@pytest.mark.parametrize(
    ("names", "roles"),
    [
        (["B02", "B03", "B04", "B08"], {"BAND_ROLES": "red=B04; nir=B08"}),
        (["B02", "B03", "B04", "B08"], {"SENSOR": "sentinel2"}),
        (["blue", "green", "red", "nir"], {}),
        ([], {"SENSOR": "bgrn"}),
    ],
)
def test_an_offset_stops_an_index_however_the_roles_were_given(tmp_path, names, roles, water, scale):
    image = with_offset(tmp_path / "s2.tif", names, water=water)
    with pytest.raises(QgsProcessingException, match=r"“s2” .* an offset has not been removed.* -0\.1"):
        ndvi(image, **roles, SCALE=scale)
    assert ndvi(image, **roles, SCALE=1e-4, OFFSET=-0.1)[water:].mean() == pytest.approx(NDVI, abs=0.002)


def test_an_offset_keeps_indices_out_of_a_model_and_out_of_own_formulas(tmp_path):
    image, log = with_offset(tmp_path / "s2.tif", ["blue", "green", "red", "nir"]), Log()
    plots = make_layer([point(55, 55)], n=[1])
    found = frame_of(run("extract", log, PLOTS=plots, IMAGE=image, SCALE=1e-4, RECIPES=None)["OUTPUT"])
    assert "nir" in found and "ndvi" not in found and "an offset has not been removed" in log.text
    for formula in ("2 * evi", "nir / red"):
        with pytest.raises(QgsProcessingException, match="an offset has not been removed"):
            run("spectralindices", INPUT=image, SCALE=1e-4, FORMULAS=formula)
    by_hand = run("spectralindices", INPUT=image, FORMULAS="(nir - 1000) / (red - 1000)")["OUTPUT"]
    assert first_band(by_hand).mean() == pytest.approx(10, rel=0.02)


def test_landsats_scale_without_its_offset_stops_an_index(tmp_path):
    image = export(tmp_path / "e.tif", {name: (value + 0.2) / 2.75e-5 for name, value in LANDSAT.items()})
    with pytest.raises(QgsProcessingException, match=r"offset has not been removed.* -0\.2 for Landsat"):
        ndvi(image, SCALE=2.75e-5)


def test_bright_bare_ground_is_no_offset(tmp_path):
    sand = with_offset(tmp_path / "sand.tif", ["blue", "green", "red", "nir"], (500, 1200, 2000, 2500))
    assert ndvi(sand, SCALE=1e-4).mean() == pytest.approx(500 / 6500, abs=0.002)
    assert ndvi(sand, SENSOR="sentinel2", SCALE=1e-4, OFFSET=1e-4).mean() == pytest.approx(
        500 / 6500, abs=0.002
    )
