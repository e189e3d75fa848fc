"""The published equations against their sources' own figures, and the names and places that lead to them."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from foreststock.common import resource_table
from foreststock.common.errors import InputError
from foreststock.common.field_inputs import Equations, PlotFigures, PlotLayout, TreeList
from foreststock.common.inputs import TableInput, TableOutput
from foreststock.engine.inventory.equations import describe_equation
from foreststock.engine.inventory.quantity import unit_in_name
from foreststock.engine.inventory.regions import choose_region
from foreststock.engine.inventory.taxa import meanings
from foreststock.engine.jobs.allometry import allometry

NORDIC = ["Pinus sylvestris", "Picea abies", "Betula pendula"]


@pytest.fixture(scope="module")
def results_of(tmp_path_factory):
    folder = tmp_path_factory.mktemp("equations")

    def call(sheet, layout=None, figures=None, **equations):
        """The plots and the trees. The sheet's columns are the plot, species, diameter and height."""
        sheet = pd.DataFrame({"plot": 1, **sheet})
        sheet.to_csv(folder / "list.csv", index=False)
        plot, species, dbh, height = [*sheet, ""][:4]
        trees = TreeList(
            TableInput(str(folder / "list.csv")),
            dbh,
            plot,
            [species],
            height,
            check_sizes=False,
            check_repeats=False,
        )
        outputs = [TableOutput(str(folder / f"{name}.csv"), "CSV") for name in ("plots", "trees")]
        allometry(
            trees,
            layout or PlotLayout(plot_area=400),
            Equations(**equations),
            figures or PlotFigures(),
            *outputs,
        )
        return [pd.read_csv(output.path) for output in outputs]

    return call


@pytest.fixture(scope="module")
def published(data):
    return lambda name: pd.read_csv(data.parent / "equations" / f"{name}.csv", dtype={"DIVISION": str})


# Check values


def test_nsvbs_worked_examples(results_of, published):
    examples = published("us-nsvb/worked_examples")
    sheet = examples[["SPCD", "dbh_in", "height_ft", "DIVISION"]]
    trees = results_of(sheet, figures=PlotFigures(output_units="us"), ecodivision="DIVISION")[1]
    np.testing.assert_allclose(trees.volume_ft3, examples.stem_wood_volume, rtol=1e-6)
    np.testing.assert_allclose(trees.agb_lb[:3], examples.total_agb[:3], rtol=1e-6)


def test_nsvbs_variants(results_of):
    sheet = {"SPCD": [131, 131, 131, 800], "dbh_in": 20, "height_ft": 60}
    sheet.update(ECOSUBCD=["232Ca", " 231Aa", "M231Aa", ""], STDORGCD=[0, 1, 1, 1])
    trees = results_of(sheet, figures=PlotFigures(output_units="us"))[1]
    ids = ["131_230", "131_230_planted", "131_planted", "800"]
    assert trees.volume_equation.tolist() == [f"nsvb_wood_{id}" for id in ids]
    # The form with a varying exponent gives a hundredth of this in one public copy.
    assert 0.35 < trees.volume_ft3[3] / (np.pi * (20 / 24) ** 2 * 60) < 0.4


def test_canadas_four_components(results_of, published):
    rows = published("canada-national/coefficients").sort_values("source")
    rows = rows.drop_duplicates(["species_code", "inputs"], keep="last").query("species_code != 'ALL'")
    for inputs, height in ("DH", {"h": 17}), ("D", {}):
        own = rows[rows.inputs == inputs]
        parts = ("wood", "bark", "branches", "foliage")
        expected = sum(
            own[f"b{part}1"] * 20.0 ** own[f"b{part}2"] * 17.0 ** own[f"b{part}3"] for part in parts
        )
        trees = results_of({"species": own.species_code, "d": 20, **height}, region="canada")[1]
        np.testing.assert_allclose(trees.agb_kg, expected, rtol=1e-6)


