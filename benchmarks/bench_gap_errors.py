"""The stated errors of `auto` against the true ones, and its RMSE against the mean diurnal course's, over fresh seeds."""

from collections import defaultdict

import numpy as np
import pandas as pd
from measure import DATA, header, row
from support.sensor_trials import KINDS_OF_GAPS, STATIONS
from threadpoolctl import threadpool_limits

from foreststock.common.inputs import Filling, Logger, QualityControl, TableInput
from foreststock.engine.loggers.diurnal import mean_diurnal_course
from foreststock.engine.loggers.filled import fill_series
from foreststock.engine.loggers.series import read_series
from foreststock.engine.runtime.feedback import collecting_warnings

SEEDS = range(1000, 1020)


def trial(path, table, gappy, channels):
    """For each channel, the hidden values that were filled; and how many were hidden."""
    gappy.to_csv(path, index=False)
    series = read_series(Logger(TableInput(str(path), "trial")))
    filled = fill_series(series, Filling(), QualityControl())
    for own in filled.channels:
        if own.name in channels:
            steps, truth = own.fill.estimates.steps, table[own.name].to_numpy()
            truth = truth - filled.quality.offsets[:, own.column]  # fills are on the cleaned series' level
            is_hidden = gappy[own.name].isna().to_numpy() & ~np.isnan(truth)
            values = {
                "error": own.fill.values - truth[steps],
                "stated": own.errors,
                "is_covered": (own.lower <= truth[steps]) & (truth[steps] <= own.upper),
                "course": (mean_diurnal_course(filled.quality.cleaned[:, own.column], series.period) - truth)[
                    steps
                ],
            }
            yield own.name, pd.DataFrame(values)[is_hidden[steps]], is_hidden.sum()


def main(folder):
    header(
        "Gaps", "Channel", "Filled (%)", "Stated ÷ true RMSE", "In single runs", "Covered (%)", "RMSE ÷ MDC's"
    )
    for kind, hide in KINDS_OF_GAPS.items():
        for name, period, channels in STATIONS.values():
            table, runs, hidden = pd.read_csv(DATA / name), defaultdict(list), defaultdict(int)
            for seed in SEEDS:
                gappy = hide(table, channels, period, seed)
                with threadpool_limits(1), collecting_warnings():
                    for channel, values, count in trial(folder / "in.csv", table, gappy, channels):
                        runs[channel].append(values)
                        hidden[channel] += count
            for channel in channels:
                values = pd.concat(runs[channel]).astype(float)
                rms = (values**2).mean() ** 0.5
                each = [
                    np.sqrt((own.stated**2).sum() / (own.error**2).sum()) for own in runs[channel] if len(own)
                ]
                row(
                    kind,
                    channel,
                    f"{100 * len(values) / hidden[channel]:.0f}",
                    f"{rms.stated / rms.error:.2f}",
                    "{:.1f} to {:.1f}".format(*np.quantile(each, [0.1, 0.9])),
                    f"{100 * values.is_covered.mean():.1f}",
                    f"{rms.error / rms.course:.2f}",
                )
