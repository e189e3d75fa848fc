from dataclasses import replace

import numpy as np
from support.samples import fitted, settings_for, small_table

from foreststock.engine.modelling.estimates import estimate
from foreststock.engine.modelling.fitting import fit
from foreststock.engine.modelling.table_sample import read_samples


def test_a_fit_is_a_finished_model_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples, plots = read_samples(small_table(tmp_path), settings := settings_for("linear"))
    samples.quantities[0] = replace(samples.quantities[0], date="2024-07-01")
    model = fit(samples, plots.table, settings).model
    assert [path.name for path in tmp_path.iterdir()] == ["plots.csv"]
    assert model.first.validation["r2"] > 0.99 and model.first.quantity.date == "2024-07-01"
    values = np.array([[15.0, 900.0], [15.0, 15.0]])
    found = estimate(model, values, has_uncertainty=True)
    lower, upper, applicable = found.uncertainty
    assert lower[0] < found.values[0, 0] < upper[0] and applicable.tolist() == [1, 0]


def test_the_id_is_the_same_only_for_the_same_model(tmp_path):
    columns = small_table(tmp_path)
    first, again, other = (
        fitted(columns, settings_for("extra_trees", seed, trees=5)).model.first.quantity.model
        for seed in (0, 0, 1)
    )
    assert first == again != other and len(first) == 12
