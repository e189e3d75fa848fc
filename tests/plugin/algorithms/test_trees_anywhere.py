"""Real tree lists with no equation chosen, and the plots' further figures."""

import html
import math

import numpy as np
import pandas as pd
import pytest
from support.files import table_of
from support.processing import Log, frame_of, run

SHEET = {"plot": ["A", "A", "B"], "species": ["FASY", "PIAB", "ABAL"], "d": [20, 40, 30], "h": [18, 28, 22]}
FIELDS = {"PLOT_FIELD": "plot", "SPECIES_FIELD": "species", "DBH_FIELD": "d", "HEIGHT_FIELD": "h"}


@pytest.fixture
def plots_of(tmp_path):
    def call(changes=None, log=None, **parameters):
        path = table_of(tmp_path / "trees.csv", **{**SHEET, **(changes or {})})
        return frame_of(run("allometry", log, INPUT=path, **{**FIELDS, **parameters})["OUTPUT"])

    return call


def test_a_radius_is_enough(plots_of):
    plots = plots_of(RADIUS=10)
    np.testing.assert_allclose(plots.stems_ha * math.pi, [200, 100])
    assert plots.plot_radius_m.tolist() == [10, 10] and plots.mean_dbh_cm.tolist() == pytest.approx([30, 30])
    assert plots.volume_equations[0] == "france_fagus_sylvatica; france_picea_abies"
    steep = plots_of({"r": [10, None, 20], "slope": [60] * 3}, RADIUS_FIELD="r", SLOPE_FIELD="slope")
    np.testing.assert_allclose(steep.stems_ha * math.pi * steep.plot_radius_m**2, [20_000, 10_000])
    np.testing.assert_allclose(steep.plot_radius_m**2, [50, 200])
    assert "plot_radius_m" not in plots_of(PLOT_AREA=400)


def test_each_tree_of_a_prism_count_stands_for_its_factor(plots_of):
    plots = plots_of(BASAL_AREA_FACTOR=2)
    np.testing.assert_allclose(plots.basal_area_m2_ha, [4, 2])
    # The thin tree stands for four times as many.
    assert plots.mean_dbh_cm[0] == pytest.approx(24) and plots.dominant_height_m[0] == pytest.approx(20)
    cruise = plots_of({"d": [8, 16, 12]}, DBH_UNIT="inches", BASAL_AREA_FACTOR=10, OUTPUT_UNITS="us")
    np.testing.assert_allclose(cruise.basal_area_ft2_acre, [20, 10])
    assert cruise.stems_acre[1] == pytest.approx(10 / (math.pi / 4)) and cruise.qmd_in[1] == pytest.approx(12)


def test_us_units(plots_of):
    metric, us = plots_of(RADIUS=10), plots_of(RADIUS=10, OUTPUT_UNITS="us")
    np.testing.assert_allclose(us.volume_ft3_acre, metric.volume_m3_ha * 14.2913, rtol=1e-5)
    np.testing.assert_allclose(us.agb_tons_acre, metric.agb_t_ha / 2.2417, rtol=1e-5)
    np.testing.assert_allclose(us.lorey_height_ft * 0.3048, metric.lorey_height_m)
    assert us.filter(regex="_(ha|m|cm)$").empty


def test_the_users_own_values_need_no_species(plots_of):
    own, log = {"volume_m3": [0.5, 1.5, None], "price": [10, 30, 20]}, Log()
    settings = {"PLOT_AREA": 400, "SPECIES_FIELD": None, "SUM_FIELDS": list(own)}
    plots = plots_of(own, log, **settings)
    np.testing.assert_allclose(
        plots[["own_volume_m3_ha", "price_ha"]].astype(float), [[50, 1000], [np.nan, 500]]
    )
    assert (
        "BLANK_IS_ZERO" in log.text and plots_of(own, **settings, BLANK_IS_ZERO=True).own_volume_m3_ha[1] == 0
    )


