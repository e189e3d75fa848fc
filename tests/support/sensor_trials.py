"""Hides known values of real stations, for tests and benchmarks."""

import numpy as np
import pandas as pd

STATIONS = {
    "de-tha": ("de-tha/DETha98.csv", 48, ["Rg", "Tair", "Tsoil", "rH", "VPD", "H", "LE"]),
    "loetschental": (
        "loetschental/hourly.csv",
        24,
        ["stem_diameter_mm", "sap_flow_g_h", "soil_water_potential_MPa", "solar_W_m2", "vpd_kPa"],
    ),
}


def with_gaps(data, station, seed):
    """The table, and a copy with gaps."""
    name, period, channels = STATIONS[station]
    table = pd.read_csv(data / name)
    return table, hide_values(table, channels, period, seed)


def hide_values(table, channels, period, seed):
    """A copy without 10% of each of these channels: half in gaps of 1–6 steps, half of 1–7 days."""
    gappy, random = table.copy(), np.random.default_rng(seed)
    for channel in channels:
        values, known = table[channel].to_numpy(copy=True), table[channel].count()
        for left, (shortest, longest) in [(0.95, (period, 7 * period)), (0.9, (1, 6))]:
            while np.isfinite(values).sum() > left * known:
                start = random.integers(len(values))
                values[start : start + random.integers(shortest, longest + 1)] = np.nan
        gappy[channel] = values
    return gappy


def squared_errors(table, gappy, filled, channels):
    """Sums over the hidden values that were filled, of the fill's and of linear interpolation's."""
    is_scored = gappy[channels].isna() & filled[channels].notna()
    return np.array(
        [
            ((estimate[channels] - table[channels]) ** 2).where(is_scored).sum()
            for estimate in (filled, gappy[channels].interpolate(limit_direction="both"))
        ]
    )


def hangzhou(data, pattern, rate):
    """The tensor, and a copy with the published masks."""
    truth = np.load(data / "transdim/hangzhou_tensor.npz")["tensor"].transpose(0, 2, 1).astype(float)
    draw = np.random.RandomState(1000).rand
    chances = {
        "random": lambda: draw(80, 108, 25),
        "days": lambda: draw(80, 25)[:, None],
        "blackout": lambda: draw(450).repeat(6).reshape(25, 108).T,
    }
    return truth, np.where((np.round(chances[pattern]() + 0.5 - rate) == 1) & (truth > 0), truth, np.nan)


PUBLISHED = [
    ("random", 0.3, 0.186277, 24.9491),
    ("random", 0.7, 0.201632, 29.5459),
    ("random", 0.9, 0.229517, 38.0515),
    ("days", 0.3, 0.193862, 47.5992),
    ("days", 0.7, 0.226381, 41.8327),
    ("blackout", 0.3, 0.21374, 29.2814),
]


def mape_and_rmse(truth, gappy, estimate):
    scored = np.isnan(gappy) & (truth > 0)
    misses = (estimate - truth)[scored]
    return np.mean(np.abs(misses) / truth[scored]), np.sqrt(np.mean(misses**2))


def with_blackouts(table, channels, period, seed):
    """A copy in which the whole logger is down for 8% of the time, from an hour to a week at once."""
    random, is_down = np.random.default_rng(seed), np.zeros(len(table), bool)
    while is_down.mean() < 0.08:
        length = round(np.exp(random.uniform(np.log(period / 24), np.log(7 * period))))
        start = random.integers(1, len(table) - length)
        is_down[start : start + length] = True
    gappy = table.copy()
    gappy.loc[is_down, table.columns.difference(["time", "Year", "DoY", "Hour"])] = np.nan
    return gappy


def with_lost_months(table, channels, period, seed):
    """A copy in which each of these channels loses 30 days in each year, where it has values."""
    gappy, random = table.copy(), np.random.default_rng(seed)
    length = 30 * period
    for channel in channels:
        values = table[channel].to_numpy(copy=True)
        for _ in range(round(table[channel].count() / period / 365)):
            known = np.append(0, np.cumsum(~np.isnan(values)))
            start = 1 + random.choice(
                np.flatnonzero(known[length + 2 :] - known[: -length - 2] > 0.7 * length)
            )
            values[start : start + length] = np.nan
        gappy[channel] = values
    return gappy


KINDS_OF_GAPS = {"single": hide_values, "blackouts": with_blackouts, "months": with_lost_months}