def test_laasasenaho_against_measured_trees(results_of, published):
    measured = published("nordic/measured_tree_volumes").query("dataset == 'climbed' and dbh >= 5")
    trees = results_of(measured[["species", "dbh", "h", "v"]], region="nordic")[1]
    totals = trees.groupby("species")[["volume_m3", "v"]].sum()
    np.testing.assert_allclose(1000 * totals.volume_m3, totals.v, rtol=0.004)


@pytest.mark.parametrize("family", ["repola", "marklund"])
def test_nordic_biomass_adds_up_its_components(results_of, published, family):
    d, h = 25, 20
    if family == "repola":
        c, s = published("nordic/repola_biomass").query("component not in ['stump', 'roots']"), 2 + 1.25 * d
        logs = (
            c.b_d * s / (s + c.k_d)
            + c.b_hfrac * h / (h + c.k_h)
            + (c.var_u + c.var_e) / 2
            + np.log(c.multiplier)
        )
    else:
        c = published("nordic/marklund1988_biomass").query(
            "component.str.contains('stem|branches')", engine="python"
        )
        logs = c.b_d * d / (d + c.k_d)
    expected = np.exp(c.b0 + logs + c.b_lnh * np.log(h) + c.b_h * h).groupby(c.species).sum()
    trees = results_of({"species": NORDIC, "d": d, "h": h}, region="nordic", biomass_equation=family)[1]
    np.testing.assert_allclose(trees.agb_kg, expected[["pine", "spruce", "birch"]], rtol=1e-6)


def test_frances_reference_predictions(results_of, published):
    reference = published("europe/france_stem_volume_7cm_check")
    names = reference.species.replace({"Quercus robur_petraea": "Quercus"})
    trees = results_of({"species": names, "d": reference.d130, "h": reference.h_tot}, region="europe")[1]
    np.testing.assert_allclose(1000 * trees.volume_m3, reference.pred, rtol=1e-6)


def test_vallet_and_forrester(results_of, published):
    v = published("europe/vallet2006_total_volume")
    trees = results_of({"species": v.species, "d": 40, "h": 28}, region="europe", volume_equation="vallet")[1]
    girth = 40 * np.pi
    form = (v.a + v.b * girth + v.c * girth**0.5 / 28) * (1 + v.d / girth**2)
    np.testing.assert_allclose(trees.volume_m3, form * np.pi * 0.2**2 * 28, rtol=1e-5)
    f = published("europe/forrester2017_biomass").query("component == 'aboveground' and dbh_max_cm >= 40")
    f = f[~f.taxon.str.contains("/|Broad|Conifers")]
    trees = results_of({"species": f.taxon, "d": 40}, region="europe")[1]
    np.testing.assert_allclose(trees.agb_kg, f.cf * np.exp(f.ln_b0) * 40**f.b1, rtol=1e-6)


def test_chaves_total_at_nouragues(results_of, data):
    """The BIOMASS package's vignette: its height model, and its mean of 1702.5 t."""
    heights = pd.read_csv(data / "nouragues/NouraguesHD.csv").dropna(subset="H")
    log_d = np.log(heights.D)
    terms = np.polyfit(log_d, np.log(heights.H), 2, w=np.sqrt(heights.D**2 * heights.H))
    sheet = pd.read_csv(data / "nouragues/NouraguesTrees.csv")
    h = np.exp(np.polyval(terms, np.log(sheet.D)) + 0.224**2 / 2)
    sheet = {"plot": sheet.Plot, "species": sheet.Genus + " " + sheet.Species, "d": sheet.D, "h": h}
    plots, trees = results_of(sheet, PlotLayout(plot_area=10_000))
    assert plots.agb_t_ha.sum() == pytest.approx(1702.5, rel=0.005)
    assert (trees.biomass_match == "group").sum() == 173


def test_the_traps_of_odd_trees(results_of):
    pines = results_of({"species": "Pinus sylvestris", "d": 2, "h": [1.2, 1.31, 2, 3, 4]}, region="nordic")[1]
    assert pines.volume_m3.is_monotonic_increasing and pines.volume_m3.max() < 0.002
    birches = results_of({"species": "Betula", "d": [7, 30, 60, 90], "h": [9, 22, 25, 25]}, region="europe")[
        1
    ]
    assert birches.volume_m3[0] == 0 and birches.volume_m3.is_monotonic_increasing
    assert birches.outside_range.tolist() == [False, False, True, True]
    firs = results_of({"species": "subalpine fir", "d": 60, "h": [3, 28]}, region="canada")[1]
    assert firs.agb_kg[0] < firs.agb_kg[1]


