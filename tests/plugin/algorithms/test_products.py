import re
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException
from support.citations import methods_of
from support.files import NORTH, WEST, make_raster, read_bands
from support.processing import Log, run


def prepared(product, **parameters):
    return read_bands(run("prepareimagery", INPUT=product, **parameters)["OUTPUT"])


def stored(folder, suffix):
    return gdal.Open(str(next(folder.glob(f"*_{suffix}.TIF")))).ReadAsArray()


@pytest.mark.parametrize("form", ["txt", "xml", "json", "folder", "tar"])
def test_landsat_level_2_in_any_form(data, tmp_path, form):
    folder = product = data / "landsat8-c2l2"
    if form == "tar":
        with tarfile.open(product := tmp_path / "scene.tar", "w") as archive:
            for file in folder.iterdir():
                archive.add(file, file.name)
    elif form != "folder":
        product = next(folder.glob(f"*MTL.{form}"))
    bands = prepared(product)
    assert list(bands) == ["coastal", "blue", "green", "red", "nir", "swir1", "swir2"]
    numbers = np.array([stored(folder, f"B{number}") for number in range(1, 8)])
    is_clear = (stored(folder, "QA_PIXEL") & 63 == 0) & numbers.all(axis=0)
    assert 0.05 < is_clear.mean() < 0.11
    np.testing.assert_allclose(
        [*bands.values()], np.where(is_clear, numbers * 2.75e-5 - 0.2, np.nan), atol=1e-7
    )


def test_landsat_level_1_and_dark_objects(data):
    folder = data / "landsat8-c1l1"
    elevation = float(re.search(r"SUN_ELEVATION = (\S+)", next(folder.glob("*MTL.txt")).read_text())[1])
    red = (2e-5 * stored(folder, "B4") - 0.1) / np.sin(np.radians(elevation))
    np.testing.assert_allclose(prepared(folder)["red"], red, atol=1e-7)
    np.testing.assert_allclose(prepared(folder, DARK_OBJECT=True)["red"], red - red.min() + 0.01, atol=1e-7)
    with pytest.raises(QgsProcessingException, match="surface reflectance already"):
        prepared(data / "landsat8-c2l2", DARK_OBJECT=True)


@pytest.mark.parametrize(("name", "is_masked"), [("landsat8-c1l1", True), ("landsat5-tm", False)])
def test_a_report_names_the_product_behind_a_prepared_image(data, name, is_masked):
    image = run("prepareimagery", INPUT=data / name, DARK_OBJECT=True)["OUTPUT"]
    methods = methods_of(run("principalcomponents", INPUT=image)["REPORT"])
    assert f"from {next((data / name).glob('*_MTL.txt')).name.removesuffix('_MTL.txt')}" in methods
    assert "dark objects subtracted" in methods and ("clouds masked" in methods) == is_masked


def test_landsat_5_from_radiance(data):
    log = Log()
    blue = prepared(data / "landsat5-tm", log=log)["blue"]
    radiance = 0.671 * stored(data / "landsat5-tm", "B1") - 2.19134
    # The earth is 1.0130 astronomical units from the sun in mid-August.
    np.testing.assert_allclose(
        blue, np.pi * radiance * 1.0130**2 / (1983 * np.sin(np.radians(49.75588889))), rtol=5e-4
    )
    assert "not masked" in log.text


def landsat(folder, metadata, numbers, quality=0, date=None):
    """Real metadata, with bands of our own."""
    folder.mkdir()
    text = re.sub(r"(?<=DATE_ACQUIRED = )\S+", lambda old: date or old[0], metadata.read_text())
    (folder / metadata.name).write_text(text)
    for name in re.findall(r'FILE_NAME_(?:BAND_[1-7]|QUALITY_L1_PIXEL|BAND_QUALITY) = "(.+)"', text):
        make_raster(
            folder / name,
            (np.zeros_like(numbers) + (quality if "QA" in name else numbers)).astype(np.uint16),
            pixel=30,
        )
    return folder


@pytest.fixture
def landsat9(data):
    return next(data.glob("landsat-mtl/LC09*"))


def test_older_quality_bands_mask_cloud_shadow_and_fill(data, tmp_path):
    # The values that USGS lists for clear, cloud, shadow or cirrus, and fill.
    for metadata, quality in [
        ("landsat8-c1l1/*MTL.txt", [2720, 2800, 2976, 1]),
        ("landsat-mtl/LC819*", [20480, 53248, 28672, 1]),
    ]:
        scene = landsat(
            tmp_path / str(quality[0]), next(data.glob(metadata)), np.full((1, 4), 9000), np.array(quality)
        )
        assert np.isnan(prepared(scene)["nir"]).tolist() == [[False, True, True, True]]


