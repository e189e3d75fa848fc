"""Growth and water deficit, against a stem whose truth is known and a plain loop over its readings."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support.files import report_text
from support.stems import stem_record

from foreststock.common.errors import InputError
from foreststock.common.inputs import DendrometerSettings, Logger, QualityControl, ReportOutput, TableInput
from foreststock.engine.loggers import dendrometers
from foreststock.engine.report import pictures
from foreststock.engine.report.loggers.dendrometers import write_dendrometer_report
from foreststock.engine.runtime import feedback, staging

YEAR = stem_record("2022-01-01", "2023-01-01")


@pytest.fixture
def analyse(tmp_path):
    def call(frame, check=False, stems=(), **settings):
        frame.drop(columns=["grown", "deficit"], errors="ignore").to_csv(tmp_path / "in.csv", index=False)
        logger = Logger(TableInput(str(tmp_path / "in.csv"), "stand"), channels=list(stems))
        return dendrometers.analyse_dendrometers(
            logger, DendrometerSettings(**settings), QualityControl(check)
        )

    return call


def steps_of(found):
    return dendrometers.step_table(found).set_index("time")


def changed(frame, first, last, by):
    """With NaN, a gap."""
    is_inside = (frame.time >= first) & (frame.time < last)
    return frame.assign(size=frame["size"] + np.where(is_inside, by, 0))


def season_of(found):
    return found.seasons.astype(object).fillna(-1).iloc[-1][["growth", "start_doy", "end_doy"]].tolist()


def test_a_known_stem_with_a_spike_and_a_reset(analyse):
    logged = changed(YEAR, "2022-06-10 05:00", "2024", -1500)
    logged.loc[4000, "size"] += 900
    logged["size"] = (logged["size"] + np.random.default_rng(0).normal(0, 0.3, len(logged))).round(2)
    found = analyse(logged, check=True)
    steps, truth = steps_of(found), YEAR.set_index("time")
    assert (steps.reading.to_numpy() == logged["size"]).all()
    assert steps.flag[steps.flag != ""].tolist() == ["jump", "spike"]
    assert steps.twd["2022-05-02":].count() == len(truth["2022-05-02":]) - 1
    assert (steps.twd - truth.deficit).abs().max() < 5
    assert season_of(found) == pytest.approx([2000, 125, 215], abs=1.5, rel=0.015)
    days = found.days.set_index("date")
    assert (days.amplitude - truth.deficit.resample("D").max())["2022-09":].abs().max() < 3
    assert (days.hour_of_minimum == 15).mean() > 0.9 and days.growth["2022-07"].mean() == pytest.approx(
        20, 0.01
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_plain_loop_gives_the_same(analyse, seed):
    """It follows treenetproc's documented `max`, `twd`, `gro_yr`, `gro_start` and `gro_end`."""
    rng, times = np.random.default_rng(seed), pd.date_range("2020-01-01", "2021-12-31 21:00", freq="3h")
    sizes = rng.normal(2, 4, len(times)).cumsum().round(1)
    found = analyse(pd.DataFrame({"time": times, "size": sizes}), settling_days=0, year_start="january")
    highest, rows, by_day, by_year = sizes[0], [], {}, {}
    for time, size in zip(times, sizes):
        rise, highest = max(size - highest, 0), max(size, highest)
        grown = by_year.setdefault(time.year, [(0, 0)])
        grown.append((grown[-1][0] + rise, time.day_of_year))
        by_day.setdefault(time.date(), []).append((size, rise, highest - size))
        rows.append((highest, highest - size, rise, grown[-1][0]))
    np.testing.assert_allclose(
        steps_of(found)[["maximum", "twd", "growth_step", "growth_year"]], rows, atol=1e-8
    )
    days = [
        (min(size), max(size), max(size) - min(size), sum(rise), min(twd), max(twd))
        for size, rise, twd in (zip(*day) for day in by_day.values())
    ]
    columns = ["minimum", "maximum", "amplitude", "growth", "twd_min", "twd_max"]
    np.testing.assert_allclose(found.days[columns], days, atol=1e-8)
    for season, grown in zip(found.seasons.itertuples(), by_year.values()):
        total = grown[-1][0]
        dates = [next(day for own, day in grown if own >= share * total) for share in (0.05, 0.95)]
        assert [season.growth, season.start_doy, season.end_doy] == pytest.approx([total, *dates])


