from pathlib import Path

import numpy as np
import pytest
import spyndex
from qgis.core import QgsProcessingException
from sklearn.decomposition import PCA
from support.files import make_raster, read_bands
from support.processing import run

NAMES = ["blue", "green", "red", "rededge1", "nir", "swir1", "swir2"]
VALUES = (
    np.random.default_rng(0).uniform(0.02, 0.2, (7, 20, 20)).astype(np.float32)
    * np.float32([1, 1, 1, 1, 3, 2, 1])[:, None, None]
)
BAND = dict(zip(["B", "G", "R", "RE1", "N", "S1", "S2"], VALUES.astype(float)))


@pytest.fixture
def image(tmp_path):
    return make_raster(tmp_path / "image.tif", VALUES, NAMES)


def bands(name, raster, **parameters):
    return read_bands(run(name, INPUT=raster, **parameters)["OUTPUT"])


def catalogue(name, **constants):
    with np.errstate(invalid="ignore"):
        return spyndex.computeIndex(name, {**BAND, "g": 2.5, "C1": 6, "C2": 7.5, "L": 1, **constants})


def test_the_vegetation_indices_equal_spyndex(image):
    ndvi = catalogue("NDVI")
    soil, full = np.percentile(ndvi, [5, 95])
    expected = {
        "rvi": catalogue("SR"),
        "ndvi": ndvi,
        "dvi": catalogue("DVI"),
        "evi": catalogue("EVI"),
        "pvi": catalogue("DVI") / np.sqrt(2),
        "tvi": catalogue("TVI"),
        "fvc": ((ndvi - soil) / (full - soil)).clip(0, 1),
        "ndre": catalogue("NDREI"),
        "osavi": catalogue("OSAVI"),
        "kndvi": np.tanh(ndvi**2),
    }
    ours = bands("spectralindices", image)
    assert list(ours) == list(expected)
    for name, values in expected.items():
        np.testing.assert_allclose(ours[name], values, rtol=2e-3 if name == "evi" else 1e-5, atol=1e-6)


def test_the_visible_indices_of_one_pixel_worked_by_hand(tmp_path):
    pixels = np.array([[[60, 9]], [[100, 9]], [[40, 5]]], np.uint8)  # shares 0.3, 0.5 and 0.2
    ours = bands("spectralindices", make_raster(tmp_path / "rgb.tif", pixels), SENSOR="rgb")
    expected = {
        "ngrdi": 0.25, "exg": 0.5, "cive": 18.59125, "veg": 1.907600, "exgr": 0.58, "wi": -1.5, "vdvi": 1 / 3, "rgri": 0.6,
        "ngbdi": 3 / 7, "gbri": 2.5, "gbrvi": 76 / 124, "mgrvi": 64 / 136, "devi": 2 / 3, "gli": 1 / 3, "com": 6.663025,
        "com2": 9.242180, "exr": -0.08,
    }  # fmt: skip
    assert {name: plane[0, 0] for name, plane in ours.items()} == pytest.approx(expected, rel=1e-5)
    assert np.isnan(ours["wi"][0, 1])  # red equals green


def test_the_catalogue_keeps_its_own_meanings_under_other_names(image):
    ours = bands("spectralindices", image, INDICES="TVI", CATALOGUE="savi, TriVI, kNDVI, ExG")
    np.testing.assert_allclose(ours["savi"], catalogue("SAVI", L=0.5), atol=1e-6)
    np.testing.assert_allclose(ours["trivi"], catalogue("TriVI"), atol=1e-4)
    np.testing.assert_allclose(ours["asi_kndvi"], np.tanh(catalogue("NDVI") ** 2), atol=1e-6)
    np.testing.assert_allclose(ours["asi_exg"], catalogue("ExG"), atol=1e-6)


def test_only_the_enhanced_indices_have_an_l_of_1(tmp_path):
    thermal = np.full((1, 20, 20), 0.3, np.float32)
    image = make_raster(tmp_path / "image.tif", np.vstack([VALUES, thermal]), [*NAMES, "thermal"])
    factors = {"IBI": 0.5, "NBUI": 0.5, "SNDTI": 0.5, "GSAVI": 0.5, "EVI2": 1}
    ours = bands("spectralindices", image, CATALOGUE=", ".join(factors))
    for name, factor in factors.items():
        expected = catalogue(name, L=factor, T=thermal[0])
        np.testing.assert_allclose(ours[name.lower()], expected, rtol=5e-3, atol=1e-5)


