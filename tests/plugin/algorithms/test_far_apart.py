"""Sites that lie far apart give the values and totals of a dense raster, and take little room."""

from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsCoordinateTransformContext, QgsVectorFileWriter
from support.files import NORTH, WEST, box, make_raster, read_bands
from support.processing import frame_of, make_layer, run
from support.sites import FORMS, Sites

from foreststock.common.inputs import MapArea, MapOptions, RasterInput, Sources, TableInput
from foreststock.engine.jobs.predict import predict
from foreststock.engine.modelling.file import load_model
from foreststock.engine.raster import sparse

SIDE, BANDS = 40, ("green", "red", "nir", "swir1")


def on_sites(path, sites):
    """Each band's cells on the two sites, side by side."""
    dataset = gdal.Open(path)
    parts = [
        dataset.ReadAsArray(x // 10, y // 10, SIDE, SIDE).reshape(-1, SIDE, SIDE) for x, y in sites.corners
    ]
    return np.concatenate(parts, axis=-1)


@pytest.fixture(scope="module")
def near(tmp_path_factory):
    sites = Sites(tmp_path_factory.mktemp("near") / "sites", 10 * SIDE + 50, 0, SIDE, bands=BANDS)
    given = {**sites.plots, "TARGET": "volume_m3_ha", "IMAGE": sites.image, "PREDICTOR_SET": "bands"}
    return sites, run("mapstock", **given, METHOD="linear", KRIGING="no", REPORT=None)


@pytest.fixture(scope="module")
def far(tmp_path_factory):
    """Whole, a raster of these would take 40 GB a band."""
    return Sites(tmp_path_factory.mktemp("far") / "sites", 1_000_000, 900_000, SIDE, bands=BANDS)


@pytest.mark.parametrize(
    ("name", "source", "settings"),
    [
        ("spectralindices", "image", {"INDICES": ["ndvi"]}),
        ("principalcomponents", "image", {"COMPONENTS": 2}),
        ("texture", "image", {"MEASURES": ["contrast"]}),
        ("terrain", "dem", {"TERRAIN": ["elevation", "twi"]}),
        ("biomasscarbon", "volume", {}),
    ],
)
def test_sites_far_apart_get_the_values_of_sites_nearby(near, far, name, source, settings):
    expected, found = (
        run(name, INPUT=getattr(sites, source), **settings)["OUTPUT"] for sites in (near[0], far)
    )
    assert np.isfinite(on_sites(expected, near[0])).mean() > 0.8
    np.testing.assert_allclose(on_sites(found, far), on_sites(expected, near[0]), rtol=1e-3, atol=1e-4)
    assert Path(found).stat().st_size < 3e5 * gdal.Open(found).RasterCount


def test_a_map_of_sites_far_apart_is_trained_and_totalled(near, far):
    given = {**far.plots, "TARGET": "volume_m3_ha", "IMAGE": far.image, "PREDICTOR_SET": "bands"}
    made = run("mapstock", **given, METHOD="linear", KRIGING="no", MASK_POLYGONS=far.outlines(), REPORT=None)
    np.testing.assert_allclose(
        on_sites(made["OUTPUT"], far)[0], on_sites(near[1]["OUTPUT"], near[0])[0], rtol=1e-4
    )
    assert Path(made["OUTPUT"]).stat().st_size < 1e6
    assert len(load_model(made["MODEL"]).recipes.area_sample) > 100
    whole = run("standtotals", INPUT=made["OUTPUT"], REPORT=None)["TOTAL"]
    assert whole == pytest.approx(far.truth.sum() / 100, rel=0.05)
    both = make_layer([f"MultiPolygon ({', '.join(box(x, y, 400, 400)[8:] for x, y in far.corners)})"], n=[1])
    assert run("standtotals", INPUT=made["OUTPUT"], STANDS=both, REPORT=None)["TOTAL"] == pytest.approx(whole)


@pytest.mark.parametrize("form", FORMS)
def test_empty_ground_is_found_however_it_is_stored(near, tmp_path, form):
    sites = Sites(tmp_path / "sites", 30_000, 20_000, SIDE, form, BANDS)
    found = run("stack", RASTERS=[sites.image])["OUTPUT"]
    np.testing.assert_array_equal(on_sites(found, sites), on_sites(near[0].image, near[0]))
    assert Path(found).stat().st_size < 1e6  # whole, it would be 100 MB


@pytest.mark.parametrize("ground", ["all", "polygons", "area", "plain mask", "classes"])
def test_a_sparse_map_has_the_totals_of_a_whole_one(near, tmp_path, monkeypatch, ground):
    """The stands and the masks reach far beyond the image, and one stand lies between the sites."""
    sites = Sites(tmp_path / "sites", 12_000, 6_000, SIDE, bands=BANDS)
    outlines = TableInput(str(tmp_path / "outlines.gpkg"))
    QgsVectorFileWriter.writeAsVectorFormatV3(
        sites.outlines(333),
        outlines.path,
        QgsCoordinateTransformContext(),
        QgsVectorFileWriter.SaveVectorOptions(),
    )
    mask = RasterInput(sites.raster("mask", (sites.truth[None] > 150).astype(np.uint8)))
    area = {
        "all": MapArea(),
        "polygons": MapArea(mask_polygons=outlines),
        "area": MapArea(area=outlines),
        "plain mask": MapArea(mask_raster=mask),
        "classes": MapArea(mask_raster=mask, mask_classes=["1"]),
    }[ground]
    stands = make_layer(
        [box(-50, 90, 800, 500), box(5000, 3000, 900, 900), box(11_700, 5900, 600, 600)], n=[1, 2, 3]
    )
    cover = make_raster(tmp_path / "cover.tif", np.ones((20, 30), np.uint8), pixel=400)
    results = []
    for share in (0.1, 0):
        monkeypatch.setattr(sparse, "_SPARSE_SHARE", share)
        path = str(tmp_path / f"{share}.tif")
        predict(near[1]["MODEL"], Sources(RasterInput(sites.image)), MapOptions(area), path)
        totals = [
            frame_of(run("standtotals", INPUT=path, REPORT=None, **zones)["OUTPUT"])
            for zones in (
                {"STANDS": stands},
                {"MASK_RASTER": cover},
                {"STANDS": stands, "MASK_RASTER": cover},
            )
        ]
        results.append((read_bands(path)["volume_m3_ha"], totals))
    (values, totals), (expected_values, expected_totals) = results
    sizes = [(tmp_path / f"{share}.tif").stat().st_size for share in (0.1, 0)]
    assert sizes[0] < sizes[1]
    np.testing.assert_array_equal(values, expected_values)
    for found, expected in zip(totals, expected_totals):
        np.testing.assert_allclose(found.astype(float), expected.astype(float), rtol=1e-7, atol=1e-7)


def mosaic(folder, values, away):
    """Two copies so many metres apart, with no nodata, as `gdalbuildvrt` joins them."""
    corners = [(WEST, NORTH), (WEST + away, NORTH - away)]
    parts = [make_raster(folder / f"{at}.tif", values, origin=corner) for at, corner in enumerate(corners)]
    gdal.BuildVRT(str(folder / "mosaic.vrt"), parts)
    return str(folder / "mosaic.vrt")


def test_the_gaps_of_a_mosaic_are_not_zeros_but_its_zeros_are(tmp_path):
    volume = mosaic(tmp_path, np.tile([0.0, 200.0], (10, 5)), 100)
    stands = make_layer([box(0, 0, 200, 200)], n=[1])
    found = frame_of(run("standtotals", INPUT=volume, UNIT="m3_ha", STANDS=stands, REPORT=None)["OUTPUT"])
    assert (found["mean"][0], found.unobserved_pct[0]) == pytest.approx((100, 50))


def test_a_band_tagged_as_alpha_is_judged_where_a_mosaic_has_data(tmp_path):
    values = np.random.default_rng(0).integers(20, 250, (4, 30, 30), np.uint8)
    found = gdal.Open(run("stack", RASTERS=[mosaic(tmp_path, values, 200_000)])["OUTPUT"])
    np.testing.assert_array_equal(found.ReadAsArray(0, 0, 30, 30), values)