def test_every_equation_says_what_it_is():
    ids = [row["name"] for row in resource_table("equations")]
    for table in "united_states", "canada", "nordic", "europe":
        ids += [row["id"] for row in resource_table(f"trees/{table}")]
    assert len(set(ids)) == len(ids) and all(all(describe_equation(id)) for id in ids)
    assert describe_equation("0.1 * D^2") == ("0.1 * D^2", "", "")


# Names


@pytest.mark.parametrize(
    ("name", "region", "expected"),
    [
        ("PICEA ABIES (L.) H.Karst.", "europe", "Picea abies"),
        ("picea_excelsa", "europe", "Picea abies"),
        ("Pinus nigra J.F.Arnold ssp. laricio Maire", "europe", "Pinus nigra subsp. laricio"),
        ("Abies Mill.", "europe", "Abies"),
        ("P. sylvestris", "nordic", "Pinus sylvestris"),
        ("Scots pine", "nordic", "Pinus sylvestris"),
        ("oak spp.", "europe", "Quercus"),
        ("Douglas fir", "canada", "Pseudotsuga menziesii"),
        ("sycamore", "europe", "Acer pseudoplatanus"),
        ("sycamore", "united_states", "Platanus occidentalis"),
        ("POTR", "europe", "Populus tremula"),
        ("potr", "united_states", "Populus tremuloides"),
        ("ACCA", "europe", "Acer campestre"),
        ("ULsp", "europe", "Ulmus"),
        ("ACSA", "united_states", "Acer saccharinum, Acer saccharum"),
        ("PIPI", "europe", "Pinus pinaster, Pinus pinea"),
        ("PIAB", "tropics", ""),
        ("Fichte", "europe", ""),
    ],
)
def test_names(name, region, expected):
    assert ", ".join(sorted(taxon.name for taxon in meanings(name, frozenset({region})))) == expected


def test_a_species_takes_its_genuss_equation_or_its_groups(results_of):
    names = ["Picea abies", "Picea omorika", "Taxus baccata", "Prunus avium", "other broadleaf"]
    trees = results_of({"species": names, "d": 30, "h": 20}, region="europe")[1]
    assert trees.volume_match.tolist() == ["species", "genus", "group", "group", "group"]
    assert trees.volume_equation.tolist() == ["france_picea_abies"] * 3 + ["france_fagus_sylvatica"] * 2


# Regions


@pytest.mark.parametrize(
    ("places", "expected"),
    [
        (
            [(24.3, 61.8), (19.9, 60.2), (13.2, 55.7), (25.0, 57.0)],
            "nordic",
        ),  # Finland, Åland, Scania, Latvia
        (
            [(12.3, 55.95), (14.9, 55.1), (9.1, 42.2), (-4.5, 57.3), (20.9, 42.6)],
            "europe",
        ),  # Denmark to Kosovo
        (
            [(-147.7, 64.8), (-134.4, 58.3), (-69.0, 47.0), (-114.0, 48.85)],
            "united_states",
        ),  # Alaska, Maine, Montana
        (
            [(-135.1, 60.7), (-123.5, 48.5), (-81.2, 43.0), (-114.0, 49.15)],
            "canada",
        ),  # Yukon, Victoria, Ontario
        ([(-114.0, 49.0), (-114.0, 49.3)], "canada"),
        ([(128.9, 47.2), (117.0, 36.2)], "china"),
        ([(-52.7, 4.1), (-155.3, 19.5), (55.5, -21.1)], "tropics"),  # French Guiana, Hawaii, Réunion
        ([(-114.0, 49.0)], "canada united_states"),
        ([(109.5, 18.9)], "china tropics"),  # Hainan
        ([(-114.0, 48.5), (-114.0, 49.5)], ""),
        ([(138.0, 36.0)], ""),  # Japan
        ([(34.3, 61.8)], ""),  # Karelia
        ([(172.0, -42.5)], ""),  # New Zealand
    ],
)
def test_places(places, expected):
    assert " ".join(sorted(choose_region(np.array(places), Counter()).candidates)) == expected