def test_growth_in_a_gap_counts_in_the_total_but_on_no_day(analyse):
    """The gap ends in a dry spell, so its growth shows only with the rain three days later."""
    logged = changed(
        changed(YEAR, "2022-06-01", "2022-06-11 15:00", np.nan), "2022-06-11", "2022-06-14", -400
    )
    found = analyse(logged)
    steps, days = steps_of(found), found.days.set_index("date")
    assert season_of(found) == [2000, 125, 215] and found.seasons.growth_in_gaps[0] >= 200
    assert steps.growth_step.max() == 5 and days.growth.max() == 20
    assert days.amplitude["2022-06-01":"2022-06-11"].isna().all()
    assert days.note["2022-06-11"] == "too few readings" and "gap" in days.note["2022-06-14"]
    assert "may be larger" in steps.note["2022-06-12 12:00"] and days.growth["2022-06-15"] == 20


@pytest.mark.parametrize(("hours", "is_whole"), [(2, True), (3, False)])
@pytest.mark.parametrize("first", ["2022-06-05 00:00", "2022-06-05 14:00"])
def test_a_day_bears_a_gap_of_two_hours(analyse, first, hours, is_whole):
    logged = changed(YEAR[3300:4000], first, pd.Timestamp(first) + pd.Timedelta(hours=hours), np.nan)
    days = analyse(logged).days.set_index("date").amplitude
    assert days.notna()["2022-06-04":"2022-06-06"].tolist() == [True, is_whole, True]


@pytest.mark.parametrize(
    ("first", "last", "by", "season", "words"),
    [
        ("2022-04-25", "2022-05-10", np.nan, [2000, -1, 215], "start may lie in a gap"),
        ("2022-07-25", "2022-08-20", np.nan, [2000, 125, -1], "end may lie in a gap"),
        ("2022-01-01", "2022-05-20", np.nan, [-1, -1, -1], "lack the season's start"),
        ("2022-07-20", "2023-01-01", np.nan, [-1, -1, -1], "lack the season's end"),
        ("2022-01-01", "2022-04-01", np.nan, [2000, 125, 215], "counts from 2022-04-07"),
        ("2022-10-01", "2023-01-01", np.nan, [2000, 125, 215], ""),
        ("2022-12-10", "2022-12-11", 250, [2250, 126, -1], "may be from frost"),
    ],
)
def test_a_season_is_dated_only_where_the_record_shows_it(analyse, first, last, by, season, words):
    found = analyse(changed(YEAR, first, last, by))
    assert season_of(found) == season and words in found.seasons.note[0]
    assert found.seasons.start_recorded[0] < found.seasons.end_recorded[0]


def test_a_thaw_at_the_start_of_the_record_is_not_growth(analyse):
    frozen = np.interp(YEAR.index / 24, [0, 1, 50, 53], [300, 500, 500, 0])
    found = analyse(YEAR.assign(size=YEAR["size"] - frozen))
    steps = steps_of(found)
    assert season_of(found) == pytest.approx([2000, 125, 215], abs=1, rel=0.011)
    assert steps.twd[:"2022-02-22"].isna().all() and "not yet known" in steps.note.iloc[100]


def test_growth_that_follows_a_rest_counts_from_its_second_day(analyse):
    """The stem stays just under its first reading until it grows."""
    found = analyse(changed(YEAR, "2022-01-02", "2022-05-01", -10))
    assert season_of(found) == [1980, 126, 216] and "counts from 2022-05-01" in found.seasons.note[0]


def test_a_season_whose_first_growth_was_left_out_is_not_whole(analyse):
    """It gains 150 on one day in April, which may be growth or rain on a dry stem."""
    logged = changed(changed(YEAR, "2022-01-02", "2022-05-01", -10), "2022-04-10", "2024", 150)
    logged = changed(logged, "2022-04-11", "2022-05-01", -10)
    assert season_of(analyse(logged)) == [-1, -1, -1]


def test_growth_across_a_reset_in_a_gap_is_unknown(analyse):
    logged = changed(changed(YEAR, "2022-06-01", "2022-06-11", np.nan), "2022-06-11", "2024", -3000)
    found = analyse(logged, check=True)
    assert season_of(found) == [-1, -1, -1] and "reset in a gap" in found.seasons.note[0]
    assert found.days.growth.max() == pytest.approx(20) and 1600 < found.seasons.growth_recorded[0] <= 1800


def test_a_second_campaign_starts_anew(analyse, monkeypatch):
    """The sensor is put back at another level, too near the old one to be a jump."""
    logged = changed(YEAR[3300:5000], "2022-06-20", "2024", 60)
    logged, read = changed(logged, "2022-06-20", "2022-06-21", np.nan), dendrometers.read_series
    pause = np.flatnonzero(logged["size"].isna())
    pauses = np.array([[pause[0], pause[-1] + 1]])
    monkeypatch.setattr(dendrometers, "read_series", lambda *a, **k: replace(read(*a, **k), pauses=pauses))
    steps = steps_of(analyse(logged))
    assert steps.growth.diff().max() == 5 and steps.twd["2022-06-21":"2022-06-26"].isna().all()
    assert steps["2022-06-20":"2022-06-20"].empty and steps.growth.dropna().diff().max() == 5