def test_own_formulas(image):
    ours = bands("spectralindices", image, FORMULAS="wet = (NIR - band7)^2 / ndvi\n1 / (1 / (red - red))")
    np.testing.assert_allclose(
        ours["wet"], (BAND["N"] - BAND["S2"]) ** 2 / catalogue("NDVI"), rtol=1e-4, atol=1e-7
    )
    assert np.isnan(ours["formula_2"]).all()


def test_roles_are_never_guessed_and_scale_is_asked_for(tmp_path, image):
    numbers = np.round((VALUES[[0, 1, 2, 4, 5, 6]] + 0.2) / 2.75e-5).astype(np.uint16)
    unnamed = make_raster(tmp_path / "stack.tif", numbers)
    with pytest.raises(QgsProcessingException, match="SENSOR, or give BAND_ROLES"):
        bands("spectralindices", unnamed)
    for name, choice in (
        ("spectralindices", {"INDICES": "evi"}),
        ("spectralindices", {"INDICES": "ndvi"}),
        ("tasseledcap", {"LEVEL": "surface"}),
    ):
        with pytest.raises(QgsProcessingException, match=r"scale of “stack” is unclear\. Give SCALE"):
            bands(name, unnamed, SENSOR="landsat_oli", **choice)
    with pytest.raises(QgsProcessingException, match="where 0 to 1 is expected"):
        bands("spectralindices", unnamed, SENSOR="landsat_oli", SCALE=0.01)
    exported = make_raster(tmp_path / "export.tif", numbers, [f"SR_B{number}" for number in range(2, 8)])
    for raster, roles in (
        (unnamed, {"SENSOR": "landsat_oli"}),
        (unnamed, {"BAND_ROLES": {"red": 3, "nir": 4}}),
        (exported, {}),
    ):
        ndvi = bands("spectralindices", raster, INDICES="ndvi", SCALE=2.75e-5, OFFSET=-0.2, **roles)["ndvi"]
        np.testing.assert_allclose(ndvi, catalogue("NDVI"), atol=5e-4)


def test_an_offset_left_in_a_real_scene_stops_the_run_until_it_is_given(data):
    scene = data / "sentinel2-l2a/sen2_amazon.tif"
    with pytest.raises(QgsProcessingException, match=r"“sen2_amazon” .* Set SCALE to 1, and OFFSET to -0\.1"):
        bands("spectralindices", scene)
    red, nir = (read_bands(scene)[name] - 0.1 for name in ("B4", "B8"))
    ndvi = bands("spectralindices", scene, INDICES="ndvi", SCALE=1, OFFSET=-0.1)["ndvi"]
    np.testing.assert_allclose(ndvi, (nir - red) / (nir + red), atol=1e-4)


@pytest.mark.parametrize(
    ("sensor", "level", "of_swir2"),
    [
        ("landsat_oli", "toa", 0.1872),
        ("landsat_oli", "surface", 0.2406),
        ("landsat_tm", "surface", 0.2303),
        ("landsat_etm", "toa", 0.1596),
        ("sentinel2", "auto", 0.1949),
    ],
)
def test_the_tasseled_cap_follows_sensor_and_level(tmp_path, sensor, level, of_swir2):
    raster = make_raster(tmp_path / "one.tif", np.eye(7)[-1, :, None, None], NAMES)
    assert bands("tasseledcap", raster, SENSOR=sensor, LEVEL=level)["brightness"] == pytest.approx(of_swir2)


@pytest.mark.parametrize("choice", [{"COMPONENTS": 3}, {"VARIANCE": 80}])
def test_components_equal_scikit_learns(image, choice):
    pixels = VALUES.reshape(7, -1).T.astype(float)
    peer = PCA(choice.get("COMPONENTS", 0.8), svd_solver="full")
    theirs = peer.fit_transform(pixels).T
    result = run("principalcomponents", INPUT=image, **choice)
    ours = np.reshape([*read_bands(result["OUTPUT"]).values()], (-1, 400))
    np.testing.assert_allclose(ours * np.sign(ours[:, :1] * theirs[:, :1]), theirs, atol=1e-6)
    assert f"{100 * peer.explained_variance_ratio_[0]:.2f}" in Path(result["REPORT"]).read_text(
        encoding="utf-8"
    )


def test_components_of_textures_need_no_texture_file(image):
    direct = bands("principalcomponents", image, OF_TEXTURES=True, COMPONENTS=2)
    written = bands("principalcomponents", run("texture", INPUT=image)["OUTPUT"], COMPONENTS=2)
    np.testing.assert_allclose(direct["texture_pc2"], written["pc2"], atol=1e-5)
