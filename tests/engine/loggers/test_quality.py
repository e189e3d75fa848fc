"""Quality control: faults are found, and what only looks like one is left."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from support.faults import (
    HOURS,
    checked,
    made_up,
    real_channels,
    tally,
    with_resets,
    with_spikes,
    with_stuck_runs,
)

from foreststock.engine.loggers.quality import Flag, find_jumps

HOUR = 3600
SOUND = {
    "air": "Tair",
    "rain": "rain",
    "sun": "Rg",
    "humidity": "RH",
    "wind": "WS",
    "direction": "WD",
    "soil water": "VWC",
    "soil under snow": "Tsoil",
    "sap": "sap",
    "stem": "pine_um",
}


def flagged(name, values, step=HOUR, **settings):
    flags = checked(name, values, step, **settings).flags[:, 0]
    return {int(at): Flag(flags[at]) for at in np.flatnonzero(flags)}


def changed(values, where, to):
    values = values.copy()
    values[where] = to
    return values


# Sound readings


@pytest.mark.parametrize("what", SOUND)
def test_sound_records_are_left_alone_whether_named_or_not(what):
    counts = [len(flagged(name, made_up(what, seed))) for name in (SOUND[what], "x") for seed in range(4)]
    assert sum(counts) <= len(counts) * len(HOURS) / 2000, counts


@pytest.mark.parametrize("name", ["x", "Tair", "pine_um"])
@pytest.mark.parametrize("step", [60, HOUR, 6 * HOUR, 24 * HOUR])
def test_short_smooth_records_get_no_flag(name, step):
    steps, noise = np.arange(72.0), np.random.default_rng(0).normal(0, 0.05, 72)
    sine = 5 * np.sin(steps / 3.82)
    for values in (
        steps / 3,
        10 + sine,
        10 + sine + noise,
        sine.clip(0),
        (10 + sine).round(),
        20 + noise,
        steps[:3],
    ):
        assert flagged(name, values, step) == {}
        assert flagged(name, np.where(steps[: len(values)] % 17 < 4, np.nan, values), step) == {}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Tair", made_up("air") + 273.15),
        ("Tair", made_up("air") * 1.8 + 32),
        ("Tair", made_up("air") * 3),  # a cold season in °F
        ("Tair", (made_up("air") / 4 * 2).round() / 2),  # a coarse probe
        ("Temp, °C", made_up("air") * 3),  # a logger in the sun
        ("RH", made_up("humidity") / 100),
        ("RH", made_up("humidity").clip(0, 97.3)),
        ("solar", made_up("sun") * 110),
        ("solar_W_m2", made_up("sun") * 2.1),
        ("WD", made_up("direction") - 180),
        ("rain", made_up("rain").cumsum()),
        ("rain", np.zeros(500)),
        ("heater", (HOURS % 97 < 2) * 1.0),
    ],
)
def test_other_units_and_habits_are_no_faults(name, values):
    assert flagged(name, values) == {}


def test_readings_are_not_changed_and_checks_can_be_turned_off():
    values = changed(made_up("air"), 100, 85)
    assert np.isnan(checked("Tair", values, HOUR).cleaned[100, 0]) and values[100] == 85
    for settings in ({"check": False}, {"unchecked": ["x"]}):
        quality = checked("x", values, HOUR, **settings)
        assert not quality.flags.any() and np.array_equal(quality.cleaned[:, 0], values)


# Faults


@pytest.mark.parametrize(
    ("what", "value"),
    [
        ("air", 85),
        ("air", -99),
        ("air", np.inf),
        ("humidity", 120),
        ("sun", -200),
        ("rain", -1),
        ("direction", 400),
    ],
)
def test_impossible_values(what, value):
    assert flagged(SOUND[what], changed(made_up(what), 300, value)) == {300: Flag.IMPOSSIBLE}


@pytest.mark.parametrize("step", [60, HOUR, 24 * HOUR])
@pytest.mark.parametrize(
    "steps", [[0], [300], [500, 501], [500, 501, 502], [500, 502], [325], [len(HOURS) - 1]]
)
def test_spikes_also_beside_a_gap_and_at_the_ends(steps, step):
    values = changed(changed(made_up("air"), slice(301, 325), np.nan), steps, 85)
    assert flagged("x", values, step) == dict.fromkeys(steps, Flag.SPIKE)


def test_a_lower_threshold_finds_a_lower_spike():
    values = changed(made_up("air"), 300, made_up("air")[300] + 9)
    assert (flagged("x", values, spike=3).get(300), flagged("x", values, spike=20)) == (Flag.SPIKE, {})


def test_light_at_night_is_a_spike():
    assert flagged("Rg", changed(made_up("sun"), 480, 600)) == {480: Flag.SPIKE}


@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize("end", [700, len(HOURS)])
def test_a_probe_at_zero_is_dead_also_where_gaps_cut_the_run(noise, end):
    random = np.random.default_rng(0)
    values = 10 - made_up("sun") / 450 + random.normal(0, 0.05, len(HOURS))
    values[360:end] = random.normal(0, noise, end - 360)
    values[HOURS % 60 == 30] = np.nan
    assert flagged("dt", values) == {at: Flag.DEAD for at in range(360, end) if at % 60 != 30}


def test_a_constant_channel_is_dead():
    assert flagged("x", np.full(100, 3.5)) == dict.fromkeys(range(100), Flag.DEAD)


def test_a_stuck_probes_first_reading_is_kept():
    air = made_up("air")
    assert flagged("Tair", changed(air, slice(300, 324), air[300])) == dict.fromkeys(
        range(301, 324), Flag.STUCK
    )


def test_dark_days_are_stuck_but_not_the_nights_around_them():
    assert flagged("Rg", changed(made_up("sun"), slice(480, 528), 0)) == dict.fromkeys(
        range(487, 522), Flag.STUCK
    )


@pytest.mark.parametrize("what", ["humidity", "sap"])
def test_an_abrupt_fall_to_zero_is_no_rest(what):
    values = made_up(what) if what == "humidity" else 300 * np.sin(2 * np.pi * (HOURS - 6) / 24).clip(0)
    found = flagged(SOUND[what], changed(values, slice(492, 564), 0))
    assert set(found) == set(range(492, 564))


# Stems


@pytest.mark.parametrize("size", [-1200, -150, 150, 1200])
def test_a_reset_is_taken_out_and_the_stems_own_movement_left(size):
    stem = made_up("stem")
    quality = checked("pine_um", stem + size * (HOURS >= 1000), HOUR)
    assert np.flatnonzero(quality.flags).tolist() == [1000] and quality.flags[1000, 0] == Flag.JUMP
    assert quality.cleaned[:, 0] == pytest.approx(stem, abs=12)


def test_a_reset_within_a_means_interval_is_taken_out_whole():
    stem = made_up("stem")
    reset = -1200 * np.clip((HOURS - 999) / 1.6, 0, 1)
    assert checked("pine_um", stem + reset, HOUR).cleaned[:, 0] == pytest.approx(stem, abs=20)


@pytest.mark.parametrize("hidden_by", [np.nan, 0])
def test_a_reset_in_a_gap_or_a_dead_run_is_flagged_after_it(hidden_by):
    stem = made_up("stem")
    quality = checked("pine_um", changed(stem - 1200 * (HOURS >= 1000), slice(950, 1050), hidden_by), HOUR)
    assert np.flatnonzero(quality.flags == Flag.JUMP).tolist() == [1050]
    assert quality.offsets[-1, 0] == pytest.approx(-1200, abs=80)


@pytest.mark.parametrize("gap", [slice(900, 1100), slice(500, 1500), slice(150, 2000)])
def test_growth_across_a_gap_is_no_reset(gap):
    assert flagged("pine_um", changed(made_up("stem"), gap, np.nan)) == {}


def test_a_pause_counts_at_its_true_length():
    stem = made_up("stem")
    steps = np.concatenate([HOURS[:302], HOURS[1800:]])
    sizes = changed(stem[steps], slice(300, 302), np.nan)
    assert find_jumps(sizes, HOUR).steps.tolist() == [302]
    assert not len(find_jumps(sizes, HOUR, times=steps.astype("datetime64[h]")).steps)


def test_the_users_limit_makes_each_larger_step_a_jump():
    stem = made_up("stem") + 100 * (HOURS >= 500) - 900 * (HOURS >= 1500)
    assert flagged("pine_um", stem, jump=200) == {1500: Flag.JUMP}
    assert find_jumps(stem, HOUR, 200).limit == 200


def test_only_stems_are_shifted():
    assert not checked("VWC", made_up("soil water") + 0.2 * (HOURS > 900), HOUR).offsets.any()


# Real records


@pytest.mark.parametrize("every", [1, 3, 6, 24])
def test_real_frost_and_thaw_are_no_jumps_at_any_step(data, every):
    stem = pd.read_csv(data / "loetschental/hourly.csv").stem_diameter_mm.to_numpy()
    assert not checked("stem_mm", stem[::every], every * HOUR).offsets.any()


def test_a_raw_dendrometers_faults_are_found(data):
    """The record has six outliers, a fortnight of noise and one reset, which a plot of it shows."""
    radius = pd.read_csv(data / "loetschental/radius_2008_2010.csv").value
    flags = pd.Series(flagged("value", radius))
    assert flags.index[flags == Flag.JUMP].tolist() == [21182]
    assert {2472, 2520, 2952, 3660, 4356} <= set(flags.index[flags == Flag.SPIKE])
    noise = radius[13306:13700].dropna().index
    assert (flags[noise] == Flag.ERRATIC).all() and len(flags) == len(noise) + 7


def test_injected_faults_are_found_in_real_records(data):
    channels = real_channels(data)
    spikes, stuck = (
        sum(tally(name, values, step, add(step), 7) for name, (values, step) in channels.items())
        for add in (
            lambda step: partial(with_spikes, size=5),
            lambda step: partial(with_stuck_runs, length=48 * HOUR // step),
        )
    )
    resets = tally("stem_mm", *channels["stem_diameter_mm"], partial(with_resets, size=0.5, count=20), 7)
    for found, faults, wrongly, good in (spikes, stuck, resets):
        assert found >= 0.9 * faults > 0 and wrongly < good / 1000


def test_odd_records_never_fail_and_keep_their_gaps():
    random = np.random.default_rng(0)
    for trial in range(200):
        count = random.choice([1, 5, 13, 100])
        runs = random.choice([0, 0, 1, 2.5, 100, -3, 1e30, np.nan], count)[
            np.sort(random.integers(0, count, count))
        ]
        values = (
            runs if trial % 2 else np.where(np.isnan(runs), np.nan, random.standard_cauchy(count).cumsum())
        )
        quality = checked(
            random.choice([*SOUND.values(), "x"]), values, int(random.choice([60, HOUR, 168 * HOUR]))
        )
        assert (np.isnan(quality.cleaned) == (quality.is_rejected | np.isnan(values)[:, None])).all()
        assert np.isfinite(quality.offsets).all() and not quality.flags[np.isnan(values)].any()