def test_a_southern_year_starts_in_july(analyse):
    found = analyse(stem_record("2021-07-01", "2023-07-01", season=(305, 39), step="3h"))
    seasons = found.seasons.set_index("year")
    assert seasons.growth.to_dict() == {2021: 2000, 2022: 2000}
    assert [seasons.start[2022], seasons.end[2022]] == [
        pd.Timestamp("2022-11-05"),
        pd.Timestamp("2023-02-03"),
    ]
    assert 40 < seasons.summer_twd_max[2022] <= 120


def test_readings_a_day_apart_give_growth_but_no_amplitude(analyse):
    found = analyse(YEAR[5::24])
    assert season_of(found) == [2000, 125, 215]
    assert found.days.amplitude.isna().all() and found.days.growth.sum() == 2000


def test_wide_and_long_tables_give_the_same_trees_and_frost(analyse):
    part = YEAR[3000:3600]
    air = np.where(part.time.dt.day == 20, -2, 10) + part.index % 24 / 10
    wide = pd.DataFrame(
        {"time": part.time, "stem1": part["size"], "stem2": 2 * part["size"], "air_temp": air}
    )
    found = analyse(wide.assign(vpd=1.5), to_radius="diameter")
    long = analyse(wide.melt("time", var_name="series"), to_radius="diameter")
    pd.testing.assert_frame_equal(found.days, long.days)
    assert found.days.groupby("tree").growth.max().to_dict() == {"stem1": 10, "stem2": 20}
    assert found.days.date[found.days.frost == 1].dt.day.tolist() == [20, 20]


def test_fields_that_look_like_no_stem_must_be_chosen(analyse):
    noise = np.random.default_rng(0).normal(size=(2, 100))
    frame = pd.DataFrame({"time": YEAR.time[:100], "a": noise[0], "b": noise[1]})
    with pytest.raises(InputError, match="STEMS, from: a, b"):
        analyse(frame)
    with feedback.collecting_warnings() as warnings:
        assert [tree.name for tree in analyse(frame, stems=["b"]).trees] == ["b"]
    assert "SETTLING_DAYS" in warnings[0]


def test_filled_values_are_gaps(analyse):
    part = YEAR[3000:3600]
    is_fill = part.time.dt.day == 20
    one = pd.DataFrame({"time": part.time, "tree": "a", "stem": part["size"], "stem_filled": 0})
    other = one.assign(tree="b", stem=one.stem + 500 * is_fill, stem_filled=is_fill.astype(np.int64))
    days = analyse(pd.concat([one, other])).days
    assert days.growth.max() == 20 and days.tree[days.readings == 0].tolist() == ["b"]


def test_the_report_of_many_trees_charts_a_few_and_lists_all(analyse, tmp_path, monkeypatch):
    part = YEAR[2200:6800:6]
    trees = {f"stem{number}": part["size"] * (1 + number / 10) for number in range(45)}
    found = analyse(pd.DataFrame({"time": part.time, **trees}))
    monkeypatch.setattr(pictures, "svg", lambda *_: b"")
    with staging.transaction():
        write_dendrometer_report(ReportOutput(str(tmp_path / "report.html")), found)
    text = report_text({"REPORT": tmp_path / "report.html"})
    assert text.count("season shaded") == 12 and all(name in text for name in trees)
    assert "45 of 45" in text and "6,400" in text and "Zweifel et al. 2016" in text


@pytest.mark.parametrize("seed", range(12))
def test_any_gaps_and_steps_give_no_more_growth_than_there_was(analyse, seed):
    rng = np.random.default_rng(seed)
    step = str(rng.choice(["1h", "3h", "12h", "24h", "168h"]))
    truth = stem_record("2021-01-01", "2022-12-31", step=step, seed=seed)
    is_lost = np.zeros(len(truth), bool)
    for start, share in zip(rng.integers(len(truth), size=8), rng.uniform(0.001, 0.3, 8) ** 1.5):
        is_lost[start : start + int(share * len(truth))] = True
    # Without their rows, the longest gaps are pauses.
    found = analyse(truth[~is_lost] if step == "1h" else truth.assign(size=truth["size"].mask(is_lost)))
    steps, days, seasons = steps_of(found), found.days, found.seasons
    assert not (days.growth > 20).any() and not (steps.twd < 0).any()
    assert ((seasons.growth.dropna() - 2000).abs() <= 120).all()
    assert (days.note[days.growth.isna()] != "").all() and (seasons.note[seasons.start.isna()] != "").all()
    slack = pd.Timedelta(step).days + 2
    assert ((seasons.start_doy.dropna() - 125).abs() <= slack).all()
    assert ((seasons.end_doy.dropna() - 215).abs() <= slack).all()
