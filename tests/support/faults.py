"""Puts known faults into loggers' records, for tests and benchmarks of quality control."""

import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from foreststock.common.inputs import Logger, QualityControl, TableInput
from foreststock.engine.loggers.kinds import kind_of
from foreststock.engine.loggers.quality import Flag, check_quality
from foreststock.engine.loggers.series import read_series

RECORDS = {
    "de-tha/DETha98.csv": (1800, 3),
    "loetschental/hourly.csv": (3600, 1),
}  # the step, and the fields of time


def real_channels(data):
    """By name: the values, and their step in seconds."""
    return {
        name: (values.to_numpy(), step)
        for file, (step, first) in RECORDS.items()
        for name, values in pd.read_csv(data / file).iloc[:, first:].items()
    }


@cache
def _any_series():
    with tempfile.TemporaryDirectory() as folder:
        times = pd.date_range("2022-01-01", periods=24, freq="60min")
        pd.DataFrame({"time": times, "x": np.sin(np.arange(24))}).to_csv(
            path := Path(folder, "log.csv"), index=False
        )
        return read_series(Logger(TableInput(str(path))))


def checked(name, values, step, **settings):
    """The quality of one channel, without the time that reading a file would take."""
    values = np.asarray(values, float)[:, None]
    series = replace(
        _any_series(),
        fields=[name],
        step=step,
        values=values,
        units={name: ""},
        kinds={name: kind_of(name, "", values, step)},
        faults={name: np.zeros(0, int)},
    )
    return check_quality(series, QualityControl(**settings))


def _places(values, count, length, random):
    """The first steps of faults that lie apart, and begin and end on a reading."""
    is_known = np.isfinite(values)
    starts = np.flatnonzero(is_known[: -length - 1] & is_known[1:-length] & is_known[length + 1 :]) + 1
    chosen = []
    for start in random.permutation(starts):
        if all(abs(start - other) > 2 * length + 10 for other in chosen):
            chosen.append(start)
        if len(chosen) == count:
            break
    return chosen


def with_spikes(values, random, size, width=1, count=40):
    """The values with spikes of `size` standard deviations, up or down, and each one's steps."""
    faulty, faults = values.copy(), [slice(at, at + width) for at in _places(values, count, width, random)]
    for fault in faults:
        faulty[fault] += random.choice([-1, 1]) * size * np.nanstd(values)
    return faulty, faults


def with_stuck_runs(values, random, length, count=10):
    faulty, faults = values.copy(), [slice(at, at + length) for at in _places(values, count, length, random)]
    for fault in faults:
        faulty[fault] = np.where(np.isnan(values[fault]), np.nan, values[fault.start - 1])
    return faulty, faults


def with_resets(values, random, size, gap=0, count=6):
    """Up or down, each after a gap of so many steps. A fault's step is the first on its new level."""
    faulty, starts = values.copy(), _places(values, count, gap + 1, random)
    for at in starts:
        faulty[at : at + gap] = np.nan
        faulty[at + gap :] += random.choice([-1, 1]) * size * random.uniform(0.999, 1.001)
    return faulty, [slice(at + gap, at + gap + 1) for at in starts]


def tally(name, values, step, add_faults, seed):
    """The faults found, the faults, the good readings flagged, and the good readings.

    A fault is found if most of the readings that it changed are flagged. One that changed none is not counted.
    """
    faulty, faults = add_faults(values, np.random.default_rng(seed))
    is_flagged, is_good = checked(name, faulty, step).flags[:, 0] != Flag.GOOD, np.isfinite(faulty)
    is_changed = is_good & (faulty != values)
    found = [is_flagged[fault][is_changed[fault]].mean() > 0.5 for fault in faults if is_changed[fault].any()]
    for fault in faults:
        is_good[fault] = False
    return np.array([sum(found), len(found), (is_flagged & is_good).sum(), is_good.sum()])


HOURS = np.arange(90 * 24)


def made_up(what, seed=0):
    """Ninety days of sound hourly readings."""
    random, count = np.random.default_rng(seed), len(HOURS)
    clock, noise = np.sin(2 * np.pi * (HOURS - 6) / 24), random.normal(size=count)
    weather = lfilter([0.14], [1, -0.99], random.normal(size=count))  # with a standard deviation of 1
    is_wet = (random.random(count // 4) < 0.05).repeat(4)
    rain = (is_wet * random.exponential(1.5, count) / 0.2).round() * 0.2
    air = 12 + 4 * weather + 5 * clock + 0.3 * noise
    return {
        "air": air.round(2),
        "rain": rain,
        "sun": (900 * clock.clip(0) * random.choice([1, 1, 1, 0.6, 0.2], count) * (1 + noise / 50)).round(1),
        "humidity": (90 - 15 * weather - 10 * clock + noise).clip(0, 100).round(1),
        "wind": ((1 + weather + clock).clip(0) * random.weibull(3, count)).round(1),
        "direction": (20 * weather + 15 * noise).round() % 360,
        "soil water": (0.15 + 0.1 * 0.995**HOURS + lfilter([0.005], [1, -0.995], rain)).round(3),
        "soil under snow": (6 * np.cos(2 * np.pi * HOURS / count) + 0.5 * clock).clip(0).round(2),
        "sap": (300 * (weather + 0.5).clip(0) * clock.clip(0) * (1 + noise / 20)).round(1),
        "stem": (
            1000 + 2000 / (1 + np.exp((1000 - HOURS) / 300)) - 25 * clock + 20 * weather + 2 * noise
        ).round(),
    }[what]
