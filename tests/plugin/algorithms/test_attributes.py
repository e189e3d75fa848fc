"""Several attributes in one run."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException
from support.files import box, make_raster, point, table_of
from support.processing import frame_of, make_layer, run

SIDE = 60
NAMES = ["volume_m3_ha", "pine", "spruce", "basal_area_m2_ha", "stems_ha", "qmd_cm", "height_m"]


def bands_of(path):
    dataset = gdal.Open(str(path))
    return {
        dataset.GetRasterBand(number + 1).GetDescription(): plane
        for number, plane in enumerate(dataset.ReadAsArray())
    }


@pytest.fixture(scope="module")
def forest(tmp_path_factory):
    """Each attribute on every cell, the raster that shows them, and noisy plots of which the first three are empty."""
    random = np.random.default_rng(0)
    shown = random.uniform(0, 1, (3, SIDE, SIDE))
    rows, cols = np.divmod(random.choice(SIDE**2, 90, replace=False), SIDE)
    shown[1, rows[:3], cols[:3]] = 0

    def attributes(size, density, mixture):
        height, diameter, stems = 10 + 15 * size, 12 + 20 * size, 1500 * density / (1 + size)
        basal_area = stems * np.pi * (diameter / 200) ** 2
        volume = 0.5 * basal_area * height
        means = [np.where(stems > 0, mean, np.nan) for mean in (diameter, height)]
        return dict(zip(NAMES, [volume, volume * mixture, volume * (1 - mixture), basal_area, stems, *means]))

    measured = attributes(*(shown[:, rows, cols] * random.normal(1, 0.05, (3, 90))).clip(0, 1))
    raster = make_raster(
        tmp_path_factory.mktemp("forest") / "shown.tif", shown, ["size", "density", "mixture"]
    )
    places = [point(10 * col + 5, 10 * row + 5) for row, col in zip(rows, cols)]
    return attributes(*shown), raster, places, measured, shown[:, rows, cols]


@pytest.fixture(scope="module")
def made(forest, tmp_path_factory):
    _, raster, places, measured, _ = forest
    folder = tmp_path_factory.mktemp("made")
    files = {"OUTPUT": "map.tif", "MODEL": "m.fsmodel", "VALIDATED": "plots.csv", "REPORT": "report.html"}
    return run(
        "mapstock",
        PLOTS=make_layer(places, **measured),
        TARGET=NAMES,
        RASTERS=[raster],
        UNCERTAINTY=True,
        KRIGING="yes",
        **{name: folder / file for name, file in files.items()},
    )


def check_identities(values):
    np.testing.assert_allclose(values["pine"] + values["spruce"], values["volume_m3_ha"], rtol=1e-5)
    implied = values["stems_ha"] * np.pi * (values["qmd_cm"] / 200) ** 2
    has_diameter = ~np.isnan(implied)
    np.testing.assert_allclose(implied[has_diameter], values["basal_area_m2_ha"][has_diameter], rtol=1e-5)


@pytest.mark.telling
def test_each_attribute_has_its_band_near_the_truth_and_the_identities_hold(forest, made):
    truth, bands = forest[0], bands_of(made["OUTPUT"])
    ends = [f"{name}_{end}" for name in NAMES for end in ("lower", "upper")]
    assert list(bands) == [*NAMES, *ends, "applicable"]
    for name in NAMES:
        assert np.nanmean((bands[name] - truth[name]) ** 2) < 0.1 * np.nanvar(truth[name]), name
        assert (bands[f"{name}_lower"] <= bands[name]).all() and (bands[name] <= bands[f"{name}_upper"]).all()
    check_identities(bands)
    dataset = gdal.Open(made["OUTPUT"])
    assert dataset.GetRasterBand(2).GetMetadataItem("FS_UNIT") == "m3_ha"  # a part has its whole's


def test_an_empty_plot_counts_for_stock_and_all_share_the_folds(made):
    plots = pd.read_csv(made["VALIDATED"])
    assert len(plots) == 90 and plots.fold.nunique() == 5
    assert plots.volume_m3_ha_residual.notna().all() and plots.height_m_residual.isna().sum() == 3
    check_identities({name: plots[f"{name}_predicted"] for name in NAMES})
    assert made["RMSE"] == pytest.approx(np.sqrt(np.mean(plots.volume_m3_ha_residual**2)))
    text = Path(made["REPORT"]).read_text(encoding="utf-8")
    assert "pine + spruce = volume_m3_ha" in text and all(f"{name}: Accuracy" in text for name in NAMES)


def test_the_stored_model_gives_the_same_map_and_serves_tables(forest, made, tmp_path):
    again = run("predict", MODEL=made["MODEL"], RASTERS=[forest[1]], UNCERTAINTY=True)
    np.testing.assert_equal(bands_of(again["OUTPUT"]), bands_of(made["OUTPUT"]))
    rows = table_of(tmp_path / "rows.csv", size=[0.5, 0.2], density=[0.5, 0.7], mixture=[0.25, 0.9])
    found = pd.read_csv(
        run("predicttable", MODEL=made["MODEL"], INPUT=rows, OUTPUT=tmp_path / "o.csv")["OUTPUT"]
    )
    check_identities({name: found[f"{name}_predicted"] for name in NAMES})
    assert found.height_m_predicted.tolist() == pytest.approx([17.5, 13], rel=0.05)
    explained = {"MODEL": made["MODEL"], "INPUT": rows, "OUTPUT": tmp_path / "e.csv", "REPORT": None}
    assert pd.read_csv(run("explain", **explained, ATTRIBUTE="height_m")["OUTPUT"]).predictor[0] == "size"
    with pytest.raises(QgsProcessingException, match=r"no attribute “age”.*height_m"):
        run("explain", **explained, ATTRIBUTE="age")


def test_bare_ground_has_no_stock_and_no_height_and_its_stand_keeps_both_right(tmp_path):
    height = np.random.default_rng(0).uniform(10, 30, (10, 10))
    measured = {"volume_m3_ha": 12 * height[5:].ravel(), "height_m": height[5:].ravel()}
    places = [point(10 * col + 5, 10 * row + 55) for row, col in np.ndindex(5, 10)]
    height[:2] = 0
    raster = make_raster(tmp_path / "metrics.tif", np.array([height, 80 * (height > 0)]), ["h_p95", "cover"])
    made = run(
        "mapstock",
        PLOTS=make_layer(places, **measured),
        TARGET=list(measured),
        RASTERS=[raster],
        METHOD="linear",
        REPORT=None,
    )
    bands = bands_of(made["OUTPUT"])
    assert (bands["volume_m3_ha"][:2] == 0).all() and np.isnan(bands["height_m"][:2]).all()
    stands = make_layer([box(0, 0, 100, 100)], stand=[1])
    (stand,) = frame_of(
        run("standtotals", INPUT=made["OUTPUT"], STANDS=stands, REPORT=None)["OUTPUT"]
    ).itertuples()
    assert [stand.volume_m3_ha_mean, stand.height_m_mean] == pytest.approx(
        [12 * height.mean(), height[2:].mean()], rel=1e-4
    )


@pytest.fixture
def table(forest, tmp_path):
    *_, measured, shown = forest
    extra = {"larch": np.zeros(90), "age": np.full(90, np.nan), "stock, m3": measured["volume_m3_ha"]}
    path = table_of(tmp_path / "plots.csv", **measured, **extra, size=shown[0], density=shown[1])
    return {
        "INPUT": path,
        "PREDICTORS": ["size", "density"],
        "METHOD": "linear",
        "REPORT": None,
        "VALIDATED": tmp_path / "v.csv",
    }


def test_what_cannot_be_modelled_is_left_out_unless_it_comes_first(table):
    made = run("train", **table, TARGET="volume_m3_ha;larch;age;pine", TARGET_UNITS="pine=t/ha")
    plots = pd.read_csv(made["VALIDATED"])
    assert [name for name in plots if name.endswith("_residual")] == [
        "volume_m3_ha_residual",
        "pine_residual",
    ]
    assert set(plots.pine_fs_unit) == {"t_ha"}
    with pytest.raises(QgsProcessingException, match="“age” is known on 0 plots"):
        run("train", **table, TARGET=["age", "volume_m3_ha"])


def test_a_comma_in_one_fields_name_makes_no_list(table):
    assert set(pd.read_csv(run("train", **table, TARGET="stock, m3")["VALIDATED"]).fs_name) == {"stock, m3"}
    with pytest.raises(QgsProcessingException, match="takes one field"):
        run("screen", INPUT=table["INPUT"], PREDICTORS=["size"], TARGET="pine;spruce")
