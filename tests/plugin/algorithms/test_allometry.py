"""Trees to plots, against figures worked out apart from the engine."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException
from support.files import box, point, table_of
from support.processing import Log, frame_of, make_layer, run

from foreststock.common import resource_table
from foreststock.engine.synthetic.files import plot_table
from foreststock.engine.synthetic.forest import Forest
from foreststock.engine.synthetic.single_trees import tree_table

FIELDS = {"PLOT_FIELD": "plot", "SPECIES_FIELD": "species", "DBH_FIELD": "d", "HEIGHT_FIELD": "h"}
SHEET = {"plot": ["A", "A", "B"], "species": ["红松"] * 3, "d": [10.0, 30.0, 20.0], "h": [8.0, 16.0, 12.0]}
VOLUMES = np.array([0.0360 + 0.5674, 0.1993]) * 25


@pytest.fixture
def allometry(tmp_path):
    def call(changes=None, log=None, output="OUTPUT", **parameters):
        path = table_of(tmp_path / "trees.csv", **{**SHEET, **(changes or {})})
        parameters = {**FIELDS, "PLOT_AREA": 400, "TREES": "TEMPORARY_OUTPUT", **parameters}
        return frame_of(run("allometry", log, INPUT=path, **parameters)[output])

    return call


# For a tree of 20 cm and 12 m.
EXPECTED = {
    "larix_olgensis": 0.1693,
    "pinus_koraiensis": 0.1993,
    "pinus_sylvestris": 0.1796,
    "form_factor": 0.1885,
    "quercus": 134,
    "robinia": 102,
    "pinus_tabuliformis": 122,
    "chave2014": 121,
    "jenkins_aspen": 139.8,
    "jenkins_birch": 176.4,
    "jenkins_mixed_hardwood": 142.6,
    "jenkins_oak": 196,
    "jenkins_cedar_larch": 114,
    "jenkins_douglas_fir": 162.3,
    "jenkins_fir": 133.6,
    "jenkins_pine": 117,
    "jenkins_spruce": 135.6,
    "jenkins_woodland": 80.3,
}


@pytest.mark.parametrize("equation", resource_table("equations"), ids=lambda row: row["name"])
def test_each_equation_gives_its_known_value(allometry, equation):
    kind, name = equation["gives"], equation["name"]
    trees = allometry(output="TREES", **{f"{kind.upper()}_EQUATION": name}, WOOD_DENSITY=0.45)
    assert trees["volume_m3" if kind == "volume" else "agb_kg"][2] == pytest.approx(EXPECTED[name], rel=0.005)


def test_plot_figures(allometry):
    first = allometry().iloc[0]
    expected = {
        "volume_m3_ha": VOLUMES[0],
        "agb_t_ha": (21.57 + 313) / 40,
        "basal_area_m2_ha": 0.625 * math.pi,
    }
    expected.update(stems_ha=50, mean_height_m=12, lorey_height_m=15.2, qmd_cm=500**0.5, tree_count=2)
    assert first[list(expected)].to_dict() == pytest.approx(expected, rel=0.001)


@pytest.mark.parametrize(
    ("changes", "settings"),
    [
        ({"d": [100, 300, 200]}, {"DBH_UNIT": "mm"}),
        ({"d": np.array(SHEET["d"]) * math.pi / 2.54}, {"DBH_UNIT": "girth_inches"}),
        ({"h": np.array(SHEET["h"]) / 0.3048}, {"HEIGHT_UNIT": "feet"}),
        (
            {
                "species": ["PINUS  KORAIENSIS", "pinus_koraiensis Siebold & Zucc.", " 红 松"],
                "plot": ["A", "a ", "B"],
            },
            {},
        ),
        ({"area": [400, None, 400]}, {"PLOT_AREA": None, "PLOT_AREA_FIELD": "area"}),
        ({"tpa": [10.11714] * 3}, {"PLOT_AREA": None, "EXPANSION_FIELD": "tpa", "EXPANSION_UNIT": "acre"}),
        ({"slope": [75] * 3}, {"PLOT_AREA": 500, "SLOPE_FIELD": "slope", "SLOPE_UNIT": "percent"}),
        ({"slope": [60] * 3}, {"PLOT_AREA": 800, "SLOPE_FIELD": "slope"}),
        ({"Year": [2019, 2019, 2021]}, {"YEAR": "latest"}),
    ],
)
def test_other_ways_to_write_the_same_trees(allometry, changes, settings):
    np.testing.assert_allclose(allometry(changes, **settings).volume_m3_ha, VOLUMES, rtol=0.001)


def test_nested_circles_and_trees_that_are_left_out(allometry):
    nested = allometry(PLOT_AREA=None, NESTED_RADII="20=10; 5=5")
    np.testing.assert_allclose(nested.stems_ha * math.pi, [500, 100])
    assert allometry(MIN_DBH=20).tree_count.tolist() == [1, 1]
    dead = allometry({"state": ["ok", "ok", "Dead"]}, STATUS_FIELD="state", DEAD_VALUES="dead")
    assert dead.volume_m3_ha[1] == 0 and pd.isna(dead.qmd_cm[1])
    assert allometry({"species": ["红松", "shrub", "红松"]}, EXCLUDE_SPECIES="Shrub").tree_count.tolist() == [
        1,
        1,
    ]
    assert allometry({"plot": ["A"] * 3, "year": [2010, 2020, 2020]}, YEAR=2010).tree_count.tolist() == [1]


def test_what_is_unknown_never_becomes_zero(allometry):
    plots = make_layer([box(0, 0, 20, 20), box(50, 0, 20, 20), box(99, 0, 20, 20)], name=["b", "C", "A"])
    joined = {"PLOTS": plots, "PLOTS_FIELD": "name", "PLOT_AREA": None, "REGION": "china"}
    np.testing.assert_allclose(allometry(**joined).volume_m3_ha, [VOLUMES[1], np.nan, VOLUMES[0]], rtol=0.002)
    assert allometry(**joined, EMPTY_PLOTS=True).volume_m3_ha[1] == 0
    only_an_id = {"species": ["红松", "红松", None], "d": [10, 30, None], "h": [8, 16, None]}
    assert (
        pd.isna(allometry(only_an_id).volume_m3_ha[1])
        and allometry(only_an_id, EMPTY_PLOTS=True).volume_m3_ha[1] == 0
    )
    log = Log()
    assert (
        allometry({"d": [None, 30, 20]}, log).volume_m3_ha.isna().tolist() == [True, False]
        and "row 2" in log.text
    )
    mixed = allometry({"species": ["红松", "x1", "红松"]}, BIOMASS_EQUATION="jenkins_pine")
    assert mixed.volume_m3_ha.isna().tolist() == [True, False] and mixed.agb_t_ha.notna().all()
    with pytest.raises(
        QgsProcessingException, match=r"match no plot of “plots”: B\. Plots with no trees: B2"
    ):
        allometry(PLOTS=make_layer([point(0, 0)] * 2, plot=["A", "B2"]))


def test_the_users_own_codes_and_equations(allometry, tmp_path):
    own = table_of(
        tmp_path / "own.csv",
        Species=["1", "2", "3"],
        same_as=["Pinus koraiensis", "", "Picea abies"],
        biomass=["", "0.1 * dbh^2 * h * rho", "Jenkins_Spruce"],
        volume=["", "form_factor", ""],
        density=[None, 0.4, None],
        max_dbh=[None, 25, None],
    )
    log = Log()
    trees = allometry({"species": [1.0, 2.0, 3.0]}, log, "TREES", SPECIES_TABLE=own, REGION="china")
    np.testing.assert_allclose(trees.agb_kg, [21.57, 576, 135.6], rtol=0.001)
    assert trees.outside_range.tolist() == [False, True, False] and "1 trees lie outside" in log.text


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("0.946835 + 0.214*(D^2*H) + 0.77*(D^2*H)^0.679 + 0.848*(D^2*H)^0.594", "row 2.*solid cylinder"),
        ("__import__('os').getcwd()", "field “biomass”, row 2.*cannot be read"),
        ("a * D", "“a” is unknown"),
        ("D - 15", "impossible"),
    ],
)
def test_bad_equations_are_stopped(allometry, tmp_path, formula, words):
    with pytest.raises(QgsProcessingException, match=words):
        allometry(SPECIES_TABLE=table_of(tmp_path / "own.csv", species=["红松"], biomass=[formula]))


@pytest.mark.parametrize(
    ("changes", "settings", "words"),
    [
        ({"species": ["红松", "Fagsu", None]}, {"REGION": "china"}, "“Fagsu”, an empty cell"),
        ({"d": [0.1, 0.3, 0.2]}, {}, "row 2.*in metres"),
        ({"d": [10, 0.3, 20]}, {}, "row 3.*in metres"),
        ({"d": [100, 300, 200]}, {}, "millimetres"),
        ({"h": [26, 52, 45]}, {}, "in feet"),
        ({"h": [8, 160, 12]}, {}, "row 3.*decimal mark"),
        ({"h": [8, None, 12]}, {}, "row 3.*has no height"),
        ({"plot": ["A", None, "B"]}, {}, "row 3.*no plot id"),
        ({"plot": ["4.04047E+13"] * 3}, {}, "rounded the id"),
        ({"INVYR": [2010, 2020, 2020]}, {}, "2010, 2020 in “INVYR”"),
        ({}, {"PLOT_AREA": None}, "size is unknown"),
        ({}, {"NESTED_RADII": "0=5"}, "Keep one"),
        ({"species": ["x1"] * 3}, {"BIOMASS_EQUATION": "chave2014"}, "wood density"),
    ],
)
def test_slips_are_stopped_with_their_cause(allometry, changes, settings, words):
    with pytest.raises(QgsProcessingException, match=words):
        allometry(changes, **settings)


@given(
    separator=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "gbk", "utf-16"]),
    title=st.sampled_from(["", "样地调查 2024\n\n"]),
    ending=st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_however_the_sheet_is_saved(tmp_path_factory, separator, encoding, title, ending):
    sheet = pd.DataFrame(
        {**SHEET, "plot": ["12345678901234567891"] * 2 + ["12345678901234567892"], "note": "NA"}
    )
    text = sheet.to_csv(
        sep=separator, decimal="," if separator == ";" else ".", index=False, lineterminator=ending
    )
    path = tmp_path_factory.mktemp("sheet") / "trees.csv"
    path.write_bytes((title + text).encode(encoding))
    plots = frame_of(run("allometry", INPUT=path, **FIELDS, PLOT_AREA=400, ENCODING=encoding)["OUTPUT"])
    np.testing.assert_allclose(plots.volume_m3_ha, VOLUMES, rtol=0.001)
    assert plots["plot"].tolist() == sheet["plot"].unique().tolist()


def test_the_synthetic_sheet_gives_the_true_volume(allometry):
    forest = Forest(200)
    plots = plot_table(forest, 150, noise=0)
    sheet = tree_table(forest, plots).frame.set_axis(list(SHEET), axis=1)
    volumes = allometry(sheet.to_dict("list"), VOLUME_EQUATION="form_factor").volume_m3_ha
    assert volumes.sum() == pytest.approx(plots.frame.volume_m3_ha.sum(), rel=0.03)


def test_chablais(data, tmp_path):
    path = data / "chablais3/tree_inventory_chablais3.csv"
    names = {"ABAL": "Abies", "PIAB": "Picea", "FASY": "Fagus", "BEPE": "Betula", "TABA": "Tsuga"}
    names.update(dict.fromkeys(["ACPS", "FREX", "SOAU", "ULGL"], "Ulmus"))
    codes = table_of(tmp_path / "codes.csv", species=list(names), same_as=list(names.values()))
    settings = {"INPUT": path, "SPECIES_FIELD": "s", "PLOT_AREA": 2500, "SPECIES_TABLE": codes}
    settings.update(VOLUME_EQUATION="form_factor", BIOMASS_EQUATION="jenkins")
    plot = frame_of(run("allometry", **settings, DBH_FIELD="d", HEIGHT_FIELD="h")["OUTPUT"]).iloc[0]
    trees = pd.read_csv(path)
    assert plot.volume_m3_ha == pytest.approx((2 * math.pi * (trees.d / 200) ** 2 * trees.h).sum())
    assert plot.stems_ha == 440 and 100 < plot.agb_t_ha < 200
    with pytest.raises(QgsProcessingException, match="swapped"):
        run("allometry", **settings, DBH_FIELD="h", HEIGHT_FIELD="d")


def test_nouragues_with_hidden_heights(data, allometry):
    trees = pd.read_csv(data / "nouragues/NouraguesHD.csv")
    sheet = {"plot": trees.plotId, "species": trees.genus, "d": trees.D, "h": trees.H}
    settings = {"BIOMASS_EQUATION": "chave2014", "WOOD_DENSITY": 0.65, "PLOT_AREA": 10_000}
    assert allometry(sheet, **settings).agb_t_ha.between(300, 500).all()
    filled = allometry({**sheet, "h": trees.H.where(trees.index % 2 == 0)}, output="TREES", **settings)
    errors = (filled.height_m - trees.H)[filled.height_fitted].dropna()
    assert len(errors) > 400 and abs(errors.mean()) < 0.5 and errors.std() < 4.6


def test_jenkins_against_wyomings_own_biomass(data, tmp_path):
    groups = {
        "pine": [101, 106, 108, 113, 122],
        "fir": [19],
        "spruce": [93, 96],
        "douglas_fir": [202],
        "oak": [823],
    }
    groups.update(woodland=[65, 66, 475], aspen=[745, 746, 749], birch=[313, 375], mixed_hardwood=[544])
    codes = {code: f"jenkins_{group}" for group, members in groups.items() for code in members}
    result = run(
        "allometry",
        INPUT=data / "fia-wyoming/WYtree.csv",
        PLOTS=data / "fia-wyoming/plots.csv",
        SPECIES_TABLE=table_of(tmp_path / "codes.csv", species=list(codes), biomass=list(codes.values())),
        PLOT_FIELD="PLT_CN",
        PLOTS_FIELD="CN",
        SPECIES_FIELD="SPCD",
        DBH_FIELD="DIA",
        DBH_UNIT="inches",
        HEIGHT_FIELD="HT",
        HEIGHT_UNIT="feet",
        EXPANSION_FIELD="TPA_UNADJ",
        EXPANSION_UNIT="acre",
        STATUS_FIELD="STATUSCD",
        DEAD_VALUES="2",
    )
    plots = frame_of(result["OUTPUT"]).query("agb_t_ha > 0")
    ours, theirs = plots.agb_t_ha, plots.agb_t_ha_plot
    print(len(plots), ours.mean(), theirs.mean(), ours.corr(theirs))
    assert len(plots) > 480 and 1 < ours.sum() / theirs.sum() < 1.4 and ours.corr(theirs) > 0.95
