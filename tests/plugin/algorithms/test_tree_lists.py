"""Tree lists with several visits, dead trees, and units in their fields' names."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qgis.core import QgsProcessingException
from support.processing import Log, run

ACRE = 0.40468564224  # hectares
DEFAULTS = {"PLOT_FIELD": "plot", "DBH_FIELD": "dbh", "PLOT_AREA": 400, "BIOMASS_EQUATION": "jenkins_spruce"}


@pytest.fixture(scope="module")
def plots_of(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trees")

    def call(trees, log=None, **parameters):
        trees.to_csv(folder / "trees.csv", index=False)
        run(
            "allometry",
            log,
            INPUT=folder / "trees.csv",
            **{**DEFAULTS, **parameters},
            OUTPUT=folder / "plots.csv",
        )
        return pd.read_csv(folder / "plots.csv").sort_values("plot")

    return call


def stand(seed=0, trees=16):
    """Three plots."""
    plot, tree = np.divmod(np.arange(3 * trees), trees)
    dbh = np.random.default_rng(seed).uniform(12, 45, len(plot)).round(1)
    return pd.DataFrame({"plot": plot + 1, "tree": tree + 1, "dbh": dbh})


def visits(field, labels, seed=0):
    """The same trees, each growing at its own rate."""
    first = stand(seed)
    growth = np.random.default_rng(seed + 1).uniform(0.2, 2.5, len(first))
    return [
        first.assign(dbh=(first.dbh + n * growth).round(1), **{field: label})
        for n, label in enumerate(labels)
    ]


def assert_counts(plots, trees):
    """That the plots hold just these trees."""
    basal_areas = (np.pi * (trees.dbh / 200) ** 2).groupby(trees["plot"].to_numpy()).sum() * 25
    np.testing.assert_allclose(plots.basal_area_m2_ha, basal_areas, rtol=1e-6)


# Visits


@pytest.mark.parametrize("has_numbers", [True, False])
@pytest.mark.parametrize(
    ("field", "labels", "first"),
    [
        ("ANO", [2009, 2014, 2019], 2009),
        ("Aufnahmejahr", [2009, 2014], 2009),
        ("census", [1, 2, 3], 1),
        ("Campaña", ["C9", "C10"], "c9"),
        ("调查期", [7, 8], 7),
        ("eventID", ["vst_2015", "vst_2018"], 2015),
        ("AAR", [2009, 2014], 2009),
        ("when", ["2019-04-02", "2019-10-28"], None),
        ("Datum", ["28.06.2009", "03.07.2014"], 2009),
        ("date", [20090628, 20140703], 2009),
        ("Census Date", [2009.49, 2014.51], 2009),
    ],
)
def test_one_visit_is_chosen_whatever_its_field_is_called(plots_of, field, labels, first, has_numbers):
    each = visits(field, labels)
    trees = pd.concat(each[::-1]).drop(columns=[] if has_numbers else "tree")
    with pytest.raises(QgsProcessingException, match=f"several visits.* in “{field}”. Set YEAR"):
        plots_of(trees)
    assert_counts(plots_of(trees, YEAR="latest"), each[-1])
    if first:
        assert_counts(plots_of(trees, YEAR=first), each[0])


@settings(max_examples=15)
@given(
    seed=st.integers(0, 999), number=st.sampled_from(["tree", "Baum-Nr", "xyz"]), revisited=st.integers(1, 3)
)
def test_diameters_show_visits_under_names_that_say_nothing(plots_of, seed, number, revisited):
    before, after = visits("q", ["pre", "post"], seed)
    trees = pd.concat([before, after[after["plot"] <= revisited]]).rename(columns={"tree": number})
    with pytest.raises(QgsProcessingException, match="If “q” tells visits apart, give it as YEAR_FIELD"):
        plots_of(trees)
    assert_counts(plots_of(trees, YEAR_FIELD="q", YEAR="pre"), before)


def test_trees_without_numbers_show_their_visits_by_their_order(plots_of):
    with pytest.raises(QgsProcessingException, match="the same trees for each value of “q”"):
        plots_of(pd.concat(visits("q", [1, 2, 3])).drop(columns="tree"))


def test_monthly_visits_and_a_partial_one(plots_of):
    each, log = visits("date", ["2020-05-14", "2020-06-15"]), Log()
    each[1].loc[::2, "date"] = "2020-06-16"
    each[1] = each[1].iloc[:-12]
    assert_counts(plots_of(pd.concat(each), log, YEAR="latest"), each[1])
    assert "far fewer trees than an earlier one: row 82 (plot 3)" in log.text


def test_what_cannot_be_sorted_into_visits_stops_the_run(plots_of):
    unmarked = pd.concat(visits("q", "ab")).drop(columns="q")
    for trees in unmarked, pd.concat([stand(), stand().iloc[[4]]]):
        with pytest.raises(
            QgsProcessingException, match=r"row 50 .* repeats row [26] .*one row for each tree"
        ):
            plots_of(trees)
    assert_counts(plots_of(unmarked, CHECK_REPEATS=False), unmarked)
    with pytest.raises(
        QgsProcessingException, match=r"post, pre in “q”\. Set YEAR to one of them\.|pre, post"
    ):
        plots_of(pd.concat(visits("q", ["pre", "post"])), YEAR_FIELD="q", YEAR="latest")
    with pytest.raises(QgsProcessingException, match="day first or month first"):
        plots_of(pd.concat(visits("date", ["03/09/2020", "09/03/2020"])), YEAR="latest")


def test_two_visits_in_the_chosen_year(plots_of):
    each = [one.assign(year=2020) for one in visits("visit", [1, 2])]
    with pytest.raises(QgsProcessingException, match="1, 2 in “visit”"):
        plots_of(pd.concat(each), YEAR=2020)
    assert_counts(plots_of(pd.concat(each), YEAR="latest"), each[1])


def test_a_visit_may_last_over_the_new_year(plots_of):
    old, new = visits("date", ["2015-06-20", "2020-12-30"])
    new.loc[::2, "date"] = "2021-01-04"
    for year in "latest", 2020:
        assert_counts(plots_of(pd.concat([old, new]), YEAR=year), new)


def honest_lists(seed):
    random, trees = np.random.default_rng(seed), stand(seed)
    halves = pd.concat([trees.assign(part="E"), stand(seed + 1).assign(part="W")])
    forks = trees[random.random(len(trees)) < 0.2]
    forks = forks.assign(dbh=(forks.dbh * random.uniform(0.5, 0.95, len(forks))).round(1))
    twins = pd.concat([trees.assign(stem=1), trees.assign(stem=2, dbh=trees.dbh - 0.5)])
    tally = pd.DataFrame(
        [(1, kind, d) for kind in ("fir", "oak") for d in range(10, 60, 5)], columns=["plot", "kind", "dbh"]
    )
    return {
        "subplots": halves.rename(columns={"part": "SUBP"}),
        "subplots under any name": halves,
        "subplots that no field marks": halves.drop(columns="part"),
        "no numbers, sorted by size": halves.drop(columns="tree").sort_values(["plot", "part", "dbh"]),
        "forked trees": pd.concat([trees, forks]).sort_values(["plot", "tree"], kind="stable"),
        "numbered stems": twins,
        "a tally": tally.assign(n=random.integers(1, 4, len(tally)), nr=np.arange(len(tally)) % 10),
        "two days' work": trees.assign(date=np.where(trees.tree < 9, "2020-06-29", "2020-06-30")),
        "planted in two years": trees.drop(columns="tree").assign(
            planting_year=random.choice([1975, 1990], len(trees))
        ),
        "points of measurement": trees.assign(point_of_measurement=np.where(trees.tree % 3, 1.3, 2.0)),
        "plots of different years": trees.assign(Jahr=2018 + trees["plot"]),
        "untagged trees": trees.assign(tree=trees.tree.where(trees.tree < 9)),
    }


@settings(max_examples=4)
@given(seed=st.integers(0, 999))
@pytest.mark.parametrize("kind", honest_lists(0))
def test_honest_lists_count_whole(plots_of, kind, seed):
    trees = honest_lists(seed)[kind]
    assert_counts(plots_of(trees), trees)


# Dead trees


def with_status(field, live, dead):
    trees = stand()
    is_dead = trees.index % 5 == 0
    return trees.assign(**{field: np.where(is_dead, np.resize(dead, 48), np.resize(live, 48))}), trees[
        ~is_dead
    ]


@pytest.mark.parametrize(
    ("field", "live", "dead"),
    [
        ("status", ["live"], ["dead", "Removed"]),
        ("Tree condition", ["Healthy", "dead top", "half dead", "broken", ""], ["Standing dead", "snag"]),
        ("plantStatus", ["Live, insect damaged", "Live"], ["Dead, broken bole", "Downed"]),
        ("Zustand", ["lebend"], ["tot", "dürr"]),
        ("État", ["vivant"], ["mort"]),
        ("estado", ["V"], ["M"]),
        ("立木状态", ["活立木"], ["枯立木"]),
        ("status", ["A"], ["D", "G"]),
        ("live_dead", ["L"], ["D"]),
        ("STATUSCD", [1.0], [2.0, 3.0]),
        ("CodeAlive", [1], [0]),
        ("is_dead", [False], [True]),
        ("dead", [""], ["x"]),
        ("k7", ["alive"], ["dead"]),
        ("remarks", ["", "next to dead oak", "dead top", "cut marks"], ["dead", "dead, no bark"]),
    ],
)
def test_plainly_dead_trees_are_left_out_and_logged(plots_of, field, live, dead):
    (trees, living), log = with_status(field, live, dead), Log()
    assert_counts(plots_of(trees, log), living)
    assert f"By “{field}”, these trees are left out" in log.text and "10 rows are left out: dead" in log.text


@pytest.mark.parametrize(
    ("field", "live", "dead"),
    [
        ("status", [1], [0]),
        ("vitality", [1, 2], [5]),
        ("Zustand", [""], ["†"]),
        ("k7", ["L"], ["D"]),
        ("condition", ["A", "B"], ["D"]),
        ("status_2015", ["live"], ["dead"]),
    ],
)
def test_codes_are_asked_about(plots_of, field, live, dead):
    trees, living = with_status(field, live, dead)
    with pytest.raises(
        QgsProcessingException, match=rf"“{field}” may mark dead trees.*{dead[0]} \(10\).*DEAD_VALUES"
    ):
        plots_of(trees)
    assert_counts(plots_of(trees, DEAD_VALUES=dead), living)
    assert_counts(plots_of(trees, COUNT_DEAD=True), trees)


def test_trees_without_a_tick_for_alive_are_asked_about(plots_of):
    trees, living = with_status("alive", ["x"], [""])
    with pytest.raises(QgsProcessingException, match=r"blank \(10\), x \(38\)"):
        plots_of(trees)
    assert_counts(plots_of(trees, DEAD_VALUES="blank"), living)


def test_the_users_choice_of_dead_trees_stands(plots_of):
    trees, log = with_status("status", ["live"], ["dead", "snag"])[0], Log()
    assert_counts(
        plots_of(trees, log, STATUS_FIELD="status", DEAD_VALUES="snag"), trees[trees.status != "snag"]
    )
    assert "DEAD_VALUES does not name them: dead (5)" in log.text


def test_other_fields_are_no_status(plots_of):
    trees = stand()
    others = {"CONDID": trees.tree % 2, "dead_branches": trees.tree % 2, "tot": trees.tree % 3, "status": 1}
    others.update(state=trees["plot"].map({1: "WY", 2: "CO", 3: "CO"}), PLOT_STATUS_CD=trees["plot"])
    assert_counts(plots_of(trees.assign(**others)), trees)


# Units


@pytest.mark.parametrize(
    ("columns", "parameters"),
    [
        ({"dbh_in": stand().dbh / 2.54}, {"DBH_FIELD": "dbh_in"}),
        ({"BHD (mm)": stand().dbh * 10}, {"DBH_FIELD": "BHD (mm)"}),
        ({"Circ": stand().dbh * np.pi}, {"DBH_FIELD": "Circ"}),
        ({"TPA_UNADJ": 25 * ACRE}, {"EXPANSION_FIELD": "TPA_UNADJ", "PLOT_AREA": None, "DBH_UNIT": "cm"}),
        ({"size_ha": 0.04}, {"PLOT_AREA_FIELD": "size_ha", "PLOT_AREA": None}),
        ({"acres": 0.04 / ACRE}, {"PLOT_AREA_FIELD": "acres", "PLOT_AREA": None, "DBH_UNIT": "cm"}),
        ({"slope_pct": 75}, {"SLOPE_FIELD": "slope_pct", "PLOT_AREA": 500}),
        ({"dbh_mm": stand().dbh}, {"DBH_FIELD": "dbh_mm", "DBH_UNIT": "cm", "CHECK_SIZES": False}),
    ],
)
def test_a_unit_in_a_name_is_honoured(plots_of, columns, parameters):
    assert_counts(plots_of(stand().assign(**columns), **parameters), stand())


def test_heights_in_feet(plots_of):
    plots = plots_of(stand().assign(ht_ft=60), HEIGHT_FIELD="ht_ft", DBH_UNIT="cm")
    np.testing.assert_allclose(plots.mean_height_m, 18.288)


@pytest.mark.parametrize(
    ("columns", "parameters", "words"),
    [
        (
            {"tpa": 6},
            {"EXPANSION_FIELD": "tpa", "EXPANSION_UNIT": 0, "DBH_UNIT": 0},
            "says acre, but EXPANSION_UNIT says ha",
        ),
        ({"tpa": 6}, {"EXPANSION_FIELD": "tpa"}, "“tpa” is in a US unit. Set DBH_UNIT"),
        ({"DIA": 9, "SPCD": 93}, {"DBH_FIELD": "DIA"}, "FIA's tables are in inches.*Set DBH_UNIT"),
        ({"girth": 90}, {"DBH_FIELD": "girth", "DBH_UNIT": "cm"}, "says girth, but DBH_UNIT says diameter"),
    ],
)
def test_a_unit_in_doubt_is_asked_about(plots_of, columns, parameters, words):
    with pytest.raises(QgsProcessingException, match=words):
        plots_of(stand().assign(**columns), **parameters)
