"""The three networks as the studies print them, beside other forms, on the same trials and seeds."""

from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
import torch
from measure import DATA, header, row
from support.files import table_of
from support.processing import run
from support.real import baseline_table
from support.sensor_trials import STATIONS, hide_values, squared_errors

from foreststock.common.choices import L2_NETWORKS
from foreststock.common.inputs import (
    Columns,
    Filling,
    GrowthSettings,
    Logger,
    QualityControl,
    Screening,
    TableInput,
    TargetInput,
    Training,
)
from foreststock.engine.learners import cnn_lstm_attention, lstm
from foreststock.engine.learners.cases import Cases
from foreststock.engine.learners.folds import inner_folds
from foreststock.engine.loggers import fill_methods, growth_models, growth_network
from foreststock.engine.loggers.series import read_series
from foreststock.engine.loggers.stems import check_stem, stem_cases
from foreststock.engine.modelling.preparation import Preparation
from foreststock.engine.modelling.table_sample import read_samples
from foreststock.engine.predictors.study_groups import STUDY_GROUPS
from foreststock.engine.runtime.threads import in_threads
from foreststock.engine.synthetic.files import write_forest
from foreststock.engine.synthetic.forest import Forest
from foreststock.engine.synthetic.logger import logger_table

SEEDS = range(3)
DAYS = 150
FIRST_DAYS = {"de-tha": 120, "loetschental": 851}  # 1 May 1998 and 2014; nothing was tuned on the second


def by_seed(trial):
    return np.array(list(in_threads(trial, SEEDS, report=False)))


def with_range(values, digits):
    return f"{values.mean():.{digits}f} ({values.min():.{digits}f}–{values.max():.{digits}f})"


def fill_ratios(table, period, seed):
    """Of LRTC-TNN and each form of L², to linear interpolation's RMSE: the geometric mean over the channels."""
    channels, ratios = list(table), []
    gappy = hide_values(table, channels, period, seed)
    for method, form in [("lrtc_tnn", "published"), *(("l2", form) for form in L2_NETWORKS)]:
        filled, settings = gappy.to_numpy(copy=True), Filling(seed=seed, network=form)
        record = fill_methods.Record(gappy.to_numpy(), period)
        estimates = fill_methods.estimate_missing(record, np.isnan(filled), [method], settings)
        filled.T[np.isnan(filled.T)] = np.hstack(list(estimates.values()))[0]
        ours, linear = squared_errors(table, gappy, pd.DataFrame(filled, table.index, channels), channels)
        ratios.append(np.exp(np.log(ours / linear).mean() / 2))
    return ratios


def compare_fills():
    header(f"{DAYS} days; RMSE over linear's", "LRTC-TNN alone", *(f"L², {form}" for form in L2_NETWORKS))
    series = {"synthetic": (logger_table(DAYS, has_gaps=False).frame.drop(columns="time"), 24)}
    for station, (name, period, channels) in STATIONS.items():
        series[station] = pd.read_csv(DATA / name)[channels][FIRST_DAYS[station] * period :], period
    for name, (table, period) in series.items():
        ratios = by_seed(partial(fill_ratios, table[: DAYS * period], period))
        row(name, *(with_range(column, 3) for column in ratios.T))


class CappedNetwork(growth_network.GrowthNetwork):
    """Without the outer matrix, so that no weight exceeds e times another, and with a skip connection."""

    def __init__(self, drivers, settings):
        super().__init__(drivers, settings)
        self.driver_scores = torch.nn.Sequential(torch.nn.Linear(drivers, drivers), torch.nn.Sigmoid())

    def driver_weights(self, windows):
        return super().driver_weights(windows) * windows.shape[2]

    def summary(self, states):
        return super().summary(states) + states[:, -1]


def growth_rmse(cases, model, seed):
    """On the last 40% of the record, from what came before."""
    first = int(0.6 * len(cases.starts))
    if model == "persistence":
        return 1000 * np.sqrt(np.mean(cases.changes[first:] ** 2))
    forecast = growth_models.Training(cases, cases.starts[first]).fit(model, GrowthSettings(seed=seed))
    return 1000 * np.sqrt(np.mean((forecast(cases.windows[first:]) - cases.changes[first:]) ** 2))