def test_the_report_gives_what_fell_back_and_what_is_mixed(plots_of, tmp_path):
    own = table_of(tmp_path / "own.csv", species=["<b>x"], volume=["vallet"], same_as=["Picea abies"])
    sheet = {"species": ["Prunus avium", "Fagus sylvatica", "<b>x"], "d": [30] * 3, "h": [22] * 3}
    plots = plots_of(sheet, RADIUS=10, REGION="europe", SPECIES_TABLE=own, REPORT=tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    share = plots.volume_m3_ha[0] / 2 / plots.volume_m3_ha.sum()
    assert f"own species have {share:.1%} of the volume" in page and "<b>x" not in page
    assert "do not measure the same" in html.unescape(page) and "Stem and all branches, over bark" in page


def test_chablais(data):
    path = data / "chablais3/tree_inventory_chablais3.csv"
    settings = {"SPECIES_FIELD": "s", "DBH_FIELD": "d", "HEIGHT_FIELD": "h", "PLOT_AREA": 2500}
    plot = frame_of(run("allometry", INPUT=path, **settings)["OUTPUT"]).iloc[0]
    assert 0.44 < plot.volume_m3_ha / (plot.basal_area_m2_ha * plot.lorey_height_m) < 0.52
    assert plot.dominant_height_m == pytest.approx(pd.read_csv(path).nlargest(25, "d").h.mean())


def test_wyoming_against_the_inventorys_own_biomass(data):
    settings = {"INPUT": data / "fia-wyoming/WYtree.csv", "PLOT_FIELD": "PLT_CN", "SPECIES_FIELD": "SPCD"}
    settings.update(DBH_FIELD="DIA", DBH_UNIT="inches", HEIGHT_FIELD="HT", HEIGHT_UNIT="feet")
    settings.update(EXPANSION_FIELD="TPA_UNADJ", SUM_FIELDS="DRYBIO_AG", OUTPUT_UNITS="us")
    for division, tolerance in ("", 0.01), ("M330", 0.003):
        plots = frame_of(run("allometry", **settings, ECODIVISION=division)["OUTPUT"])
        assert plots.agb_tons_acre.notna().all()
        assert 2000 * plots.agb_tons_acre.sum() == pytest.approx(plots.DRYBIO_AG_acre.sum(), rel=tolerance)


def test_nouragues_with_and_without_heights(data):
    settings, log = {"SPECIES_FIELD": ["genus", "species"], "DBH_FIELD": "D", "PLOT_AREA": 10_000}, Log()
    tall = run(
        "allometry",
        INPUT=data / "nouragues/NouraguesHD.csv",
        **settings,
        PLOT_FIELD="plotId",
        HEIGHT_FIELD="H",
    )
    assert frame_of(tall["OUTPUT"]).agb_t_ha.between(300, 500).all()
    plots = frame_of(
        run("allometry", log, INPUT=data / "nouragues/NouraguesTrees.csv", **settings, PLOT_FIELD="Plot")[
            "OUTPUT"
        ]
    )
    assert plots.stems_ha.sum() == 2050 and plots.agb_t_ha.isna().all() and "need heights" in log.text


def test_quatre_montagnes_against_its_published_basal_areas(data):
    folder = data / "quatre-montagnes"
    settings = {"INPUT": folder / "trees.csv", "PLOT_FIELD": "plot_id", "SPECIES_FIELD": "Es", "RADIUS": 15}
    settings.update(DBH_FIELD="Dia_cm", HEIGHT_FIELD="Haut_m", DEAD_VALUES="0, 3, 4", MIN_DBH=7.5)
    settings.update(PLOTS=folder / "quatre_montagnes.csv", X_FIELD="X", Y_FIELD="Y", PLOTS_CRS="EPSG:2154")
    assert frame_of(run("allometry", **settings)["OUTPUT"]).volume_m3_ha.isna().sum() == 8
    plots = frame_of(run("allometry", **settings, SKIP_UNMEASURED=True)["OUTPUT"])
    assert np.isclose(plots.basal_area_m2_ha, plots.G_m2_ha, atol=0.01).sum() >= 72
    assert (plots.volume_m3_ha / plots.basal_area_m2_ha / plots.lorey_height_m).between(0.38, 0.56).all()