@pytest.mark.parametrize(
    ("field", "names", "start"),
    [
        ("species", ["樟子松"], "pinus_sylvestris"),
        ("species", ["Pinus sylvestris", "Larix olgensis"], "pinus_sylvestris"),
        ("species", ["PISY", "FASY"], "france"),
        ("SPCD", [130], "nsvb"),
        ("species", ["Pinus taeda"], "nsvb"),
    ],
)
def test_species_that_tell_their_region(results_of, field, names, start):
    assert results_of({field: names, "d": 20, "h": 15})[1].volume_equation[0].startswith(start)


@pytest.mark.parametrize(
    ("names", "more", "words"),
    [
        (["Pinus sylvestris"], {}, "could be of china or nordic or europe. Set REGION"),
        (NORDIC * 10 + ["Fagus sylvatica"], {}, "nordic or europe. Set REGION"),
        (["Picea mariana"], {}, "united_states or canada. Set REGION"),
        ([12, 10], {}, "If the numbers are FIA's codes"),
        (NORDIC, {"lon": 48, "lat": 8}, "x and y are not swapped"),
        (["Pinus ponderosa"], {"lon": 107, "lat": 37}, "signs of the coordinates"),
        (["红松"], {"lon": 24, "lat": 62}, "not usual there"),
        (["Picea abies"], {"lon": 40, "lat": 58}, "No region's equations cover"),
        (["ACSA"], {"lon": -72, "lat": 44}, r"“ACSA” \(Acer saccharinum or Acer saccharum\)"),
    ],
)
def test_doubts_stop_the_run(results_of, names, more, words):
    with pytest.raises(InputError, match=words):
        results_of({"species": names, "d": 20, "h": 15, **more})


def test_a_chosen_volume_equation_needs_no_region_and_no_density(results_of):
    for place in {}, {"lon": -52.7, "lat": 4.1}:
        plots = results_of({"species": ["x1"], "d": 20, "h": 15, **place}, volume_equation="form_factor")[0]
        assert (
            plots.volume_m3_ha[0] == pytest.approx(25 * 0.5 * np.pi * 0.01 * 15)
            and plots.agb_t_ha.isna().all()
        )


# Plots


@settings(max_examples=8)
@given(seed=st.integers(0, 999), by=st.sampled_from(["species", "genus", "group"]), us=st.booleans())
def test_parts_add_up_and_dominant_height_is_that_of_the_thickest(results_of, seed, by, us):
    random = np.random.default_rng(seed)
    names = random.choice([*NORDIC, "Pinus contorta", "Quercus log", "unknown"], 40)
    sheet = pd.DataFrame(
        {"plot": random.integers(0, 4, 40), "species": names, "d": random.uniform(5, 50, 40)}
    )
    sheet["h"] = 2 * sheet.d**0.7 * random.uniform(0.8, 1.2, 40)
    figures = PlotFigures(by, ["7.5", "15"], output_units="us" if us else "metric")
    plots = results_of(sheet, figures=figures, region="nordic")[0].set_index("plot").sort_index()
    unit = "ft3_acre" if us else "m3_ha"
    parts = plots.filter(regex=f"^volume_.+_{unit}$")
    assert all(unit_in_name(name) == (unit, True) for name in parts) and parts.notna().all(axis=None)
    for split in parts.iloc[:, :-3], parts.iloc[:, -3:]:
        np.testing.assert_allclose(split.sum(axis=1), plots[f"volume_{unit}"], rtol=1e-12)
    thickest = sheet.sort_values("d").groupby("plot").tail(4).groupby("plot").h.mean()
    np.testing.assert_allclose(plots.dominant_height_ft * 0.3048 if us else plots.dominant_height_m, thickest)