def compare_growth(folder):
    header("Growth a day ahead; RMSE (µm)", "As printed", "No outer matrix", "Linear", "Persistence")
    for name, path, target in [
        ("synthetic", table_of(folder / "stem.csv", **logger_table().frame), "stem_mm"),
        ("loetschental", DATA / STATIONS["loetschental"][0], "stem_diameter_mm"),
    ]:
        logged = read_series(Logger(TableInput(str(path))), first_field=target)
        cases = stem_cases(*check_stem(logged, QualityControl()), GrowthSettings())
        trial = partial(growth_rmse, cases, "network")
        printed = by_seed(trial)
        with patch.object(growth_network, "GrowthNetwork", CappedNetwork):
            capped = by_seed(trial)
        simple = [growth_rmse(cases, model, 0) for model in ("linear", "persistence")]
        row(name, with_range(printed, 1), with_range(capped, 1), *simple)


def cases_of(columns, target):
    sample = read_samples(columns, Training(TargetInput(target)))[0].each[0]
    return Preparation.fit(sample, Screening()).cases(sample)


def grouped_cases(folder):
    """The synthetic forest's groups come from its recipes; the real tables' from what their columns are."""
    paths = write_forest(folder, Forest(200, 1), 250)
    sources = {"PLOTS": paths["plots"], "IMAGE": paths["image"], "DEM": paths["dem"]}
    table, recipes = str(folder / "plots.gpkg"), str(folder / "recipes.json")
    run("extract", **sources, PREDICTOR_SET="paper_004", OUTPUT=table, RECIPES=recipes)
    yield "synthetic", cases_of(Columns(TableInput(table), recipes=recipes), "volume_m3_ha")
    for name, usual, others in [
        ("bartlett", "Vegetation indices", {"ELEV": "Topography", "SLOPE": "Topography"}),
        ("juupajoki", "Spectrum", {"hh": "Other", "hv": "Other"}),
    ]:
        frame, target, predictors = baseline_table(DATA, name)
        path = table_of(folder / f"{name}.csv", **frame[[target, *predictors]])
        cases = cases_of(Columns(TableInput(str(path)), predictors), target)
        yield name, replace(cases, study_groups=[others.get(name, usual) for name in cases.names])


def five_fold_rmse(cases, seed):
    folds, errors = inner_folds(cases.groups, seed), []
    for fold in np.unique(folds):
        network = cnn_lstm_attention.fit(replace(cases, seed=seed).take(folds != fold), lstm.Settings())
        errors.append(network.predict(cases.features[:, folds == fold]) - cases.observed[folds == fold])
    return np.sqrt(np.mean(np.concatenate(errors) ** 2))


def compare_orders(folder):
    header("CNN-LSTM-Attention; five-fold RMSE", "By group", "By name")
    for name, cases in grouped_cases(folder):
        orders = cases, replace(cases, study_groups=())
        row(name, *(with_range(by_seed(partial(five_fold_rmse, order)), 1) for order in orders))


def attention_shares(informative, seed):
    """Two predictors of one group make the target, and all the others are noise."""
    random, groups = np.random.default_rng(seed), np.repeat(STUDY_GROUPS[:6], [7, 9, 3, 16, 2, 2])
    features = random.normal(size=(len(groups), 400))
    target = features[groups == informative][:2].sum(axis=0) + random.normal(0, 0.3, 400)
    names = [f"x{number}" for number in range(len(groups))]
    cases = Cases(features, target, np.ones(400), np.arange(400), seed, names, groups.tolist())
    return 100 * cnn_lstm_attention.fit(cases, lstm.Settings()).attend(features)[1].mean(axis=1)


def show_attention():
    header("The informative group; attention (%) on", *STUDY_GROUPS[:6])
    for group in STUDY_GROUPS[:6]:
        row(group, *(f"{share:.0f}" for share in by_seed(partial(attention_shares, group)).mean(axis=0)))


def main(folder):
    torch.set_num_threads(1)  # the seeds run side by side
    print(f"The mean of {len(SEEDS)} seeds, and their range.")
    for part in (
        compare_fills,
        partial(compare_growth, folder),
        partial(compare_orders, folder),
        show_attention,
    ):
        print()
        part()