def test_saturated_pixels_of_landsat_5_are_masked(data, tmp_path):
    scene = landsat(tmp_path / "scene", next(data.glob("landsat5-tm/*MTL.txt")), np.array([[60, 254, 255]]))
    assert np.isnan(prepared(scene)["blue"]).tolist() == [[False, False, True]]


@pytest.mark.parametrize("mask_clouds", [True, False])
def test_the_saturation_band_masks_even_where_clouds_are_kept(landsat9, tmp_path, mask_clouds):
    scene = landsat(tmp_path / "scene", landsat9, np.full((1, 4), 9000))
    red, cirrus, behind_terrain = 1 << 3, 1 << 8, 1 << 11
    name = landsat9.name.replace("MTL.txt", "QA_RADSAT.TIF")
    make_raster(scene / name, np.uint16([[0, red, cirrus, behind_terrain]]), pixel=30)
    assert np.isnan(prepared(scene, MASK_CLOUDS=mask_clouds)["nir"]).tolist() == [[False, True, False, True]]


@pytest.mark.parametrize("form", ["gztar", "tar", "zip"])
def test_a_replaced_archive_is_read_anew_and_nothing_is_left_beside_it(landsat9, tmp_path, form):
    noise = np.random.default_rng(0).integers(0, 999, (60, 60))
    first, second = (
        Path(shutil.make_archive(tmp_path / name, form, landsat(tmp_path / name, landsat9, level + noise)))
        for name, level in (("first", 10_000), ("second", 20_000))
    )
    (tmp_path / "downloads").mkdir()
    product = tmp_path / "downloads" / first.name
    product.write_bytes(first.read_bytes()[: first.stat().st_size * 2 // 3])
    with pytest.raises(QgsProcessingException, match=f"{first.name}.* is (damaged|not a whole)"):
        prepared(product)
    for archive, level in ((first, 10_000), (second, 20_000)):
        shutil.copy2(archive, product)
        np.testing.assert_allclose(prepared(product)["red"], (level + noise) * 2.75e-5 - 0.2, atol=1e-6)
    assert list(product.parent.iterdir()) == [product]


def test_a_composite_is_the_median_of_clear_pixels_in_the_season(landsat9, tmp_path):
    scenes = {
        "2021-12-20": (10_000, 0),
        "2022-01-10": (12_000, [0, 8]),
        "2022-02-01": (30_000, 0),
        "2022-07-01": (40_000, 0),
    }
    for date, (number, cloud) in scenes.items():
        landsat(tmp_path / date, landsat9, np.full((1, 2), number), np.array(cloud), date)
    red = prepared(tmp_path, SEASON_START="12-01", SEASON_END="02-28")["red"]
    np.testing.assert_allclose(red, np.array([[12_000, 20_000]]) * 2.75e-5 - 0.2, rtol=1e-6)
    with pytest.raises(QgsProcessingException, match="No scene is in the season"):
        prepared(tmp_path / "2022-07-01", SCENES=[tmp_path / "2022-02-01"], SEASON_START="08-01")


def test_the_scenes_of_one_pass_are_one_look(landsat9, tmp_path):
    fill, cloud = 1, 8
    for number, quality in ((10_000, [0, fill, cloud]), (11_000, [0, 0, 0])):
        scene = landsat(tmp_path / str(number), landsat9, np.full((1, 3), number), np.array(quality))
        (scene / landsat9.name).rename(scene / f"row{99_999 - number}_MTL.txt")
    landsat(tmp_path / "later", landsat9, np.full((1, 3), 20_000), date="2022-02-14")
    made = run("prepareimagery", INPUT=tmp_path, LOOKS="TEMPORARY_OUTPUT")
    assert read_bands(made["LOOKS"])["clear_looks"].tolist() == [[2, 2, 1]]
    expected = np.array([[15_000, 15_500, 20_000]]) * 2.75e-5 - 0.2
    np.testing.assert_allclose(read_bands(made["OUTPUT"])["red"], expected, rtol=1e-6)


def test_the_c_correction_removes_gdals_hillshade(landsat9, tmp_path):
    rows, cols = np.indices((60, 60))
    dem = make_raster(tmp_path / "dem.tif", 70 * np.sin(rows / 5) + 70 * np.cos(cols / 6), pixel=30)
    sun = {
        name: float(re.search(rf"SUN_{key} = (\S+)", landsat9.read_text())[1])
        for name, key in (("azimuth", "AZIMUTH"), ("altitude", "ELEVATION"))
    }
    light = (
        gdal.DEMProcessing("", dem, "hillshade", format="MEM", computeEdges=True, **sun).ReadAsArray() - 1
    ) / 254
    scene = landsat(tmp_path / "scene", landsat9, (0.05 + 0.3 * light + 0.2) / 2.75e-5)
    level = 0.05 + 0.3 * np.sin(np.radians(sun["altitude"]))
    assert np.ptp(prepared(scene)["nir"]) > 0.1
    np.testing.assert_allclose(prepared(scene, DEM=dem)["nir"][1:-1, 1:-1], level, atol=0.002)


def sentinel(folder, text, masks):
    """Each band holds 2000 plus its number. Tiles are 120 m wide, and masks mark the west half."""
    folder.mkdir()
    (folder / ("MTD_MSIL2A.xml" if "S2MSI2A" in text else "MTD_MSIL1C.xml")).write_text(text)
    files = {}
    for name in re.findall("<IMAGE_FILE>(.+?)<", text):
        if found := re.search(r"_(B\d\d|B8A|SCL)(?:_(\d+)m)?$", name):
            files[f"{name}.jp2"] = (
                int(found[2] or 10),
                [[3, 4]] if found[1] == "SCL" else [[2000 + int(found[1][1:], 11)] * 2],
            )
    for name, (pixel, halves) in {**files, **masks}.items():
        values = np.repeat(np.repeat(np.array(halves, np.uint16)[:, None], 120 // pixel, 1), 60 // pixel, 2)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        plain = make_raster(folder.parent / "plain.tif", values, pixel=pixel)
        gdal.Translate(
            str(folder / name), plain, format="JP2OpenJPEG", creationOptions=["REVERSIBLE=YES", "QUALITY=100"]
        )
    return folder


def assert_reflectance(bands, offset):
    numbers = {
        "coastal": 1,
        "blue": 2,
        "green": 3,
        "red": 4,
        "rededge1": 5,
        "rededge2": 6,
        "rededge3": 7,
        "nir": 8,
        "nir2": 98,
        "swir1": 12,
        "swir2": 13,
    }
    assert list(bands) == list(numbers)
    for name, number in numbers.items():
        np.testing.assert_allclose(
            bands[name], np.tile(np.repeat([np.nan, (2000 + number + offset) / 1e4], 6), (12, 1)), rtol=1e-6
        )


@pytest.mark.parametrize(("baseline", "offset"), [("N0214", 0), ("N0400", -1000), ("N0509", -1000)])
def test_sentinel_2_takes_its_offset_from_the_metadata_not_the_date(data, tmp_path, baseline, offset):
    text = (data / "sentinel2-mtd" / baseline / "MTD_MSIL2A.xml").read_text()
    folder = sentinel(
        tmp_path / "S2.SAFE",
        re.sub(r"(?<=<PRODUCT_START_TIME>)\d{4}", "2018" if offset else "2024", text),
        {},
    )
    assert_reflectance(prepared(folder / "MTD_MSIL2A.xml"), offset)
    assert_reflectance(prepared(shutil.make_archive(tmp_path / "S2", "zip", tmp_path, "S2.SAFE")), offset)


@pytest.mark.parametrize("mask", ["raster", "outlines"])
def test_sentinel_2_level_1c(data, tmp_path, mask):
    text = (data / "sentinel2-mtd/N0400/MTD_MSIL2A.xml").read_text()
    for old, new in [
        ("S2MSI2A", "S2MSI1C"),
        ("BOA_ADD", "RADIO_ADD"),
        ("BOA_QUANT", "QUANT"),
        (r"_\d0m<", "<"),
        ("_SCL<", "_TCI<"),
    ]:
        text = re.sub(old, new, text)
    masks = (
        {"GRANULE/g/QI_DATA/MSK_CLASSI_B00.jp2": (60, [[0, 0], [1, 0], [0, 0]])} if mask == "raster" else {}
    )
    folder = sentinel(tmp_path / "S2.SAFE", text, masks)
    ring = f"{WEST} {NORTH} {WEST + 60} {NORTH} {WEST + 60} {NORTH - 120} {WEST} {NORTH - 120} {WEST} {NORTH}"
    if mask == "outlines":
        (folder / "GRANULE/MSK_CLOUDS_B00.gml").write_text(
            '<Mask xmlns:gml="http://www.opengis.net/gml/3.2"><gml:Envelope srsName="urn:ogc:def:crs:EPSG::32633"/>'
            f'<gml:Polygon><gml:exterior><gml:LinearRing><gml:posList srsDimension="2">{ring}</gml:posList>'
            "</gml:LinearRing></gml:exterior></gml:Polygon></Mask>"
        )
    assert_reflectance(prepared(folder), -1000)
