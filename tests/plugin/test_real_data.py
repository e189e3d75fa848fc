"""The main job on real plots and rasters."""

import numpy as np
import pandas as pd
import pytest
from osgeo import gdal
from qgis.core import QgsVectorLayer
from support.files import first_band, read_bands
from support.maps import status_of
from support.processing import frame_of, run
from support.real import bartlett_plots, baseline_table


def test_extraction_at_bartlett_equals_the_published_table(data):
    raster = data / "bartlett/predictors_30m.tif"
    extracted = frame_of(run("extract", **bartlett_plots(data), RASTERS=[raster])["OUTPUT"]).set_index(
        "plot_id"
    )
    published = pd.read_csv(data / "bartlett/BEF_full.csv").set_index("PLOT_ID2")
    names = list(read_bands(raster))
    assert len(names) == 11 and len(extracted) == 437
    np.testing.assert_allclose(extracted.loc[published.index, names], published[names], rtol=1e-6)


def test_mapstock_maps_bartlett(data):
    result = run(
        "mapstock",
        **bartlett_plots(data),
        TARGET="agb02_t_ha",
        RASTERS=[data / "bartlett/predictors_30m.tif"],
        AREA=data / "bartlett/boundary.gpkg",
        METHOD="random_forest",
    )
    biomass = first_band(result["OUTPUT"])
    shares = read_bands(result["OUTPUT"])["polygon_share"][np.isfinite(biomass)]
    assert shares.sum() * 0.09 == pytest.approx(1133, rel=0.005)  # the boundary's hectares
    assert np.nanmean(biomass) == pytest.approx(
        pd.read_csv(data / "bartlett/plots.csv").agb02_t_ha.mean(), rel=0.05
    )
    assert 0.05 < result["R2"] < 0.4


def test_mapstock_maps_juupajoki_from_plots_in_another_crs(data):
    folder = data / "juupajoki"
    address = (folder / "Juupajoki_field_data.csv").as_uri()
    address += "?type=csv&xField=xcoordinate&yField=ycoordinate&crs=EPSG:3067"
    result = run(
        "mapstock",
        PLOTS=QgsVectorLayer(address, "plots", "delimitedtext"),
        TARGET="volume",
        RADIUS=9,
        RASTERS=[folder / f"PALSAR-2_{name}_Juupajoki.tif" for name in ("HH", "HV")],
        METHOD="random_forest",
    )
    dataset = gdal.Open(result["OUTPUT"])
    assert (dataset.RasterXSize, dataset.RasterYSize) == (720, 720)
    assert dataset.GetRasterBand(1).GetUnitType() == "m³/ha"
    assert 100 < np.nanmean(first_band(result["OUTPUT"])) < 220


def test_a_table_without_geometry_maps_romeo_malette(data):
    raster = data / "romeo-malette/lidar_metrics_20m.tif"
    bands = read_bands(raster)
    model = run(
        "train",
        INPUT=data / "romeo-malette/plots.csv",
        TARGET="V_ha",
        PREDICTORS=list(bands),
        METHOD="random_forest",
    )
    volume = first_band(run("predict", MODEL=model["MODEL"], RASTERS=[raster])["OUTPUT"])
    is_mapped = np.isfinite(volume)
    assert is_mapped.mean() > 0.5
    assert np.corrcoef(volume[is_mapped], bands["avg"][is_mapped])[0, 1] > 0.85


@pytest.mark.parametrize(
    ("name", "reference"), [("bartlett", 60.18), ("romeo-malette", 78.97), ("juupajoki", 89.44)]
)
def test_the_forest_is_as_accurate_as_the_reference(data, tmp_path, name, reference):
    table, target, predictors = baseline_table(data, name)
    table.assign(fold=np.arange(len(table)) % 5).to_csv(tmp_path / "plots.csv", index=False)
    result = run(
        "train",
        INPUT=tmp_path / "plots.csv",
        TARGET=target,
        PREDICTORS=predictors,
        FOLD_FIELD="fold",
        METHOD="random_forest",
    )
    print(name, result["RMSE"])
    assert result["RMSE"] == pytest.approx(reference, rel=0.03)


def test_the_default_model_blanks_under_a_hundredth_of_real_forests_and_no_plot(data):
    folder = data / "romeo-malette"
    lidar = {"RASTERS": [folder / "lidar_metrics_20m.tif"]}
    names = list(read_bands(*lidar["RASTERS"]))
    trained = run("train", INPUT=folder / "plots.csv", TARGET="V_ha", PREDICTORS=names, REPORT=None)
    landsat = {"RASTERS": [data / "bartlett/predictors_30m.tif"], "REPORT": None}
    bartlett = run("mapstock", **bartlett_plots(data), TARGET="agb02_t_ha", **landsat)
    for result in (run("predict", MODEL=trained["MODEL"], **lidar), bartlett):
        status = status_of(result["OUTPUT"])
        print("unlike", (status == 3).sum() / np.isin(status, [1, 3]).sum())
        assert (status == 3).sum() < 0.01 * (status == 1).sum()
    # Romeo Malette has a real giant of 1,192 m³/ha, and Bartlett has 22 empty plots.
    assert not any(frame_of(result["VALIDATED"]).outlier.any() for result in (trained, bartlett))
